"""The formats that a figure can be written in."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from gnnviz.core.errors import UserError
from gnnviz.core.progress import Progress
from gnnviz.render.export.animations import write_gif, write_mp4
from gnnviz.render.export.options import SMALLEST_SIDE, ExportOptions
from gnnviz.render.export.stills import write_pdf, write_png, write_svg
from gnnviz.render.figure import Figure

LONGEST_STILL_SIDE = 16_384
_LONGEST_ANIMATED_SIDE = 4096


@dataclass(frozen=True)
class Kind:
    name: str
    write: Callable[[Figure, Path, ExportOptions, Progress], None]
    animated: bool = False
    extra: str | None = None
    """The optional package that it needs."""

    @property
    def suffix(self) -> str:
        return f".{self.name.lower()}"

    def check(self, options: ExportOptions) -> None:
        """Refuses what no figure could be written with, before any is made."""
        if self.extra is not None and find_spec(self.extra) is None:
            raise UserError(
                f"{self.name} needs the {self.extra} package: pip install {self.extra}. "
                "GIF works without it."
            )
        longest = _LONGEST_ANIMATED_SIDE if self.animated else LONGEST_STILL_SIDE
        if not all(SMALLEST_SIDE <= side <= longest for side in (options.width, options.height)):
            raise UserError(f"{self.name} takes sides of {SMALLEST_SIDE} to {longest:,} pixels.")
        if self.animated and options.background is None:
            raise UserError(f"{self.name} cannot be transparent. PNG, SVG and PDF can.")

    def check_figure(self, figure: Figure, options: ExportOptions) -> None:
        if not self.animated:
            options.moment(figure)
        elif figure.length:
            options.times(figure)
        else:
            raise UserError(
                f"The {figure.view} view does not move. Write PNG, SVG or PDF, "
                "or choose a view such as training or mailbox."
            )


KINDS = (
    Kind("PNG", write_png),
    Kind("SVG", write_svg),
    Kind("PDF", write_pdf),
    Kind("GIF", write_gif, animated=True),
    Kind("MP4", write_mp4, animated=True, extra="av"),
)


def kind_of(path: Path) -> Kind:
    for kind in KINDS:
        if kind.suffix == path.suffix.lower():
            return kind
    suffixes = ", ".join(kind.suffix for kind in KINDS)
    raise UserError(
        f"Cannot tell what to write from the name {path.name}. End it with one of: {suffixes}."
    )
