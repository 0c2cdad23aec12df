"""Finds the files that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries them inside the package; a checkout keeps them beside it.
_ROOT = next(
    path for path in (_PACKAGE / "_resources", _PACKAGE.parent / "resources") if path.is_dir()
)


def resource_path(*parts: str) -> Path:
    return _ROOT.joinpath(*parts)
