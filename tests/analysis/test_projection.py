import numpy as np
import pytest
from sklearn.decomposition import PCA

from gnnviz.analysis import projection
from gnnviz.analysis.projection import Projection, tsne
from gnnviz.analysis.regions import affine_readout, decision_regions
from gnnviz.core.run import Frame


def seen(projection, frame):
    return projection.planes[frame.epoch].points(frame.embeddings[projection.layer])


def frames_of(embeddings):
    return [Frame(epoch, (np.float32(values),)) for epoch, values in enumerate(embeddings)]


def crossing_frames():
    """The second and third principal components swap half way, where plain PCA jumps."""
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(200, 6))
    base = np.linalg.qr(noise - noise.mean(axis=0))[0]
    turn = np.linalg.qr(rng.normal(size=(6, 6)))[0]
    base[:, 1] += 0.02 * base[:, 2]
    return frames_of(base * [5, 3 - t, 1 + t, 0.3, 0.2, 0.1] @ turn for t in np.linspace(0, 2, 120))


def longest_move(pictures):
    return np.linalg.norm(np.diff(pictures, axis=0), axis=2).max()


@pytest.mark.parametrize("width", [1, 2])
def test_narrow_embeddings_are_drawn_as_they_are(width):
    frames = frames_of(np.random.default_rng(0).normal(3, size=(2, 5, width)))
    points = seen(Projection(0).over(frames), frames[1])
    assert np.array_equal(points[:, :width], frames[1].embeddings[0])
    assert not points[:, width:].any()


def test_the_plane_is_the_principal_one():
    frames = crossing_frames()
    projected = Projection(0).over(frames)
    for frame in (frames[0], frames[-1]):
        reference = PCA(2).fit(frame.embeddings[0])
        plane = projected.planes[frame.epoch]
        assert plane.explained == pytest.approx(reference.explained_variance_ratio_.sum(), 1e-4)
        assert abs(np.linalg.det(reference.components_ @ plane.basis)) == pytest.approx(1, 1e-4)


def test_points_glide_where_plain_pca_jumps():
    frames = crossing_frames()
    projected = Projection(0).over(frames)
    plain = [PCA(2).fit_transform(frame.embeddings[0]) for frame in frames]
    assert longest_move([seen(projected, frame) for frame in frames]) < longest_move(plain) / 4


def test_a_growing_or_thinned_run_moves_no_earlier_point():
    frames = crossing_frames()
    early = Projection(0).over(frames[:50])
    at_once, grown = Projection(0).over(frames), early.over(frames)
    thinned = grown.over(frames[::2])
    assert np.array_equal(seen(early, frames[48]), seen(thinned, frames[48]))
    assert np.array_equal(seen(at_once, frames[-1]), seen(grown, frames[-1]))
    assert len(thinned.planes) == 60


def test_bounds_hold_every_epoch():
    frames = crossing_frames()
    projected = Projection(0).over(frames)
    points = np.concatenate([seen(projected, frame) for frame in frames])
    assert projected.bounds == pytest.approx([*points.min(axis=0), *points.max(axis=0)], abs=1e-5)


@pytest.mark.parametrize("values", [np.zeros((4, 5)), np.ones((1, 5)), np.full((3, 5), np.nan)])
def test_degenerate_embeddings_give_finite_points(values):
    frames = frames_of([values, values])
    assert np.isfinite(seen(Projection(0).over(frames), frames[1])).all()


def test_tsne_keeps_clusters_apart_also_beyond_its_sample(monkeypatch):
    monkeypatch.setattr(projection, "sample_of", lambda count: np.arange(0, count, 3))
    cluster = np.arange(150) % 2
    frames = frames_of([np.random.default_rng(0).normal(size=(150, 8)) + 6 * cluster[:, None]])
    points = tsne(frames[0].embeddings[0], seen(Projection(0).over(frames), frames[0]))
    centres = np.array([points[cluster == which].mean(axis=0) for which in (0, 1)])
    assert np.array_equal(np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1), cluster)


def test_a_readout_exists_only_where_the_plane_decides_the_class():
    rng = np.random.default_rng(0)
    points, readout = rng.normal(size=(30, 2)), rng.normal(size=(3, 4))
    logits = points @ readout[:2] + readout[2]
    assert affine_readout(points, logits) == pytest.approx(readout)
    assert affine_readout(points, (logits + np.roll(logits, 1, axis=0)) / 2) is None


def test_each_place_lies_in_the_region_of_its_greatest_logit():
    from matplotlib.path import Path

    rng = np.random.default_rng(1)
    points, readout = rng.uniform(-3, 3, size=(500, 2)), rng.normal(size=(3, 6))
    classes = (points @ readout[:2] + readout[2]).argmax(axis=1)
    for code, corners in enumerate(decision_regions(readout, (-3, -3, 3, 3))):
        inside = Path(corners).contains_points(points) if len(corners) else np.zeros(500, bool)
        assert np.array_equal(inside, classes == code)
