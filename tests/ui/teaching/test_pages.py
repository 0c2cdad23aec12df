"""Every lesson page shows what it says, whatever came before it."""

import random

import numpy as np
import pytest

from gnnviz.core.specs.view_settings import IN_DEGREE, ViewSettings
from gnnviz.diagnostics.rules import run_findings
from gnnviz.scene.step.view import round_name
from gnnviz.tasks import task_of
from gnnviz.ui.lessons.pages import load_lessons


def stepper_of(app):
    return app.mode("step").stepper


def stage_of(stepper):
    key = stepper.instant.stop.within("layer")
    return next(stage for stage in stepper.story.strip if stage.key == key)


def mail(app):
    view, row = stepper_of(app).round_view, stepper_of(app).focus
    return view.mail(view.wiring.mailbox(row))


def written(app):
    """The labels of the arithmetic's lines whose numbers are showing."""
    lines = (line for _, line in app.mode("step").inspector.arithmetic.lines())
    reached = stepper_of(app).has_reached
    return {
        line.label: line.values.tolist()
        for line in lines
        if line.values is not None and reached(line.stage, line.phase)
    }


def attention(app):
    lines = (line for _, line in app.mode("step").inspector.arithmetic.lines())
    rows = [line for line in lines if line.kind == "table" and line.edge is not None]
    return {line.label: float(line.names[-1]) for line in rows}


def colour_spread(app):
    return np.ptp(app.canvas.scene.fills[:, :3].astype(int), axis=0).max()


def scores(app):
    """The test accuracy of each of the document's runs."""
    return [run.history["test_accuracy"][run.best_epoch] for run in app.session.runs.all]


def predictions(app):
    return task_of(app.session.runs.current).predictions(app.session.runs.frame)


def mistaken_for(app):
    answers, names = predictions(app), app.session.runs.current.targets.names
    shown = app.mode("gallery").stage.members
    assert len(shown) and set(shown) == set(np.flatnonzero(answers.predicted != answers.labels))
    return [names[code] for code in answers.predicted[shown]]


def reading(app, measure):
    """Layer 2's, as the Health page shows it."""
    health = app.mode("train").stage.health
    health.refresh_now()
    assert (health.layer, health.table.measure) == ("Layer 2", measure)
    return float(health.table.cells[measure, "Layer 2"].text.rstrip("%"))


def finding_kinds(app):
    assert app.mode("train").inspector.findings.isVisible()
    return [finding.kind for finding in run_findings(app.session.runs.current)]


CLAIMS = {
    "no better than a guess": lambda app: app.session.runs.current.test_accuracy < 0.5,
    "every layer has a gradient": lambda app: reading(app, "gradient") > 0,
    "Layer 2's ReLU units are dead": lambda app: reading(app, "dead") == 100,
    "several times their own size": lambda app: reading(app, "change") > 2,
    "The learning rate was 1": lambda app: finding_kinds(app)[:2] == ["diverging", "dead-units"],
    "With a tenth of that rate": lambda app: reading(app, "dead") < 70 and not finding_kinds(app),
    "That is its in-degree": lambda app: (
        np.bincount(app.session.document.graph.dst).tolist() == [0, 1, 2, 0, 3]
    ),
    "send 1, 3 and 4 to node 4": lambda app: mail(app).ravel().tolist() == [1, 3, 4],
    "What will it hold after": lambda app: [8] not in written(app).values(),
    "1 + 3 + 4 = 8": lambda app: written(app)["sum of 3"] == [8],
    "This is max": lambda app: written(app)["max of 3"] == [4],
    "The unlabelled members move too": lambda app: scores(app)[-1] > 0.9,
    "Node 8 is a hard case": lambda app: predictions(app).wrong[8],
    "It ends in the wrong verdict": lambda app: (
        app.mode("step").inspector.verdict.text().startswith("Wrong")
    ),
    "This is the club after one round": lambda app: colour_spread(app) > 60,
    "hold nearly the same values": lambda app: colour_spread(app) < 20,
    "with 16 layers it no longer learns": lambda app: (
        min(scores(app)[:3]) > 0.9 and scores(app)[4] < 0.6
    ),
    "weights α that add up to 1": lambda app: (
        list(attention(app).values()) == pytest.approx([1 / 6] * 6, abs=0.02)
    ),
    "listens mostly to nodes 32 and 33": lambda app: (
        attention(app)["32"] + attention(app)["33"] > 0.5
    ),
    "No mailbox holds more than the fan-out": lambda app: (
        stepper_of(app).round_view.wiring.degrees.max() == 3
    ),
    "This is the readout": lambda app: "mean of 18" in written(app),
    "most are taken for cliques": lambda app: np.mean(np.equal(mistaken_for(app), "clique")) > 0.5,
    "has a row for each of them": lambda app: len(mail(app)) == 3,
    "the run's finding names the cause": lambda app: scores(app)[-1] < 0.7,
    "higher than the first run's": lambda app: scores(app)[1] > scores(app)[0] + 0.1,
    "Only the two leaders have one to send": lambda app: (
        len(mail(app)) == 2 and abs(mail(app).sum(axis=0)).max() < 0.1 * abs(mail(app)).max()
    ),
    "all their friends: 31 members": lambda app: stage_of(stepper_of(app)).detail == "31 of 34",
    "two labels move all 34 nodes": lambda app: stage_of(stepper_of(app)).detail == "34 of 34",
    "A window slides along it": lambda app: (
        app.mode("train").stage.walks.readout.text().startswith("Window")
    ),
    "places nearly everybody": lambda app: scores(app)[-1] > 0.9,
}
"""What a page's words say of the numbers, by some of those words."""


