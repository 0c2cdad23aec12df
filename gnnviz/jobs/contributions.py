"""Asks which nodes drove a member's prediction."""

from dataclasses import dataclass

from gnnviz.core.arrays import Floats
from gnnviz.core.progress import Progress
from gnnviz.core.run import Run
from gnnviz.jobs.request import Lane, Request


@dataclass(frozen=True)
class ExplainMember(Request[Floats]):
    """Gives (nodes, classes): each of the member's nodes' part in each logit."""

    lane = Lane.INSPECTION
    checkpoint: Run
    member: int

    def run(self, progress: Progress) -> Floats:
        from gnnviz.engine.contributions import node_contributions
        from gnnviz.engine.network import restore_network

        network = restore_network(self.checkpoint)
        return node_contributions(network.on(network.graph.member(self.member)))
