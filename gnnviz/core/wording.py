"""Small pieces of English that many messages share."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 node`, `2,708 nodes`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], total: int | None = None, most: int = 4) -> str:
    """`a, b and c`, or `a, b, c, d and 7 more`; `total` counts items that were not passed."""
    shown = [str(item) for item in items[:most]]
    rest = (len(items) if total is None else total) - len(shown)
    if rest:
        shown.append(f"{rest:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
