"""From starting the process to the first painted frame, against a bare pyqtgraph window."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.harness import compare

_EXIT_AFTER_FIRST_PAINT = """
import os
from PySide6.QtCore import QTimer
from pyqtgraph import GraphicsView

def paint_then_exit(view, event, paint=GraphicsView.paintEvent):
    paint(view, event)
    QTimer.singleShot(0, lambda: os._exit(0))

GraphicsView.paintEvent = paint_then_exit
"""
_GNNVIZ = "from gnnviz.cli import main; main([])"
_BARE = "import pyqtgraph as pg; pg.mkQApp(); view = pg.PlotWidget(); view.show(); pg.exec()"


def run(quick: bool) -> None:
    with tempfile.TemporaryDirectory() as home:
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "XDG_STATE_HOME": home}

        def start(program: str) -> None:
            command = [sys.executable, "-c", _EXIT_AFTER_FIRST_PAINT + program]
            subprocess.run(command, env=environment, check=True, timeout=120)

        ours, bare = partial(start, _GNNVIZ), partial(start, _BARE)
        ours(), bare()
        compare("Launch to karate drawn", ours, {"bare pyqtgraph": bare}, 0.5, 3 if quick else 9)
