"""Atoms and bonds as chemists draw them."""

from dataclasses import replace

import numpy as np

from gnnviz.core.graph import Graph
from gnnviz.core.graph.molecules import BOND, BOND_ORDERS, ELEMENT
from gnnviz.core.specs.view_settings import AUTOMATIC, NAME, ViewSettings
from gnnviz.scene.graph_scene import GraphScene, Legend, LegendEntry
from gnnviz.scene.theme import rgba

_ELEMENT_COLOURS = {
    "N": "#3b6fd8",
    "O": "#dd4b42",
    "S": "#d9b310",
    "P": "#e88a2a",
    "F": "#6fbf5a",
    "Cl": "#2f9e57",
    "Br": "#9c4a32",
    "I": "#8348b0",
}
_OTHER_ELEMENTS = "#c77fa8"


def as_molecule(scene: GraphScene, graph: Graph, view: ViewSettings) -> GraphScene:
    """With bond orders, and with symbols and their usual colours unless the user chose others."""
    bonds, elements = graph.edata[BOND], graph.ndata[ELEMENT]
    assert bonds.categories is not None and elements.categories is not None
    # The last entry of each table is where a missing value's code, -1, lands.
    orders = np.array([*(BOND_ORDERS.get(kind, 1.0) for kind in bonds.categories), 1.0])
    symbols, codes = [*elements.categories, ""], elements.dense()
    scene = replace(scene, bond_orders=orders[bonds.dense()])
    if view.label_by == NAME:
        scene = replace(scene, labels=np.array(symbols, dtype=object)[codes])
    if view.colour_by != AUTOMATIC:
        return scene
    colour_of = {"C": scene.theme.node, **_ELEMENT_COLOURS}
    colours = [colour_of.get(symbol, _OTHER_ELEMENTS) for symbol in symbols]
    entries = tuple(
        LegendEntry(symbols[code], colours[code], members=np.flatnonzero(codes == code))
        for code in np.unique(codes).tolist()
    )
    fills = np.array([rgba(colour) for colour in colours])[codes]
    return replace(scene, fills=fills, legends=(Legend("Element", entries), *scene.legends))
