"""A mini-batch's sampled blocks on the graph, hop by hop."""

from dataclasses import replace

import numpy as np

from gnnviz.core.graph.batch import Batch
from gnnviz.core.wording import counted
from gnnviz.scene.graph_scene import GraphScene, Legend, LegendEntry, Links
from gnnviz.scene.theme import Theme, hex_colour, rgba


def hop_colour(theme: Theme, batch: Batch, hop: int) -> str:
    """Hop 0 is the seeds."""
    if hop == 0:
        return theme.message
    return hex_colour(theme.ramp_colours(0.75 - 0.55 * (hop - 1) / max(len(batch.blocks) - 1, 1)))


def sampling_scene(picture: GraphScene, batch: Batch, time: float) -> GraphScene:
    """At time 0 there are only the seeds; each unit of time adds the next hop out from them."""
    theme, seeds = picture.theme, batch.seeds
    fills = np.tile(rgba(theme.unlabelled), (len(picture.positions), 1))
    fills[seeds] = rgba(theme.message)
    entries = [LegendEntry(counted(len(seeds), "seed"), theme.message, members=seeds)]
    sizes = np.ones(len(fills))
    # Where nodes are mere dots, the sampled ones must grow to be seen among their links.
    growth = 2.6 if len(fills) > 500 else 1.2
    sizes[seeds] = growth
    links, reached = [], seeds
    for hop, block in enumerate(reversed(batch.blocks), 1):
        colour, added = hop_colour(theme, batch, hop), block.nodes[block.num_receivers :]
        entries.append(LegendEntry(f"Hop {hop}: {len(added):,} more", colour, members=added))
        if time > hop - 1:
            arrived = min(time - (hop - 1), 1.0)
            fills[added] = rgba(theme.unlabelled) * (1 - arrived) + rgba(colour) * arrived
            sizes[added] = 1 + (growth - 1) * arrived / 2
            strength = 1.0 if time <= hop else 0.45
            ink = rgba(colour, round(255 * arrived * strength))
            links.append(Links(block.nodes[block.src], block.nodes[block.dst], ink, 1.5))
            reached = block.nodes
    return replace(
        picture,
        fills=fills,
        sizes=sizes,
        rings=None,
        badges=None,
        dimmed=np.bincount(reached, minlength=len(fills)) == 0,
        edge_opacity=0.35,
        links=tuple(links),
        legends=(Legend("Sampled", tuple(entries)),),
        caption=f"Epoch {batch.epoch:,}, batch {batch.index + 1:,} of {batch.count:,}",
    )
