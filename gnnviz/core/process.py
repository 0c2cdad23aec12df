"""Settings for the processes that gnnviz owns, never for a user's."""

import os


def prefer_huge_pages() -> None:
    """Large tensors then cost far fewer page faults. torch reads this once, as it is imported."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
