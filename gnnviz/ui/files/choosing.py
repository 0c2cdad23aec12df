"""The kinds of file to offer, and wording for what reading one brought up."""

from collections.abc import Sequence

from gnnviz.formats.recognition import SUFFIXES, TABLE_SUFFIXES
from gnnviz.jobs.files import DOCUMENT_SUFFIX

GRAPHS = ("Graphs and gnnviz documents", (DOCUMENT_SUFFIX, *SUFFIXES))
NODE_TABLES = ("Tables", (*TABLE_SUFFIXES, ".content", ".gz", ".zip"))
_MOST_WARNINGS = 4


def summarised(warnings: Sequence[str]) -> str:
    shown, rest = list(warnings[:_MOST_WARNINGS]), len(warnings) - _MOST_WARNINGS
    if rest > 0:
        shown.append(f"And {rest:,} more, which `gnnviz info` lists.")
    return "\n".join(shown)
