"""Starts the application around one window."""

import signal
import sys

import platformdirs
from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from gnnviz.core.resources import resource_path
from gnnviz.formats.options import ReadOptions
from gnnviz.jobs.pool import Pool
from gnnviz.jobs.request import Lane
from gnnviz.state.preferences import Preferences
from gnnviz.ui.app import App
from gnnviz.ui.collector import Collector
from gnnviz.ui.display import explain_a_missing_display
from gnnviz.ui.help import report_unexpected_errors

_AFTER_FIRST_PAINT_MS = 150


def launch(source: str | None, options: ReadOptions) -> None:
    """Shows `source`, or else the karate club, and returns when the window has closed."""
    with explain_a_missing_display():
        application = QApplication(["gnnviz"])
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(resource_path("icons", "gnnviz.svg"))))
    Collector(application)
    sys.setswitchinterval(0.001)  # A busy thread then holds up each of the window's slots less.
    pool = Pool()
    if source is not None:
        pool.warm_up(Lane.FILES)
        pool.warm_up(Lane.LAYOUT)
    try:
        app = App(pool, Preferences(platformdirs.user_state_path("gnnviz")))
        report_unexpected_errors(app.session.notices, app.session.preferences.folder)
        if source is None:
            app.welcome()
        else:
            app.importer.open(source, options)
        app.window.show()
        QTimer.singleShot(_AFTER_FIRST_PAINT_MS, app, app.finish_starting)
        signal.signal(signal.SIGINT, lambda *_: application.exit())
        application.exec()
    finally:
        pool.close()
