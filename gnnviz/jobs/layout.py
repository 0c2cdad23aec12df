"""Laying a graph out in the background."""

from dataclasses import dataclass
from typing import ClassVar

from gnnviz.analysis.layout import Method, lay_out
from gnnviz.core.arrays import Floats
from gnnviz.core.graph import Graph
from gnnviz.core.progress import Progress
from gnnviz.jobs.request import Lane, Request


@dataclass(frozen=True)
class LayOut(Request[Floats]):
    """Publishes the positions as they settle."""

    lane: ClassVar[Lane] = Lane.LAYOUT
    graph: Graph
    method: Method = "automatic"

    def run(self, progress: Progress) -> Floats:
        return lay_out(self.graph, self.method, progress)