def meddle(app, rng):
    """Leaves behind what a learner might."""
    step, train = app.mode("step"), app.mode("train")
    step.stage.show_tab(rng.choice(["matrix", "tree"]))
    rng.choice([step.picture.by_value, step.picture.field_only, step.inspector.ahead]).click()
    train.state.embedding.change_look(colour_by="confidence", trails=True)
    app.session.document.update(view=ViewSettings(size_by=IN_DEGREE))
    app.session.selection.select([1, 2])
    app.window.fold_inspector(rng.random() < 0.5)


def check_state(app, page):
    session, here = app.session, app.session.navigation.viewpoint()
    assert (app.guide.bar.text.text(), here.mode) == (page.text, page.mode)
    assert here.graph_alone == page.graph_alone and here.appearance == ViewSettings()
    assert set(here.switches) == set(page.switches)
    assert page.options.items() <= here.options.items()
    usual_tab = {"step": "mailboxes", "train": "Embedding"}.get(page.mode, here.page)
    assert here.page == (page.tab or usual_tab)
    names = session.document.graph.names[here.nodes].tolist()
    assert names == ([] if page.select is None else [page.select])
    assert not session.document.modified
    least = app.window.minimumSizeHint()
    assert least.width() <= 1280 and least.height() <= 660
    if page.epoch is not None:
        run = session.runs.find(here.run_id)
        assert run.spec.model.kind == page.train["kind"] and run.fits(session.document.whole)
        epochs = {"best": run.best_epoch, "last": run.last_epoch, "play": here.epoch}
        assert here.epoch == epochs.get(page.epoch, page.epoch)
    if page.mode == "step":
        check_step(stepper_of(app), page)


def check_step(stepper, page):
    stop, source = stepper.instant.stop, stepper.source
    assert (source.moment is None) == (page.epoch is None)
    assert source.spec.kind == (page.step if source.moment is None else page.train)["kind"]
    assert page.stage in (None, stage_of(stepper).title)
    if page.phase is not None:
        view = stepper.round_view
        assert stop.phase.name.lower() == page.phase
        assert page.round in (None, round_name(view.layer, view.round))


def test_each_claim_belongs_to_one_page_and_each_question_has_its_answer():
    pages = [page for lesson in load_lessons() for page in lesson.pages]
    for words in CLAIMS:
        assert sum(words in page.text for page in pages) == 1, words
    assert all(page.answer in page.guesses for page in pages if page.guesses)
    assert not any(lesson.pages[-1].guesses for lesson in load_lessons())


def test_pages_show_what_they_say_in_any_order_and_in_present(app, settle, qtbot):
    rng, document = random.Random(0), app.session.document
    document.may_discard = lambda: not document.modified
    lessons = rng.sample(app.guide.lessons, len(app.guide.lessons))
    for lesson in lessons:
        if lesson is lessons[len(lessons) // 2]:
            app.presentation.show(True)
        app.menus.action(lesson.numbered_title).trigger()
        for index in rng.sample(range(len(lesson.pages)), len(lesson.pages)):
            page = lesson.pages[index]
            meddle(app, rng)
            app.guide.turn_to(index)
            settle(app)
            # The spotlight looks for its controls on a timer.
            qtbot.waitUntil(lambda light=set(page.light): set(app.guide.spotlight.lit) == light)
            check_state(app, page)
            for words, holds in CLAIMS.items():
                assert words not in page.text or holds(app), words
    app.presentation.show(False)
