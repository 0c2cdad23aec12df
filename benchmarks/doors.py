"""Each task through the command line, Python and the window, at a usual size and ten times it.

The inputs are tables, made here from a seed that no setting was chosen on.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import gnnviz
from benchmarks.desk import Desk, open_desk
from benchmarks.graphs import generated
from benchmarks.harness import Timing, report, run_gnnviz
from gnnviz.state.navigation import Moment
from gnnviz.tasks.presets import preset_for

_SEED = 41
_NODES, _EDGES_A_NODE, _FEATURES, _MOLECULES = 5_000, 7, 16, 1_000
_FRAGMENTS = ("C", "CC", "C(C)C", "CO", "CN", "C(=O)N", "c1ccc(cc1)", "C1CCC(CC1)", "C(Cl)", "CS")
_EPOCHS = {
    "regression": 20,
    "multilabel": 20,
    "links": 20,
    "triples": 2,
    "typed": 20,
    "molecules": 20,
}


def run(quick: bool) -> None:
    with open_desk() as desk:
        for task in _EPOCHS:
            for times in (1,) if quick else (1, 10):
                time_task(desk, task, times)


def time_task(desk: Desk, task: str, times: int) -> None:
    folder = desk.folder / f"{task}-{times}"
    folder.mkdir()
    source = _molecules(folder, times) if task == "molecules" else _tables(folder, task, times)
    saved, title = folder.with_suffix(".gnnviz"), f"{task} ×{times}"
    train = ["train", source, "--epochs", _EPOCHS[task], "--save", saved]
    if task == "links":
        train += ["--task", "link"]
    works: dict[str, Callable[[], object]] = {
        "train --save": partial(run_gnnviz, train),
        "step --backward": partial(run_gnnviz, ["step", saved, "--backward"]),
        "export": partial(
            run_gnnviz, ["export", saved, folder.with_suffix(".png"), "--view", "embedding"]
        ),
        "info, with the diagnosis": partial(run_gnnviz, ["info", saved, "--json"]),
        "load(run).findings": lambda: gnnviz.load(saved).runs[0].findings,
        "load(tables).to_pyg()": lambda: gnnviz.load(source).to_pyg(),
        "load(run).embeddings()": lambda: gnnviz.load(saved).runs[0].embeddings(),
    }
    for name, work in works.items():
        timing = Timing()
        timing.add(work)
        report(f"{title}, {name}", str(timing))
    _in_window(desk, title, source, _EPOCHS[task])


def _in_window(desk: Desk, title: str, source: Path, epochs: int) -> None:
    app, session = desk.app, desk.app.session

    def train() -> None:
        spec = preset_for(session.document.whole).changed(epochs=epochs)
        session.document.update(train_spec=spec)
        app.menus.action("Train a new run").trigger()

    def step_through() -> None:
        session.navigation.explain(Moment(session.runs.current, epochs, node=1))

    actions = {
        "open and lay out": partial(app.importer.open, source),
        "switch to Train": partial(session.navigation.go, "train"),
        "train": train,
        "Health": lambda: app.mode("train").stage.show_titled("Health"),
        "explain": partial(session.selection.select, [1]),
        "step through": step_through,
        "backward pass": lambda: app.menus.action("Backward pass").trigger(),
    }
    session.navigation.go("explore")
    for name, action in actions.items():
        desk.time(f"{title}, window, {name}", action)
        session.runs.playhead.pause()


def _tables(folder: Path, task: str, times: int) -> Path:
    count, rng = _NODES * times, np.random.default_rng(_SEED)
    graph = generated("communities", count, count * _EDGES_A_NODE, _FEATURES, _SEED)
    x, classes = graph.ndata["x"].values, graph.ndata["class"].values
    edges = {"source": graph.src, "target": graph.dst}
    nodes = {"id": np.arange(count), **{f"x{place}": x[:, place] for place in range(_FEATURES)}}
    if task in ("triples", "typed"):
        edges["relation"] = np.char.add("r", rng.integers(6, size=graph.num_rows).astype(str))
    if task == "regression":
        nodes["target"] = 100 * classes + 50 * rng.standard_normal(count)
    elif task == "multilabel":
        nodes["label"] = [f"a{each}|b{each % 3}" for each in classes]
    elif task == "typed":
        is_paper = rng.random(count) < 0.5
        nodes["node_type"] = np.where(is_paper, "paper", "author")
        nodes["label"] = np.where(is_paper, np.char.add("c", classes.astype(str)), "")
    pyarrow.csv.write_csv(pa.table(edges), folder / "edges.csv")
    pyarrow.csv.write_csv(pa.table(nodes), folder / "nodes.csv")
    return folder


def _molecules(folder: Path, times: int) -> Path:
    rng = np.random.default_rng(_SEED)
    sizes = rng.integers(2, 10, size=_MOLECULES * times)
    smiles = ["".join(rng.choice(_FRAGMENTS, size)) for size in sizes]
    values = [text.count("O") - len(text) / 10 + rng.random() for text in smiles]
    pyarrow.csv.write_csv(pa.table({"smiles": smiles, "target": values}), folder / "molecules.csv")
    return folder / "molecules.csv"
