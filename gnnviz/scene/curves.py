"""Charts of a run's history."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gnnviz.analysis.comparison import Experiment
from gnnviz.core.run import Run
from gnnviz.core.specs import EMBEDDING_MODELS
from gnnviz.scene.chart import Chart, Line
from gnnviz.scene.theme import Theme, hex_colour
from gnnviz.scene.timeline import planned_epochs

_TOGETHER = {
    "Loss": {"loss": "train", "val_loss": "val"},
    "Accuracy": {
        "train_accuracy": "train",
        "val_accuracy": "val",
        "test_accuracy": "test",
    },
}
_EMBEDDING_LOSSES = {"loss": "skip-gram", "val_loss": "probe"}
_TITLES = {
    "loss": "Training loss",
    "val_loss": "Validation loss",
    "train_accuracy": "Training accuracy",
    "val_accuracy": "Validation accuracy",
    "test_accuracy": "Test accuracy",
    "learning_rate": "Learning rate",
}


def metric_title(metric: str) -> str:
    """A metric that the user logged keeps its own name."""
    return _TITLES.get(metric, metric)


def curve_charts(run: Run, theme: Theme) -> list[Chart]:
    """Loss and accuracy where the run has them, then a chart for each other metric."""
    blank = Chart(theme, x_range=(0, planned_epochs(run)))
    # Neutral colours and dashes, so that no curve is taken for a class.
    styles = {"train": theme.text, "val": theme.muted, "test": theme.accent}
    names = _EMBEDDING_LOSSES if run.spec.model.kind in EMBEDDING_MODELS else {}
    charts = []
    for title, parts in _TOGETHER.items():
        lines = tuple(
            Line(names.get(metric, part), styles[part], run.history[metric], dashed=part == "val")
            for metric, part in parts.items()
            if metric in run.history
        )
        if lines:
            charts.append(replace(blank, title=title, lines=lines))
    if charts and charts[-1].title == "Accuracy":
        chosen = run.outcome != "running" and "val_accuracy" in run.history
        marks = ((run.best_epoch, "best"),) if chosen else ()
        charts[-1] = replace(charts[-1], scale="percent", marks=marks)
    grouped = {metric for parts in _TOGETHER.values() for metric in parts}
    for metric, values in run.history.items():
        steady_rate = metric == "learning_rate" and (values == values[:1]).all()
        if metric not in grouped and not steady_rate:
            charts.append(replace(blank, lines=(Line(metric_title(metric), theme.text, values),)))
    return charts


def run_colour(theme: Theme, index: int) -> str:
    """Runs take the palette from its far end, away from the first classes' colours."""
    order = (6, 5, 2, 3, 4, 7, 8, 9, 0, 1)
    return hex_colour(theme.class_colours(index // len(order) * len(order) + order[index % 10]))


def overlaid(groups: Sequence[Sequence[Run]], metric: str, theme: Theme) -> Chart:
    """One metric of every run, in a colour for each group of runs."""
    lines = tuple(
        Line("", run_colour(theme, index), run.history[metric])
        for index, group in enumerate(groups)
        for run in group
        if metric in run.history
    )
    last = max((planned_epochs(run) for group in groups for run in group), default=1)
    return Chart(
        theme,
        lines=lines,
        scale="percent" if metric in _TOGETHER["Accuracy"] else "linear",
        x_range=(0, last),
    )


def depth_charts(
    sweep: Sequence[Experiment], energies: Sequence[tuple[float, float]], theme: Theme
) -> tuple[Chart, Chart]:
    """Accuracy by depth, and the outputs' Dirichlet energy where it is known."""
    depths = np.array([experiment.runs[0].spec.model.layers for experiment in sweep])

    def line(name: str, colour: str, values: Sequence[float]) -> Line:
        return Line(name, colour, np.array(values), depths[: len(values)], dots=True)

    def scores(metric: str) -> list[float]:
        return [(experiment.score(metric) or (np.nan,))[0] for experiment in sweep]

    accuracy = (
        line("train", theme.text, scores("train_accuracy")),
        line("test", theme.accent, scores("test_accuracy")),
    )
    energy = (
        line("untrained", theme.muted, [untrained for untrained, _ in energies]),
        line("trained", theme.accent, [trained for _, trained in energies]),
    )
    blank = Chart(theme, x_title="layers", x_range=(0, depths[-1]))
    return (
        replace(blank, title="Accuracy", lines=accuracy, scale="percent"),
        replace(blank, title="Dirichlet energy", lines=energy),
    )
