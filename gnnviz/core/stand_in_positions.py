"""Where nodes are shown until a layout has placed them."""

import numpy as np

from gnnviz.core.arrays import Floats

_GOLDEN_SHARE = (3 - 5**0.5) / 2


def spiral(count: int) -> Floats:
    """Evenly spread, as a sunflower's seeds are."""
    # In 2³²ths of a turn, so that overflow drops the whole turns.
    turns = np.arange(count, dtype=np.uint32) * np.uint32(_GOLDEN_SHARE * 2**32)
    angles = turns.astype(np.float32) * np.float32(2 * np.pi / 2**32)
    radii = np.sqrt(np.arange(count, dtype=np.float32))
    return np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1)
