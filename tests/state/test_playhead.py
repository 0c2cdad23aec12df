from gnnviz.state.playhead import Playhead


def test_playing_stops_at_the_end_and_starts_again_from_the_beginning(qtbot):
    playhead = Playhead(pace=100)
    playhead.set_length(3)
    playhead.play()
    qtbot.waitUntil(lambda: not playhead.playing)
    assert playhead.position == 3
    playhead.play()
    assert playhead.position == 0
    playhead.pause()


def test_playing_waits_for_a_growing_timeline(qtbot):
    playhead = Playhead(pace=100)
    playhead.set_length(1, growing=True)
    playhead.play()
    qtbot.waitUntil(lambda: playhead.position == 1)
    assert playhead.playing
    playhead.set_length(4)
    qtbot.waitUntil(lambda: not playhead.playing)
    assert playhead.position == 4


def test_quick_steps_add_up_while_gliding(qtbot):
    playhead = Playhead(glide_seconds=0.05)
    playhead.set_length(5)
    playhead.seek(0.4)
    for move in (playhead.step, playhead.step, playhead.step, playhead.back):
        move()
    qtbot.waitUntil(lambda: not playhead.moving)
    assert playhead.position == 2
