"""The undo stack."""

from dataclasses import dataclass, replace

from gnnviz.core.arrays import Floats
from gnnviz.core.graph import Graph

_MOST_STEPS, _FEWEST_STEPS = 1000, 10
_ITEM_BUDGET = 100_000_000
"""Nodes and rows kept over all steps, so that undo on a huge graph cannot exhaust memory."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    graph: Graph
    positions: Floats | None
    direction_declared: bool
    label: str = ""
    """The edit that leads away from this state."""


class History:
    def __init__(self) -> None:
        self._past: list[Snapshot] = []
        self._future: list[Snapshot] = []

    @property
    def undo_label(self) -> str | None:
        return self._past[-1].label if self._past else None

    @property
    def redo_label(self) -> str | None:
        return self._future[-1].label if self._future else None

    def record(self, label: str, present: Snapshot) -> None:
        self._past.append(replace(present, label=label))
        self._future.clear()
        affordable = _ITEM_BUDGET // (present.graph.num_nodes + present.graph.num_rows + 1)
        del self._past[: -max(_FEWEST_STEPS, min(_MOST_STEPS, affordable))]

    def undo(self, present: Snapshot) -> Snapshot:
        return _travel(present, self._past, self._future)

    def redo(self, present: Snapshot) -> Snapshot:
        return _travel(present, self._future, self._past)


def _travel(present: Snapshot, toward: list[Snapshot], behind: list[Snapshot]) -> Snapshot:
    if not toward:
        return present
    behind.append(replace(present, label=toward[-1].label))
    return toward.pop()
