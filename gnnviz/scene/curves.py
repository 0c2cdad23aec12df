"""Charts of a run's history."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gnnviz.analysis.comparison import Experiment
from gnnviz.core.run import Run
from gnnviz.scene.chart import Bars, Chart, Line, Scale
from gnnviz.scene.theme import Theme, hex_colour
from gnnviz.scene.timeline import planned_epochs

_TOGETHER = {
    "Loss": {"loss": "training", "val_loss": "validation"},
    "Accuracy": {
        "train_accuracy": "training",
        "val_accuracy": "validation",
        "test_accuracy": "test",
    },
}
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
    styles = {"training": theme.text, "validation": theme.muted, "test": theme.accent}
    charts = []
    for title, parts in _TOGETHER.items():
        lines = tuple(
            Line(part, styles[part], run.history[metric], dashed=part == "validation")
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
        steady_rate = metric == "learning_rate" and len(np.unique(values)) < 2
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
    sweep: Sequence[Experiment], energies: Sequence[float], theme: Theme
) -> tuple[Chart, Chart]:
    """Test accuracy by depth, and the Dirichlet energy of the outputs, where it is known."""
    depths = [str(experiment.runs[0].spec.model.layers) for experiment in sweep]
    accuracies = [(experiment.score("test_accuracy") or (np.nan,))[0] for experiment in sweep]

    def chart(title: str, values: Sequence[float], scale: Scale, tip: str) -> Chart:
        bars = Bars(
            np.array(values),
            depths[: len(values)],
            theme.node,
            [tip.format(value) for value in values],
        )
        return Chart(theme, title, bars=bars, scale=scale, x_title="layers")

    energy_tip = "Normalised Dirichlet energy of the output: {:.3g}. At 0, neighbours are alike."
    return (
        chart("Test accuracy", accuracies, "percent", "{:.1%}"),
        chart("Neighbours differ by", energies, "linear", energy_tip),
    )
