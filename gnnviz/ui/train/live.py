"""Parts of Train that follow a run as it plays."""

from PySide6.QtCore import QElapsedTimer, QTimer, Signal, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gnnviz.render.figure import Figure
from gnnviz.scene.graph_scene import GraphScene

_LEAST_GAP_MS = 120


class LiveWidget(QWidget):
    """Refreshes only while it is visible, and a few times a second at most."""

    def __init__(self, *signals: SignalInstance) -> None:
        super().__init__()
        self._since = QElapsedTimer()
        self._since.start()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._refresh_now)
        for signal in signals:
            signal.connect(self.invalidate)

    def refresh(self) -> None:
        raise NotImplementedError

    def invalidate(self) -> None:
        if self.isVisible() and not self._timer.isActive():
            self._timer.start(max(_LEAST_GAP_MS - self._since.elapsed(), 0))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_now()

    def _refresh_now(self) -> None:
        self._timer.stop()
        self._since.restart()
        self.refresh()


class Page(LiveWidget):
    """One of the views that take turns beside the graph."""

    scene_changed = Signal()
    """`adapt` would now give another picture."""

    title: str
    tip: str
    hides_graph = False

    def applies(self) -> bool:
        """Whether it is on offer now."""
        return True

    def adapt(self, scene: GraphScene) -> GraphScene:
        """What the graph's canvas shows beside this page, given it in the run's colours."""
        return scene

    def figures(self) -> list[Figure]:
        return []
