"""How long a run's playback is, and how quick."""

from gnnviz.core.run import Run

_SECONDS_A_RUN = 7.0


def planned_epochs(run: Run) -> int:
    """Where the epoch axis ends. It leaves room for what is to come, so that it stays still."""
    under_way = run.outcome == "running" and not run.recorded
    return max(run.last_epoch, run.spec.epochs if under_way else 0)


def watchable_pace(run: Run) -> float:
    """Epochs a second."""
    return max(planned_epochs(run) / _SECONDS_A_RUN, 2.0)
