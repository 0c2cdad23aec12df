"""The open document, its edits and whether it is saved."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QSignalBlocker, Signal

from gnnviz.core.arrays import Floats
from gnnviz.core.document import Document
from gnnviz.core.graph import Graph
from gnnviz.core.run import Run
from gnnviz.core.specs import ModelSpec
from gnnviz.core.specs.model_file import model_files
from gnnviz.core.stand_in_positions import spiral
from gnnviz.formats.inputs import Stamp, stamp_of
from gnnviz.formats.outputs import check_outputs
from gnnviz.state.history import History, RunDeletion, Snapshot
from gnnviz.state.selection import Selection


class DocumentState(QObject):
    """Every attribute, and the selection, is up to date before any signal is emitted.

    `graph` and `positions` are what the canvas shows: the whole graph, or one member of a
    collection. `positions` always has a row for each node, even before `laid_out`.
    """

    opened = Signal()
    """Another document took this one's place; `graph_changed` and the rest follow."""
    graph_changed = Signal()
    positions_changed = Signal()
    view_changed = Signal()
    specs_changed = Signal()
    runs_changed = Signal()
    edited = Signal()
    """The user made, undid or redid an edit."""
    changed = Signal()
    """Follows each of the others, and a change of path, saved state or trust."""

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self.document = self._saved = Document("Untitled", Graph.empty())
        self.graph = self.document.graph
        self.positions: Floats = np.zeros((0, 2))
        self.member: int | None = None
        self.path: Path | None = None
        """The `.gnnviz` file that Save writes."""
        self.inputs: set[Path] = set()
        """The files that the document was read from, which no export may replace."""
        self.code_trusted = True
        """False while code that came with a file awaits the user's agreement."""
        self.history = History()
        self.may_discard: Callable[[], bool] = lambda: True
        """Asked before the document is replaced; the window asks the user about unsaved work."""
        self._member_positions: dict[int, Floats] = {}
        self._never_saved = self._hand_placed = False
        self._stamp: Stamp | None = None

    @property
    def whole(self) -> Graph:
        return self.document.graph

    @property
    def laid_out(self) -> bool:
        return self._known_positions() is not None

    @property
    def modified(self) -> bool:
        now, saved = self.document, self._saved
        if self._never_saved or now.graph != saved.graph or now.runs != saved.runs:
            return True
        if now.saved_views != saved.saved_views:
            return True
        if now.member_positions is not saved.member_positions:
            return True
        # Looking at a file or an example in another way is not work that closing would lose.
        if self.path is None:
            return self._hand_placed or (now.holds_code and _settings(now) != _settings(saved))
        return now.positions is not saved.positions or _settings(now) != _settings(saved)

    @property
    def changed_on_disk(self) -> bool:
        """Whether something else has written `path` since this window opened or saved it."""
        stamp = None if self.path is None else stamp_of(self.path)
        return stamp is not None and stamp != self._stamp

    def check_output(self, path: Path, side_files: Sequence[Path] = ()) -> None:
        """Every export calls this before it starts."""
        document = self.document
        trained = [document.train_spec, *(run.spec for run in document.runs)]
        models = [document.step_spec, *(spec.model for spec in trained if spec is not None)]
        code = [file for model in models if model is not None for file in model_files(model)]
        check_outputs([path], [*self.inputs, *code], side_files)

    def awaits_consent(self, model: ModelSpec) -> bool:
        return model.runs_user_code and not self.code_trusted

    def why_not_editable(self) -> str | None:
        if self.member is not None:
            return "A collection's graphs cannot be edited. Open this one on its own first."
        return None

    def open(
        self,
        document: Document,
        path: Path | None = None,
        *,
        unsaved: bool = False,
        inputs: Iterable[Path] = (),
        stamp: Stamp | None = None,
        stand_in: Floats | None = None,
    ) -> bool:
        """Replace the document, unless the user would rather keep unsaved work in this one.

        `stamp` is that of `path` when it was read, if that was a while ago. `stand_in` is the
        graph's `spiral`, where that was made off the window's thread.
        """
        if not self.may_discard():
            return False
        self.document = self._saved = document
        self.path, self._never_saved = path, unsaved
        self.inputs, self._hand_placed = set(inputs), False
        self._stamp = None if path is None else stamp or stamp_of(path)
        self.code_trusted = not document.holds_code
        self.history, self._member_positions = History(), {}
        self._show(0 if document.graph.collection else None, stand_in=stand_in)
        self._announce(
            self.opened,
            self.graph_changed,
            self.view_changed,
            self.specs_changed,
            self.runs_changed,
        )
        return True

    def show_member(self, member: int) -> None:
        if member != self.member:
            self._show(member)
            self._announce(self.graph_changed)

    def edit(self, label: str, graph: Graph | None = None, positions: Floats | None = None) -> None:
        """Make an undoable change to the whole graph, its positions, or both.

        Where `positions` is left out, nodes stay where they are and new ones find a place.
        """
        if graph is None and positions is not None and self.member is not None:
            moved = {**self.document.member_positions, self.member: positions}
            self.document = replace(self.document, member_positions=moved)
            self.place(positions)
            return
        hand_placed = self._hand_placed or (graph is None and positions is not None)
        graph = self.whole if graph is None else graph
        if positions is None:
            if graph == self.whole:
                return
            positions = self._carried_positions(graph)
        declared = self.document.direction_declared or graph.directed != self.whole.directed
        self.history.record(self._snapshot(label))
        self._restore(Snapshot(graph, positions, declared, hand_placed=hand_placed))

    def checkpoint(self, label: str) -> None:
        """Make the positions that `place` is about to give an undoable change."""
        if self.member is None and self.document.positions is not None:
            self.history.record(self._snapshot(label))
            self._hand_placed = False
            self.document = replace(self.document, positions=self.document.positions.copy())

    def delete_run(self, run: Run) -> RunDeletion:
        deletion = RunDeletion(run, self.document.runs.index(run))
        self.history.record(deletion)
        self.update(runs=deletion.done(self.document.runs))
        return deletion

    def bring_back(self, deletion: RunDeletion) -> None:
        """Undo this deletion alone, whatever has been done since."""
        self.history.forget(deletion)
        self.update(runs=deletion.undone(self.document.runs))

    def undo(self) -> None:
        step = self.history.undo(self._snapshot())
        if isinstance(step, RunDeletion):
            self.update(runs=step.undone(self.document.runs))
        else:
            self._restore(step)

    def redo(self) -> None:
        step = self.history.redo(self._snapshot())
        if isinstance(step, RunDeletion):
            self.update(runs=step.done(self.document.runs))
        else:
            self._restore(step)

    def preview_positions(self, positions: Floats) -> None:
        """Show nodes elsewhere without changing the document, as during a drag."""
        self.positions = positions
        self.positions_changed.emit()

    def place(self, positions: Floats) -> None:
        """Take a layout's positions for the shown graph, with no undo step of their own."""
        if self.member is not None:
            self._member_positions[self.member] = positions
        else:
            if self.document.positions is self._saved.positions:
                self._saved = replace(self._saved, positions=positions)
            self.document = replace(self.document, positions=positions)
        self.positions = positions
        self._announce(self.positions_changed)

    def update(self, **fields: Any) -> None:
        """Set `name`, `view`, `step_spec`, `train_spec`, `runs` or `saved_views`, without undo."""
        old, self.document = self.document, replace(self.document, **fields)
        signals = {
            "view": self.view_changed,
            "step_spec": self.specs_changed,
            "train_spec": self.specs_changed,
            "runs": self.runs_changed,
        }
        differing = [name for name, value in fields.items() if value != getattr(old, name)]
        if differing:
            self._announce(*(signals[name] for name in differing if name in signals))

    def count_as_saved(self, **fields: Any) -> None:
        """Closing will not ask about these values, such as the runs that a lesson has trained."""
        self._saved = replace(self._saved, **fields)
        self._announce()

    def trust_code(self) -> None:
        self.code_trusted = True
        self._announce(self.specs_changed)

    def detach(self) -> None:
        """Forget the path, so that Save asks for another."""
        self.path = None
        self._announce()

    def take_recorded(self, run: Run) -> None:
        """Add the run, or replace the one with its id. It is in its own file, so is not unsaved."""
        is_new = all(old.id != run.id for old in self.document.runs)

        def with_run(document: Document) -> Document:
            runs = tuple(run if old.id == run.id else old for old in document.runs)
            return replace(document, runs=(*runs, run) if is_new else runs)

        self.document, self._saved = with_run(self.document), with_run(self._saved)
        self._announce(self.runs_changed)

    def exchange_run(self, old: Run, new: Run) -> None:
        """The same run with more of it in memory, so no less saved than it was."""

        def exchanged(document: Document) -> Document:
            return replace(
                document, runs=tuple(new if run is old else run for run in document.runs)
            )

        self.document, self._saved = exchanged(self.document), exchanged(self._saved)
        self._announce(self.runs_changed)

    def mark_saved(self, document: Document, path: Path) -> None:
        self._saved, self.path, self._never_saved = document, path, False
        self._stamp = stamp_of(path)
        self._announce()

    def _snapshot(self, label: str = "") -> Snapshot:
        document = self.document
        return Snapshot(
            self.whole, document.positions, document.direction_declared, label, self._hand_placed
        )

    def _restore(self, snapshot: Snapshot) -> None:
        same_graph = snapshot.graph is self.whole
        self._hand_placed = snapshot.hand_placed
        self.document = replace(
            self.document,
            graph=snapshot.graph,
            positions=snapshot.positions,
            direction_declared=snapshot.direction_declared,
        )
        self._show(self.member if snapshot.graph.collection else None, keep_selection=True)
        self._announce(self.edited, self.positions_changed if same_graph else self.graph_changed)

    def _carried_positions(self, graph: Graph) -> Floats | None:
        from gnnviz.analysis.layout import carry_positions

        positions = self.document.positions
        if positions is None or graph.structure_key == self.whole.structure_key:
            return positions
        return carry_positions(self.whole, positions, graph)

    def _show(
        self, member: int | None, *, keep_selection: bool = False, stand_in: Floats | None = None
    ) -> None:
        old, self.member = self.graph, member
        self.graph = self.whole if member is None else self.whole.member(member)
        known = self._known_positions() if stand_in is None else stand_in
        self.positions = spiral(self.graph.num_nodes) if known is None else known
        # Views still hold the old graph, so they hear of the new selection only afterwards.
        with QSignalBlocker(self._selection):
            if keep_selection:
                self._selection.carry(old, self.graph)
            else:
                self._selection.clear()
                self._selection.hover()

    def _known_positions(self) -> Floats | None:
        if not self.graph.num_nodes:
            return np.zeros((0, 2))
        if self.member is None:
            return self.document.positions
        return self._member_positions.get(self.member, self.document.positions_of(self.member))

    def _announce(self, *signals: Any) -> None:
        for signal in signals:
            signal.emit()
        if self.graph_changed in signals:
            self._selection.hover_changed.emit()
            self._selection.changed.emit()
        self.changed.emit()


def _settings(document: Document) -> tuple[object, ...]:
    return document.view, document.step_spec, document.train_spec
