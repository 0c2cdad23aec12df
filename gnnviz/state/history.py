"""The undo stack."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gnnviz.core.arrays import Floats
from gnnviz.core.graph import Graph

_MOST_STEPS, _FEWEST_STEPS = 1000, 3
_BUDGET_BYTES = 2 * 1024**3
"""The oldest steps go once the arrays that all of them keep alive exceed this."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    graph: Graph
    positions: Floats | None
    direction_declared: bool
    label: str = ""
    """The edit that leads away from this state."""

    @cached_property
    def sizes(self) -> dict[int, int]:
        """The bytes of its arrays by their identity, since steps share most of them."""
        graph, messages = self.graph, self.graph.messages
        columns = [*graph.ndata.values(), *graph.edata.values()]
        arrays: list[Any] = [
            graph.names,
            graph.src,
            graph.dst,
            messages.src,
            messages.dst,
            messages.rows,
        ]
        arrays += [column.values.data if column.is_sparse else column.values for column in columns]
        arrays += [] if self.positions is None else [self.positions]
        return {id(array): array.nbytes for array in arrays}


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
        del self._past[:-_MOST_STEPS]
        counted: set[int] = set()
        total = 0
        for age, snapshot in enumerate(reversed(self._past)):
            total += sum(size for array, size in snapshot.sizes.items() if array not in counted)
            counted.update(snapshot.sizes)
            if age >= _FEWEST_STEPS and total > _BUDGET_BYTES:
                del self._past[:-age]
                break

    def undo(self, present: Snapshot) -> Snapshot:
        return _travel(present, self._past, self._future)

    def redo(self, present: Snapshot) -> Snapshot:
        return _travel(present, self._future, self._past)


def _travel(present: Snapshot, toward: list[Snapshot], behind: list[Snapshot]) -> Snapshot:
    if not toward:
        return present
    behind.append(replace(present, label=toward[-1].label))
    return toward.pop()
