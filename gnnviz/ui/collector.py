"""Garbage collection on the window's thread."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 500
_TICKS_A_FULL_COLLECTION = 20


class Collector(QObject):
    """Python would collect in whichever thread is running, and Qt objects must die in this one."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._ticks = self._modules = 0
        timer = QTimer(self, interval=_INTERVAL_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        self._ticks += 1
        if len(sys.modules) > self._modules:
            # What a library builds as it loads lives for good, and visiting it would drop frames.
            self._modules = len(sys.modules)
            gc.freeze()
        else:
            gc.collect(0 if self._ticks % _TICKS_A_FULL_COLLECTION else 2)
