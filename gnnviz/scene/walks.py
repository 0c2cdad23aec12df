"""DeepWalk's walks crossing the graph, then the skip-gram window sliding along one of them."""

from dataclasses import dataclass, replace

import numpy as np

from gnnviz.core.arrays import Indices, Texts
from gnnviz.scene.graph_scene import GraphScene, Legend, LegendEntry, Links
from gnnviz.scene.theme import Colours, rgba

_TRAIL_OPACITIES = (150, 90, 40)
_MOST_LEGIBLE_NODES = 100
"""Among more, a colour alone does not show which node is the centre."""


@dataclass(frozen=True, eq=False)
class WalkTour:
    """Time counts the walkers' steps, and after those the window's places on the first walk."""

    walks: Indices
    """Negative after a dead end."""
    window: int
    names: Texts

    @property
    def followed(self) -> Indices:
        return np.asarray(self.walks[0][self.walks[0] >= 0])

    @property
    def length(self) -> int:
        return self.walks.shape[1] + len(self.followed) - 1

    def centre(self, time: float) -> int | None:
        """The visit in the middle of the window; `None` while the walks are under way."""
        visit = int(time) - self.walks.shape[1]
        return None if visit < 0 else visit

    def window_around(self, centre: int) -> range:
        return range(
            max(centre - self.window, 0), min(centre + self.window + 1, len(self.followed))
        )

    def describe(self, time: float) -> str:
        centre = self.centre(time)
        if centre is None:
            return f"Walk step {int(time)} of {self.walks.shape[1] - 1}"
        return f"Window {centre + 1} of {len(self.followed)}"


def walk_scene(picture: GraphScene, tour: WalkTour, time: float) -> GraphScene:
    plain = np.tile(rgba(picture.theme.unlabelled), (len(picture.positions), 1))
    scene, centre = replace(picture, fills=plain, edge_opacity=0.5), tour.centre(time)
    return _walking(scene, tour, time) if centre is None else _sliding(scene, tour, centre)


def _walking(scene: GraphScene, tour: WalkTour, time: float) -> GraphScene:
    theme, step = scene.theme, int(time)
    others, followed = tour.walks[1:], tour.walks[:1]
    links = [
        _hops(others[:, step - age - 1 : step - age + 1], rgba(theme.good, opacity), 1.5)
        for age, opacity in enumerate(_TRAIL_OPACITIES[:step])
    ]
    links.append(_hops(followed[:, : step + 1], rgba(theme.accent), 2.5))
    for walks, colour, width in ((others, theme.good, 2.0), (followed, theme.accent, 4.0)):
        links.append(
            replace(_hops(walks[:, step : step + 2], rgba(colour), width), travel=time % 1)
        )
    scene.fills[tour.followed[: step + 1]] = rgba(theme.accent)
    entries = (
        LegendEntry(f"From {tour.names[followed[0, 0]]}", theme.accent, "line"),
        LegendEntry("Other walks", theme.good, "line"),
    )
    return replace(scene, links=tuple(links), legends=(Legend("Walks", entries),))


def _sliding(scene: GraphScene, tour: WalkTour, centre: int) -> GraphScene:
    theme, walk = scene.theme, tour.followed
    seen = walk[tour.window_around(centre)]
    links = (
        _hops(walk[None], rgba(theme.accent, 60), 2.0),
        _hops(seen[None], rgba(theme.accent), 2.5),
    )
    scene.fills[seen], scene.fills[walk[centre]] = rgba(theme.accent), rgba(theme.message)
    entries = LegendEntry("Centre", theme.message), LegendEntry("Context", theme.accent)
    node = int(walk[centre])
    notes = {node: tour.names[node]} if len(scene.fills) > _MOST_LEGIBLE_NODES else {}
    return replace(scene, links=links, notes=notes, legends=(Legend("Window", entries),))


def _hops(walks: Indices, colour: Colours, width: float) -> Links:
    src, dst = walks[:, :-1].ravel(), walks[:, 1:].ravel()
    return Links(src[dst >= 0], dst[dst >= 0], colour, width, arrows=False)
