"""Runs whose frames stay in the file, as weights, until something needs them."""

import os
import pickle
import zipfile
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import gnnviz
from gnnviz.core.arrays import texts
from gnnviz.core.document import Document
from gnnviz.core.errors import FileError, UserError
from gnnviz.core.graph.column import Column
from gnnviz.core.presets import preset
from gnnviz.core.progress import SILENT
from gnnviz.formats.datasets.motifs import motifs
from gnnviz.formats.document_file import large_runs, load_document, save_document
from gnnviz.jobs.frames import with_every_frame
from gnnviz.jobs.training import trained
from gnnviz.tasks.links.ranks import Ranking
from gnnviz.tasks.presets import preset_for


@pytest.fixture(autouse=True)
def every_run_is_large(monkeypatch):
    monkeypatch.setattr(large_runs, "LARGE_RUN_BYTES", 0)


@pytest.fixture(scope="module")
def run(karate):
    return trained(karate, preset("gat", karate).changed(epochs=30))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.gnnviz"


def reopened(run, path, **options):
    save_document(Document("Runs", run.graph, runs=(run,)), path, **options)
    return load_document(path).runs[0]


def epochs_of(run):
    return [frame.epoch for frame in run.frames]


def assert_same_frames(found, expected):
    assert epochs_of(found) == epochs_of(expected) and found.unread is None
    for ours, theirs in zip(found.frames, expected.frames, strict=True):
        np.testing.assert_equal(ours.embeddings, theirs.embeddings)
        np.testing.assert_equal(ours.output, theirs.output)
        np.testing.assert_equal(ours.weights, theirs.weights)


def test_triples_are_not_ranked_again(karate, path, monkeypatch):
    relations = Column(np.arange(karate.num_rows) % 2, texts(["likes", "trains"]))
    graph = karate.with_data(ndata={}, edata={"r": relations}, relation_column="r", label=None)
    run = trained(graph, preset_for(graph).changed(epochs=4))
    assert run.frames[0].output.shape[1] == 4
    opened = reopened(run, path)
    monkeypatch.setattr(Ranking, "__call__", lambda *_: pytest.fail("ranked again"))
    assert_same_frames(with_every_frame(opened, SILENT), run)


@pytest.mark.parametrize(
    ("kind", "on_collection", "changes"),
    [
        ("graphconv", False, {}),
        ("gcn", False, {"batch_norm": True}),
        ("sage", False, {"features": ("degree",)}),
        ("gin", True, {"batch_norm": True}),
        ("gat", True, {"readout": "virtual"}),
        ("deepwalk", False, {}),
    ],
)
def test_every_frame_comes_back_exactly(karate, path, kind, on_collection, changes):
    graph = motifs(12).graph if on_collection else karate
    spec = preset(kind, graph).with_model(**changes).changed(epochs=4, inductive=kind == "sage")
    run = trained(graph, spec)
    opened = reopened(run, path)
    assert epochs_of(opened) == sorted({run.best_epoch, 4})
    stored_whole = all(frame.embeddings for frame in opened.unread.read(SILENT))
    assert stored_whole == (kind == "deepwalk")
    assert_same_frames(with_every_frame(opened, SILENT), run)


@pytest.mark.parametrize("label", ["number", "flags"])
def test_so_do_the_frames_of_other_tasks(karate, path, label):
    rng = np.random.default_rng(0)
    labels = {"number": Column(rng.normal(50, 9, 34)), "flags": Column(rng.random((34, 3)) > 0.5)}
    graph = karate.with_data(ndata={label: labels[label]}, label=label, features=())
    run = trained(graph, preset("gcn", graph).changed(epochs=3))
    assert run.task.kind == {"number": "regression", "flags": "multilabel"}[label]
    assert_same_frames(with_every_frame(reopened(run, path), SILENT), run)


@pytest.mark.skipif(os.name == "nt", reason="there, frames are read at once")
def test_unread_frames_outlive_their_file_and_cross_to_another_process(run, path):
    opened = pickle.loads(pickle.dumps(reopened(run, path)))
    path.unlink()
    assert_same_frames(with_every_frame(reopened(opened, path), SILENT), run)


@pytest.mark.skipif(os.name == "nt", reason="there, frames are read at once")
def test_a_file_written_over_in_place_says_so_and_the_rest_can_be_saved(run, path):
    opened = reopened(run, path)
    path.write_bytes(b"something else")
    with pytest.raises(FileError, match="has changed since it was opened"):
        with_every_frame(opened, SILENT)
    assert epochs_of(reopened(opened, path)) == epochs_of(opened)


def test_other_last_digits_are_accepted_and_other_values_are_not(run, path):
    def scaled(factor):
        last = run.frames[-1]
        last = replace(last, embeddings=tuple(layer * factor for layer in last.embeddings))
        return reopened(replace(run, frames=(*run.frames[:-1], last)), path)

    assert len(with_every_frame(scaled(1 + 1e-5), SILENT).frames) == 31
    assert scaled(1.1).test_accuracy == run.test_accuracy
    with pytest.raises(UserError, match="computes other values"):
        with_every_frame(scaled(1.1), SILENT)


def test_weights_alone_never_make_a_file_run_its_own_code(run, path, monkeypatch):
    mark, model = path.with_name("ran"), path.with_name("model.py")
    model.write_text(f"open({str(mark)!r}, 'w').close()")
    own = replace(run, spec=run.spec.with_model(kind=f"{model}:factory"))
    assert_same_frames(with_every_frame(reopened(own, path), SILENT), run)
    with monkeypatch.context() as patch:
        patch.setattr(large_runs, "_follows_from_weights", lambda _: True)
        with suppress(FileError):  # Windows reads the frames on opening.
            reopened(own, path)
    with pytest.raises(FileError, match="damaged"):
        gnnviz.load(path).runs[0].embeddings()
    assert not mark.exists()


@pytest.mark.parametrize("count", [1, 2, 3, 7, 31, 99])
def test_a_small_copy_keeps_so_many_frames_and_every_result(run, path, count):
    small = with_every_frame(reopened(reopened(run, path), path, keep_frames=count), SILENT)
    epochs = epochs_of(small)
    assert len(epochs) == min(count, 31) and run.best_epoch in epochs
    assert (30 in epochs or count == 1) and (0 in epochs or count < 3)
    np.testing.assert_equal(small.history, run.history)


def test_python_and_the_command_line_get_every_frame(run, path, cli):
    reopened(run, path)
    (loaded,) = gnnviz.load(path).runs
    assert loaded.epochs.tolist() == list(range(31))
    expected = np.stack([frame.embeddings[0] for frame in run.frames])
    np.testing.assert_allclose(loaded.embeddings(0), expected, atol=1e-6)
    stepped = cli("step", path, "--epoch", 1, "--json").out
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(large_runs, "LARGE_RUN_BYTES", 10**9)
        assert reopened(run, path).unread is None
    assert stepped == cli("step", path, "--epoch", 1, "--json").out


def test_train_keeps_frames(cli, path):
    assert "--save" in cli("train", "karate", "--keep-frames", 5).err
    assert cli("train", "karate", "--epochs", 12, "--keep-frames", 5, "--save", path).code == 0
    assert len(gnnviz.load(path).runs[0].epochs) == 5
    with zipfile.ZipFile(path) as archive:
        assert "frames/0/content.json" in archive.namelist()
