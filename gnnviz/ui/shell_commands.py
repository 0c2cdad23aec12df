"""The commands that belong to no mode."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from gnnviz.core.document import Document
from gnnviz.core.graph import Graph
from gnnviz.state.document import DocumentState
from gnnviz.state.navigation import ModeName, Navigation
from gnnviz.state.playhead import Playhead
from gnnviz.state.preferences import Preferences, ThemeChoice
from gnnviz.ui.widgets.commands import Command


def document_commands(document: DocumentState, navigation: Navigation) -> list[Command]:
    def new() -> None:
        if document.open(Document("Untitled", Graph.empty(directed=True))):
            navigation.go("explore")

    return [
        Command("Draw your own", new, "File", 10, "Ctrl+N", "Start from an empty canvas"),
        _history_command("Undo", document.undo, "Ctrl+Z", lambda: document.history.undo_label),
        _history_command(
            "Redo", document.redo, "Ctrl+Shift+Z; Ctrl+Y", lambda: document.history.redo_label
        ),
    ]


def _history_command(
    verb: str, run: Callable[[], None], shortcut: str, edit_label: Callable[[], str | None]
) -> Command:
    return Command(
        verb,
        run,
        "Edit",
        10,
        shortcut,
        why_not=lambda: None if edit_label() else f"There is nothing to {verb.lower()}.",
        label=lambda: f"{verb}: {edit_label()}" if edit_label() else verb,
    )


def mode_commands(document: DocumentState, navigation: Navigation) -> list[Command]:
    def command(mode: ModeName, number: int) -> Command:
        return Command(
            mode.title(),
            partial(navigation.go, mode),
            "View",
            10,
            f"Ctrl+{number}",
            why_not=lambda: (
                "Only a collection of graphs has a gallery."
                if mode == "gallery" and document.whole.collection is None
                else None
            ),
            checked=lambda: navigation.mode == mode,
        )

    return [command("explore", 1), command("step", 2), command("train", 3), command("gallery", 4)]


def theme_commands(preferences: Preferences) -> list[Command]:
    def command(choice: ThemeChoice) -> Command:
        return Command(
            choice.title(),
            partial(preferences.choose_theme, choice),
            "View/Theme",
            80,
            checked=lambda: preferences.theme_choice == choice,
        )

    return [command(choice) for choice in get_args(ThemeChoice)]


def transport_commands(
    shown_playhead: Callable[[], Playhead | None], play: Callable[[], None]
) -> list[Command]:
    def command(text: str, shortcut: str, move: Callable[[Playhead], None]) -> Command:
        def run() -> None:
            if playhead := shown_playhead():
                move(playhead)

        def why_not() -> str | None:
            return None if shown_playhead() else "This works in Step and Train."

        return Command(text, run, "Run", 10, shortcut, why_not=why_not)

    return [
        Command("Play or pause", play, "Run", 10, "Space"),
        command("Step forward", "Right", Playhead.step),
        command("Step back", "Left", Playhead.back),
        command("Go to the start", "Home", Playhead.reset),
        command("Go to the end", "End", lambda playhead: playhead.seek(playhead.length)),
    ]
