"""Setting Qt properties while building a widget."""

from typing import TypeVar

from PySide6.QtCore import QObject

Made = TypeVar("Made", bound=QObject)


def configured(made: Made, **properties: object) -> Made:
    """Qt's constructors take inherited properties too, but their type stubs do not."""
    for name, value in properties.items():
        made.setProperty(name, value)
    return made
