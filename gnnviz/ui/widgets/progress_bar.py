"""The bar that shows how far a task has come."""

from PySide6.QtWidgets import QProgressBar

_STEPS = 1000


class ProgressBar(QProgressBar):
    def __init__(self) -> None:
        super().__init__(textVisible=False)
        self.setAccessibleName("Progress")

    def show_fraction(self, fraction: float | None) -> None:
        """`None` means that the end is not known."""
        # A new value would otherwise repaint the whole window on the spot, between its frames.
        self.setUpdatesEnabled(False)
        self.setMaximum(0 if fraction is None else _STEPS)
        self.setValue(round((fraction or 0) * _STEPS))
        self.setUpdatesEnabled(True)
