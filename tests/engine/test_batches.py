from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from gnnviz.core.graph import Collection, Graph
from gnnviz.core.graph.column import Column
from gnnviz.core.presets import preset, with_settings
from gnnviz.engine.kernels import dense_linear
from gnnviz.engine.member_batches import MemberBatches
from gnnviz.engine.network import build_network
from gnnviz.engine.small_products import small_products
from gnnviz.engine.sparse import SparseMatrix
from gnnviz.engine.training.loops.graphs import cut_batch


@settings(max_examples=40, deadline=None)
@given(st.integers(0, 150), st.integers(1, 70), st.integers(1, 140), st.booleans(), st.booleans())
def test_small_products_agree_with_torch_in_double_precision(
    height, in_width, out_width, has_bias, is_stored_by_input
):
    torch.manual_seed(height)
    rows, weight = torch.randn(height, in_width), torch.randn(out_width, in_width)
    weight = weight.T.contiguous().T if is_stored_by_input else weight
    given = [rows, weight, torch.randn(out_width)][: 2 + has_bias]
    doubles = [each.double().requires_grad_() for each in given]
    singles = [each.requires_grad_() for each in given]
    with small_products():
        ours = dense_linear(*singles)
    theirs = torch.nn.functional.linear(*doubles)
    found = [ours, *torch.autograd.grad(ours.sin().sum(), singles)]
    expected = [theirs, *torch.autograd.grad(theirs.sin().sum(), doubles)]
    torch.testing.assert_close(found, expected, atol=2e-3, rtol=1e-4, check_dtype=False)


def test_a_small_product_keeps_nan_to_its_own_row():
    rows = torch.ones(7, 3)
    rows[6, 0] = torch.nan
    with small_products():
        output = dense_linear(rows, torch.ones(70, 3))
    assert output.isnan().all(dim=1).tolist() == [False] * 6 + [True]


def directed_collection(seed, is_sparse):
    """With a one-node member, loops, parallel edges, and edges in no order."""
    rng = np.random.default_rng(seed)
    offsets = np.cumsum([0, 1, *rng.integers(2, 7, 7)])
    owners = rng.integers(0, 7, 40)
    src, dst = (rng.integers(offsets[owners], offsets[owners + 1]) for _ in range(2))
    count = offsets[-1]
    x = rng.normal(size=(count, 5)).astype(np.float32)
    if is_sparse:
        x = csr_array(np.eye(300, dtype=np.float32)[rng.integers(0, 300, count)])
    edata = {"w": Column(rng.uniform(0.5, 2, 40)), "kind": Column(rng.integers(0, 3, 40))}
    graph = Graph(np.arange(count).astype(str).astype(object), src, dst, directed=True)
    graph = graph.with_data(ndata={"x": Column(x)}, edata=edata, features=("x",))
    return replace(graph, collection=Collection(offsets))


@pytest.mark.parametrize("readout", ["mean", "sum+mean", "max", "virtual"])
@pytest.mark.parametrize(
    "variant",
    [
        *({"kind": kind} for kind in ("graphconv", "gcn", "sage", "gat", "gin", "gine", "mlp")),
        {"kind": "sage", "aggregator": "pool"},
    ],
    ids=lambda variant: "-".join(variant.values()),
)
@settings(max_examples=4, deadline=None)
@given(st.integers(0, 99), st.booleans(), st.sampled_from([None, "w"]))
def test_a_cut_batch_gives_what_dgl_gives_on_those_graphs(
    variant, readout, seed, is_sparse, weight
):
    graph = directed_collection(seed, is_sparse)
    chosen = {**variant, "readout": readout, "dropout": 0.0, "edge_weight": weight, "layers": 2}
    network = build_network(graph, with_settings(preset(variant["kind"], graph), chosen).model)
    assert isinstance(network.inputs.fixed, SparseMatrix) == is_sparse
    network.adjacency.constant = network.inputs.fixed
    batches, model = MemberBatches(network), network.model.train()
    members = np.random.default_rng(seed).permutation(8)[:5]
    with small_products():
        fast = model(*cut_batch(network, batches, members))
    plain = model(batches.graph(members), network.inputs.dense(batches.members.nodes_of(members)))
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)
    gradients = [
        torch.autograd.grad(output.sin().sum(), list(model.parameters()), materialize_grads=True)
        for output in (fast, plain)
    ]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
