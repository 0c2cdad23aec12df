"""Answers laid over a run's pictures: nodes drawn after training, and an edge taken away."""

from dataclasses import replace

import numpy as np

from gnnviz.analysis.diagnosis import prediction_text
from gnnviz.core.arrays import Indices
from gnnviz.core.graph import Graph
from gnnviz.core.run import Frame, Run
from gnnviz.scene.graph_scene import GraphScene, Links
from gnnviz.scene.playback import Playback
from gnnviz.scene.theme import rgba

_MOST_NOTES = 12


def edge_name(graph: Graph, src: int, dst: int) -> str:
    return f"{graph.names[src]} {'→' if graph.directed else '–'} {graph.names[dst]}"


def changed_items(before: Frame, after: Frame) -> Indices:
    return np.flatnonzero(before.top_scores != after.top_scores)


def with_predictions_noted(scene: GraphScene, run: Run, frame: Frame, nodes: Indices) -> GraphScene:
    logits = frame.embeddings[-1]
    notes = {int(node): prediction_text(run, logits[node]) for node in nodes[:_MOST_NOTES]}
    return replace(scene, notes=notes)


def with_newcomers(
    scene: GraphScene, playback: Playback, frame: Frame, nodes: Indices, graph: Graph
) -> GraphScene:
    """The embedding with a further point for each of `nodes`; `frame` has the graph's rows."""
    run, projection, theme = playback.run, playback.projection, playback.theme
    if frame.epoch not in projection.planes:
        return scene
    logits, count = frame.embeddings[-1][nodes], len(scene.positions)
    points = projection.planes[frame.epoch].points(frame.embeddings[projection.layer][nodes])
    by_class = playback.look.colour_by == "prediction"
    fills = theme.class_colours(logits.argmax(axis=1) if by_class else np.full(len(nodes), -1))
    notes = (f"New: {prediction_text(run, row)}" for row in logits[:_MOST_NOTES])
    more = (0, len(nodes))
    return replace(
        scene,
        positions=np.concatenate([scene.positions, points]),
        fills=np.concatenate([scene.fills, fills]),
        labels=np.concatenate([run.graph.names, graph.names[nodes]]),
        rings=None if scene.rings is None else np.pad(scene.rings, (more, (0, 0))),
        badges=None if scene.badges is None else np.pad(scene.badges, more),
        notes=dict(enumerate(notes, count)),
        trails=None,
    )


def without_edge(
    picture: GraphScene, playback: Playback, after: Frame, src: int, dst: int
) -> GraphScene:
    """The graph in the colours of `after`, the edge dashed, and each change of class noted."""
    run, theme = playback.run, playback.theme
    gone = Links(np.array([src]), np.array([dst]), rgba(theme.error), 2.5, False, dashed=True)
    scene = replace(
        playback.colouring_of(after).on(picture),
        links=(gone,),
        caption=f"Without {edge_name(run.graph, src, dst)}",
    )
    return with_predictions_noted(
        scene, run, after, changed_items(run.frame_at(after.epoch), after)
    )
