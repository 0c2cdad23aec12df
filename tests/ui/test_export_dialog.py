import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from gnnviz.render.figure import Figure
from gnnviz.render.figures.graph import graph_figure
from gnnviz.ui.export.dialog import ExportDialog

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def dialog(qtbot, session):
    def fade(painter, rect, time):
        painter.fillRect(rect, f"#{round(time * 25):02x}0000")

    figures = [
        Figure("fade", "Fade", fade, 4, 10, "epoch", 10),
        graph_figure(session.picture.scene),
    ]
    made = ExportDialog(figures, session, None)
    qtbot.addWidget(made)
    made.show()
    return made


def format_button(dialog, name):
    return next(b for kind, b in dialog.form.format.buttons.items() if kind.name == name)


def enter(box, text):
    box.selectAll()
    QTest.keyClicks(box, f"{text}\t")
    box.interpretText()


def test_the_preview_follows_the_settings(dialog, qtbot):
    preview = dialog.preview
    qtbot.waitUntil(
        lambda: preview.image is not None and preview.image.pixelColor(5, 5).red() == 100
    )
    enter(dialog.form.at, 8)
    enter(dialog.form.width_box, 720)
    qtbot.waitUntil(lambda: preview.image.width() == preview.image.height())
    assert preview.image.pixelColor(5, 5).red() == 200
    assert dialog.form.preset.currentText() == "Custom"


def test_an_animation_is_saved_with_the_chosen_range(dialog, qtbot, session, tmp_path):
    QTest.mouseClick(format_button(dialog, "GIF"), LEFT)
    enter(dialog.form.start, 10)
    assert not dialog.save_button.isEnabled() and "stop later" in dialog.status.text()
    enter(dialog.form.start, 8)
    with qtbot.waitSignal(dialog.accepted, timeout=30_000):
        dialog.save(tmp_path / "a.gif")
    assert Image.open(tmp_path / "a.gif").n_frames == 5
    assert "a.gif" in session.notices.current["done"].text


def test_a_still_offers_no_animation_and_goes_to_the_clipboard(dialog, qtbot):
    QTest.mouseClick(format_button(dialog, "GIF"), LEFT)
    QTest.keyClick(dialog.form.view, Qt.Key.Key_Down)
    assert dialog.form.kind.name == "PNG" and not format_button(dialog, "GIF").isEnabled()
    dialog.form.transparent.click()
    with qtbot.waitSignal(dialog.accepted, timeout=30_000):
        QTest.mouseClick(dialog.copy_button, LEFT)
    image = QGuiApplication.clipboard().image()
    QGuiApplication.clipboard().clear()
    assert (image.width(), image.pixelColor(1279, 0).alpha()) == (1280, 0)


def test_cancel_and_failure_leave_the_dialog_usable_and_no_file(dialog, qtbot, tmp_path):
    folder = tmp_path / "out"
    QTest.mouseClick(format_button(dialog, "GIF"), LEFT)
    enter(dialog.form.pace, 0.01)
    dialog.save(folder / "a.gif")
    qtbot.waitUntil(lambda: "Could not write" in dialog.status.text())
    folder.mkdir()
    dialog.save(folder / "a.gif")
    qtbot.waitUntil(lambda: "Frame" in dialog.status.text(), timeout=30_000)
    QTest.mouseClick(dialog.cancel_button, LEFT)
    qtbot.waitUntil(lambda: not list(folder.iterdir()))
    assert dialog.isVisible() and dialog.save_button.isEnabled()


def test_closing_the_window_mid_export_ends_the_work_and_leaves_no_file(app, qtbot, tmp_path):
    folder, endless = tmp_path / "out", Figure("blank", "Blank", lambda *_: None, 0, 4000, "epoch")
    folder.mkdir()
    dialog = ExportDialog([endless], app.session, app.window)
    dialog.open()
    QTest.mouseClick(format_button(dialog, "GIF"), LEFT)
    dialog.save(folder / "a.gif")
    qtbot.waitUntil(lambda: "Frame" in dialog.status.text(), timeout=30_000)
    assert app.window.close()
    qtbot.waitUntil(lambda: not list(folder.iterdir()), timeout=30_000)
    assert not app.session.tasks.running
