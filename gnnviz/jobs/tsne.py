"""t-SNE as a request. It runs in a process, since only that can be stopped part-way."""

from dataclasses import dataclass

from gnnviz.analysis.projection import tsne
from gnnviz.core.arrays import Floats
from gnnviz.core.progress import Progress
from gnnviz.jobs.request import Lane, Request


@dataclass(frozen=True)
class Tsne(Request[Floats]):
    lane = Lane.LAYOUT
    embeddings: Floats
    start: Floats

    def run(self, progress: Progress) -> Floats:
        return tsne(self.embeddings, self.start, progress)
