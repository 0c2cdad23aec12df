"""`gnnviz [SOURCE]`."""

from gnnviz.cli.source import SourceOptions


def window(source: str | None = None, /, *, options: SourceOptions | None = None) -> None:
    """Open the window.

    Parameters
    ----------
    source
        A graph file, a dataset's folder or name, a .gnnviz file or an example such as karate.
    """
    from gnnviz.ui.launch import launch

    launch(source, (options or SourceOptions()).read_options())
