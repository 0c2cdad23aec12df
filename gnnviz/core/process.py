"""Settings for the processes that gnnviz owns, never for a user's."""

import os
import warnings


def prepare_process() -> None:
    # Large tensors then cost far fewer page faults. torch reads this once, as it is imported.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # With Arrow's own allocator, numpy could not reuse the memory that reading a table has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Importing PyG makes torch warn of a deprecation, about which a user can do nothing.
    warnings.filterwarnings("ignore", category=FutureWarning, module=r"(torch|dgl)")
    # The check-up already says that a graph has no edges.
    warnings.filterwarnings("ignore", message=".* does not contain valid edges")
