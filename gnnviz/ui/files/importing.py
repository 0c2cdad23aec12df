"""Opening graphs, attaching node tables and exporting graphs, from the window."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from gnnviz.core.errors import FileError, UserError
from gnnviz.core.graph import Graph
from gnnviz.core.graph.dataset import Dataset
from gnnviz.core.wording import listed
from gnnviz.formats.entries import Entry
from gnnviz.formats.folders.finding import Folder, datasets_of
from gnnviz.formats.options import AmbiguousFile, ReadOptions
from gnnviz.formats.recognition import graph_and_node_files
from gnnviz.formats.writers import FORMATS, side_files
from gnnviz.jobs.files import DOCUMENT_SUFFIX, AttachNodes, Opened, OpenForWindow, WriteGraph
from gnnviz.jobs.request import Request
from gnnviz.state.notices import Notice
from gnnviz.state.session import Session
from gnnviz.state.tasks import Task
from gnnviz.ui.files.choosing import GRAPHS, NODE_TABLES, summarised
from gnnviz.ui.widgets.commands import Command
from gnnviz.ui.widgets.file_dialogs import choose_file, choose_save_path

Source = str | Path


class FileImporter(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._document, self._notices = session.document, session.notices
        self._task: Task | None = None
        self.dialog: QDialog | None = None
        """The import or dataset dialog, while one is open."""
        # Something else was opened meanwhile, and the user means that one.
        self._document.opened.connect(self._cancel)
        self.commands = [
            Command("Open…", partial(self._choose, self.open), "File", 10, "Ctrl+O"),
            Command(
                "Open folder…",
                self._choose_folder,
                "File",
                10,
                tip="A dataset of several files, such as OGB's, TU's or Planetoid's",
            ),
            Command(
                "Open dataset…",
                self._choose_dataset,
                "File",
                10,
                tip="Download Cora, ENZYMES or another",
            ),
            Command(
                "Import with options…",
                partial(self._choose, self.review),
                "File",
                20,
                "Ctrl+I",
                "Preview a table, and choose its columns",
            ),
            Command(
                "Paste a table",
                self.paste,
                "File",
                20,
                "Ctrl+Shift+V",
                "Open the edge list on the clipboard",
            ),
            Command(
                "Attach a node table…",
                self._choose_nodes,
                "File",
                20,
                tip="Join features and labels, by id or by position",
            ),
            *(
                Command(
                    f"Graph as {title}…", partial(self._choose_export, suffix), "File/Export", 60
                )
                for suffix, (title, _) in FORMATS.items()
            ),
        ]

    def open(self, source: Source, options: ReadOptions | None = None) -> None:
        """The import dialog appears only if the source turns out to be ambiguous."""
        self._open(source, replace(options or ReadOptions(), ask=True))

    def open_dropped(self, paths: Sequence[Source]) -> None:
        """One source, the files of one dataset, or an edge list and its node table."""
        entries = [Entry(Path(path), bytes) for path in paths]
        if not entries:
            return
        first = entries[0].path
        if len(entries) == 1:
            self.open(first)
            return
        try:
            edges, nodes = graph_and_node_files(first.parent, entries)
            self.open(edges.path, ReadOptions(nodes=tuple(entry.path for entry in nodes)))
        except FileError:
            if any(datasets_of(entries, Folder(first.parent))):
                self.open(first)
                return
            cause = "Drop one graph file, or two with “nodes” in the name of the node table."
            self._notices.report(UserError(cause))

    def review(self, source: Source, options: ReadOptions | None = None) -> None:
        """Open by way of the import dialog."""
        if Path(source).suffix.lower() == DOCUMENT_SUFFIX:
            self.open(source, options)
        else:
            self._review(source, options or ReadOptions(), partial(self._open, source))

    def paste(self) -> None:
        text = QGuiApplication.clipboard().text()
        if not text.strip():
            raise UserError("The clipboard holds no text. Copy an edge list's cells first.")
        path = Path(self._scratch.name, "Pasted table")
        path.write_bytes(text.encode(errors="replace"))
        self.open(path)

    def attach(self, path: Path) -> None:
        self._attach(ReadOptions(nodes=(path,), ask=True))

    def export(self, path: Path) -> None:
        document = self._document.document
        self._document.check_output(path, side_files(document.graph, path))

        def written(notes: list[str]) -> None:
            self._notices.confirm(f"Wrote {path.name}.")
            self._warn("export", notes)

        request = WriteGraph(document.name, document.graph, document.positions, path)
        self._session.tasks.start(request, written, title=f"Writing {path.name}")

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        folder = tempfile.TemporaryDirectory(prefix="gnnviz-")
        self.destroyed.connect(lambda: folder.cleanup())
        return folder

    def _open(self, source: Source, options: ReadOptions) -> None:
        path, review = Path(source).expanduser(), partial(self.review, source, options)

        def opened(result: Opened) -> None:
            is_document = path.suffix.lower() == DOCUMENT_SUFFIX
            pasted = "_scratch" in vars(self) and path.parent == Path(self._scratch.name)
            changed = is_document and replace(options, ask=False) != ReadOptions()
            unsaved = pasted or bool(changed)
            if self._document.open(
                result.document,
                path if is_document else None,
                unsaved=unsaved,
                inputs=result.inputs,
                stamp=result.stamp,
                stand_in=result.stand_in,
            ):
                if path.exists() and not pasted:
                    self._session.preferences.remember_file(path)
                # Without `ask`, the dialog has just shown them.
                if options.ask:
                    self._warn("import", result.warnings, None if is_document else review)
                if result.node_table is not None:
                    self._offer_nodes(result.node_table)

        self._read(
            OpenForWindow(source, options),
            opened,
            f"Opening {path.name}",
            review if options.ask else None,
        )

    def _offer_nodes(self, path: Path) -> None:
        text = f"{path.name}, in the same folder, looks like this graph's node table."
        self._notices.show("nodes", Notice(text, "hint", "Attach it", partial(self.attach, path)))

    def _attach(self, options: ReadOptions) -> None:
        graph = self._document.whole

        def attached(result: Dataset) -> None:
            if self._document.whole != graph:
                self._attach(options)
                return
            self._document.inputs.update(path.absolute() for path in options.nodes)
            self._document.edit("Attach node table", result.graph, result.positions)
            self._notices.clear("nodes")
            self._notices.confirm(f"Attached {listed([path.name for path in options.nodes])}.")
            self._warn("import", result.warnings)

        review = partial(self._review, graph, options, self._attach)
        self._read(
            AttachNodes(graph, options), attached, "Attaching", review if options.ask else None
        )

    def _read(
        self,
        request: Request[Any],
        done: Callable[[Any], None],
        title: str,
        review: Callable[[], None] | None,
    ) -> None:
        def failed(error: Exception) -> None:
            if review is not None and isinstance(error, AmbiguousFile):
                review()
            else:
                self._notices.report(error)

        self._cancel()
        self._task = self._session.tasks.start(request, done, title=title, on_error=failed)

    def _cancel(self) -> None:
        if self._task is not None:
            self._task.cancel()

    def _warn(
        self, key: str, warnings: Sequence[str], review: Callable[[], None] | None = None
    ) -> None:
        self._notices.clear(key)
        if warnings:
            self._notices.show(
                key, Notice(summarised(warnings), "warning", "Import options…", review)
            )

    def _review(
        self, source: Source | Graph, options: ReadOptions, then: Callable[[ReadOptions], None]
    ) -> None:
        from gnnviz.ui.files.import_dialog import ImportDialog

        dialog = ImportDialog(self._window, self._session, source, options)
        self._show(dialog, lambda: then(dialog.options))

    def _choose_dataset(self) -> None:
        from gnnviz.ui.files.dataset_dialog import DatasetDialog

        dialog = DatasetDialog(self._window)
        self._show(dialog, lambda: self.open(dialog.source))

    def _show(self, dialog: QDialog, accepted: Callable[[], None]) -> None:
        def finished(result: int) -> None:
            self.dialog = None
            if result:
                accepted()
            dialog.deleteLater()

        if self.dialog is not None:
            self.dialog.reject()
        self.dialog = dialog
        dialog.finished.connect(finished)
        dialog.open()

    def _choose(self, then: Callable[[Path], None]) -> None:
        if path := choose_file(self._window, self._session.preferences, "Open", GRAPHS):
            then(path)

    def _choose_folder(self) -> None:
        start = str(self._session.preferences.last_folder)
        if folder := QFileDialog.getExistingDirectory(self._window, "Open folder", start):
            self.open(folder)

    def _choose_nodes(self) -> None:
        preferences = self._session.preferences
        if path := choose_file(self._window, preferences, "Attach a node table", NODE_TABLES):
            self.attach(path)

    def _choose_export(self, suffix: str) -> None:
        name, kinds = self._document.document.name, {suffix: FORMATS[suffix][0]}
        if path := choose_save_path(
            self._window, self._session.preferences, "Export graph", name, kinds
        ):
            self.export(path)
