"""Writes a `Figure` as a picture or an animation."""

from pathlib import Path

from gnnviz.core.progress import SILENT, Progress
from gnnviz.formats.atomic import replacing
from gnnviz.render.export.kinds import kind_of
from gnnviz.render.export.options import ExportOptions
from gnnviz.render.figure import Figure


def export_figure(
    figure: Figure, path: Path, options: ExportOptions, progress: Progress = SILENT
) -> None:
    """The suffix chooses the format. After an error or a cancel, `path` is as it was."""
    kind = kind_of(path)
    kind.check(options)
    kind.check_figure(figure, options)
    progress.report("Drawing")
    with replacing(path) as scratch:
        kind.write(figure, scratch, options, progress)
        progress.report("Saving", 1.0)
