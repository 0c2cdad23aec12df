"""The real program, in a process of its own."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest

DRIVER = """
import sys
from PySide6.QtCore import QTimer
from gnnviz.ui.app import App

def drive(app):
    heavy = {"torch", "numba", "scipy", "sklearn", "matplotlib", "pyarrow"}
    print(*sorted(heavy & set(sys.modules)))
    app.window.may_close = lambda: True
    training = app.mode("train").state.training
    training.start(training.spec.changed(epochs=100_000))

    def close_once_training():
        if app.session.runs.current is not None and app.window.isVisible():
            print(*filter(None, (worker.pid for worker in app.session.tasks.pool.workers.values())))
            print("torch" in sys.modules)
            app.window.close()

    app.session.runs.changed.connect(lambda: QTimer.singleShot(0, app, close_once_training))

App.finish_starting = drive
from gnnviz.cli import main
sys.exit(main([]))
"""


COPIER = """
import sys
from gnnviz.ui.app import App

def drive(app):
    app.session.selection.select([0, 1])
    app.menus.action("Copy").trigger()
    print(qApp.clipboard().text().split())
    app.window.close()

App.finish_starting = drive
from gnnviz.cli import main
sys.exit(main([]))
"""


def run_python(*arguments, **environment):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    inherited = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, env=inherited | environment, capture_output=True, encoding="utf-8", timeout=200
    )


@pytest.mark.skipif(os.name != "posix", reason="looks processes up by signal")
def test_the_launch_is_light_and_closing_mid_run_leaves_no_process():
    finished = run_python("-c", DRIVER, QT_QPA_PLATFORM="offscreen")
    assert finished.returncode == 0, finished.stderr
    heavy_imports, pids, imported_torch = finished.stdout.splitlines()
    assert (heavy_imports, imported_torch) == ("", "False")
    assert pids
    for pid in pids.split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


def test_quitting_with_nodes_on_the_clipboard_ends_cleanly():
    finished = run_python("-c", COPIER, QT_QPA_PLATFORM="offscreen")
    assert (finished.returncode, finished.stdout.strip()) == (0, "['0', '1']"), finished.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_gets_advice_and_no_abort():
    finished = run_python("-m", "gnnviz")
    assert finished.returncode == 1
    assert "no display" in finished.stderr
    assert "export" in finished.stderr


def test_version_and_a_mistyped_option(cli):
    assert cli("--version").out.strip() == version("gnnviz")
    mistaken = cli("info", "karate", "--jsno")
    assert (mistaken.code, mistaken.out) == (1, "")
    assert "--jsno" in mistaken.err


def test_results_are_printed_whatever_the_code_page(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("source,target\n北京,北京\n", encoding="utf-8")
    finished = run_python("-m", "gnnviz", "info", path, PYTHONIOENCODING="cp1252")
    assert (finished.returncode, "北京" in finished.stdout) == (0, True)
