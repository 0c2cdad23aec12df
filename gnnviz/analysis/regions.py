"""Decision regions, for a two-wide layer whose points alone decide the class."""

import numpy as np

from gnnviz.analysis.projection import Bounds, sample_of
from gnnviz.core.arrays import Floats

_AFFINE_TOLERANCE = 1e-4


def affine_readout(points: Floats, logits: Floats) -> Floats | None:
    """The (3, classes) map from [x, y, 1] to the logits, where one reproduces them all.

    None does when a later layer passes messages: a point's place alone then decides nothing.
    """
    sampled = sample_of(len(points))
    inputs = np.column_stack([points[sampled], np.ones(len(sampled))])
    targets = logits[sampled].astype(np.float64)
    if not np.isfinite(inputs).all() or not np.isfinite(targets).all():
        return None
    readout, _, rank, _ = np.linalg.lstsq(inputs, targets)
    error = np.abs(inputs @ readout - targets).max(initial=0)
    spread = np.ptp(targets, axis=0).max(initial=0)
    exact = rank == 3 and len(sampled) > 3 and error <= _AFFINE_TOLERANCE * spread
    return readout if exact else None


def decision_regions(readout: Floats, bounds: Bounds) -> list[Floats]:
    """For each class, the corners of the part of `bounds` where its logit is the greatest."""
    left, bottom, right, top = bounds
    regions = []
    for own in readout.T:
        corners = np.array([[left, bottom, 1], [right, bottom, 1], [right, top, 1], [left, top, 1]])
        for rival in readout.T:
            corners = _clipped(corners, corners @ (own - rival))
        regions.append(corners[:, :2])
    return regions


def _clipped(corners: Floats, leads: Floats) -> Floats:
    """The part of a convex polygon where a linear function, `leads` at the corners, is ≥ 0."""
    if (leads >= 0).all():
        return corners
    kept = []
    for here in range(len(corners)):
        before = here - 1
        if leads[before] * leads[here] < 0:
            crossing = leads[before] / (leads[before] - leads[here])
            kept.append(corners[before] + (corners[here] - corners[before]) * crossing)
        if leads[here] >= 0:
            kept.append(corners[here])
    return np.reshape(kept, (-1, 3))
