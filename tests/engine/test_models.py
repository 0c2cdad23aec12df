"""The layers against PyG and hand arithmetic, and the fast route against the plain one."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnviz.core.errors import UserError
from gnnviz.core.graph import Graph
from gnnviz.core.graph.column import Column
from gnnviz.core.specs import ModelSpec, SplitSpec, TrainSpec
from gnnviz.engine import kernels
from gnnviz.engine.network import build_network
from gnnviz.engine.rng import dropout, seeded
from gnnviz.engine.sparse import SideBySide
from gnnviz.engine.training.loops.nodes import FullBatchLoop
from gnnviz.recording.adapters.dgl.runtime import dgl, dglnn
from gnnviz.tasks import task_for

VARIANTS = [
    {"kind": "graphconv"},
    {"kind": "graphconv", "normalise_last": False},
    {"kind": "gcn"},
    {"kind": "sage"},
    {"kind": "sage", "aggregator": "pool"},
    {"kind": "sage", "aggregator": "lstm"},
    {"kind": "gat", "heads": 2},
    {"kind": "gin", "batch_norm": True},
    {"kind": "mlp"},
]


def random_graph(seed, nodes=12, rows=25, *, directed=True, sparse=False):
    """With parallel edges, loops and an isolated last node."""
    rng = np.random.default_rng(seed)
    src, dst = rng.integers(max(nodes - 1, 1), size=(2, rows))
    x = rng.standard_normal((nodes, 300)) * (rng.random((nodes, 300)) < 0.02)
    x = x if sparse else rng.standard_normal((nodes, 5))
    return Graph.numbered(src, dst, nodes, directed=directed).with_data(
        ndata={"x": Column(x)}, edata={"w": Column(rng.random(rows) + 0.1)}, features=("x",)
    )


def network_on(graph, **settings):
    network = build_network(graph, ModelSpec(**{"hidden": 4, "scaling": "none", **settings}))
    with seeded(1), torch.no_grad():
        for name, parameter in network.model.named_parameters():
            if "bias" in name:
                parameter.normal_()
    return network


@pytest.mark.parametrize(
    "variant", VARIANTS, ids=lambda variant: "-".join(map(str, variant.values()))
)
@settings(max_examples=8)
@given(st.integers(0, 99), st.sampled_from([0, 3, 25]), st.booleans(), st.sampled_from([None, "w"]))
def test_fast_route_gives_the_plain_routes_outputs_and_gradients(
    variant, seed, rows, sparse, weight
):
    graph = random_graph(seed, rows=rows, sparse=sparse)
    network = network_on(graph, **variant, layers=3, residual=True, edge_weight=weight)
    network.adjacency.constant = network.inputs.fixed
    plain = network.model.layer_outputs(network.g, network.inputs.dense())
    fast = network.layer_outputs()
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)
    parameters = list(network.model.parameters())
    gradients = [
        torch.autograd.grad(outputs[-1].sin().sum(), parameters, materialize_grads=True)
        for outputs in (fast, plain)
    ]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("kind", ["graphconv", "gcn", "sage", "gat", "gin", "mlp"])
def test_sparse_beside_learnable_features_and_large_products_match_too(kind, monkeypatch):
    monkeypatch.setattr(kernels, "_FEWEST_PRODUCTS_FOR_ONEDNN", 1)
    graph = random_graph(0, sparse=True)
    network = network_on(graph, kind=kind, features=("x", "learnable"), activation="elu")
    assert isinstance(network.inputs.rows(), SideBySide)
    fast, plain = network.layer_outputs()[-1], network.model(network.g, network.inputs.dense())
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)
    parameters = list(network.parameters().values())
    gradients = [torch.autograd.grad(output.sin().sum(), parameters) for output in (fast, plain)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("has_avx512", [False, True])
@pytest.mark.parametrize("shape", [(1200, 20, 7), (1200, 7, 20), (3000, 300, 10), (3000, 40, 90)])
def test_tall_products_agree_with_torch(shape, has_avx512, monkeypatch):
    monkeypatch.setattr(kernels, "_HAS_AVX512", has_avx512)
    height, in_width, out_width = shape
    with seeded(0):
        rows, weights = torch.randn(height, in_width), torch.randn(2, in_width, out_width) / 10
        bias = torch.randn(out_width)
    given = [each.requires_grad_() for each in (rows, weights, bias)]
    ours = kernels.dense_linear(rows, weights[0].T, bias)
    ours = ours + kernels.segment_products(rows, weights, [100, height - 100])
    by_segment = torch.cat([rows[:100] @ weights[0], rows[100:] @ weights[1]])
    theirs = rows @ weights[0] + bias + by_segment
    results = [[each, *torch.autograd.grad(each.sin().sum(), given)] for each in (ours, theirs)]
    torch.testing.assert_close(*results, atol=2e-3, rtol=1e-4)


@pytest.mark.parametrize(
    "variant", [*VARIANTS[:-2], {"kind": "gin"}, {"kind": "gine"}, {"kind": "mlp"}], ids=str
)
def test_the_training_nodes_receptive_field_gives_the_whole_graphs_output(variant):
    graph = random_graph(1, nodes=60, rows=70)
    graph = graph.with_data(ndata={**graph.ndata, "y": Column(np.arange(60) % 2)}, label="y")
    model = ModelSpec(**variant, dropout=0.5, edge_weight="w", features=("x", "learnable"))
    spec = TrainSpec(model=model, split=SplitSpec(method="per-class", per_class=3))
    loop = FullBatchLoop(task_for(graph, spec), spec)
    assert loop._field is not None
    outputs = loop._training_output(), loop.network.layer_outputs()[-1][loop._train]
    torch.testing.assert_close(*outputs, atol=1e-5, rtol=1e-7)
    parameters = list(loop.network.model.parameters())
    gradients = [torch.autograd.grad(output.sin().sum(), parameters) for output in outputs]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_attention_survives_scores_that_would_overflow():
    graph = random_graph(0)
    graph = graph.with_data(ndata={"x": Column(graph.ndata["x"].values * 1e4)})
    network = network_on(graph, kind="gat", layers=1)
    plain = network.model(network.g, network.inputs.dense())
    torch.testing.assert_close(network.layer_outputs()[-1], plain, atol=0.1, rtol=1e-3)


def test_graphconv_matches_its_formula_and_is_finite_at_degree_zero():
    graph = random_graph(0)
    adjacency = np.zeros((12, 12))
    np.add.at(adjacency, (graph.dst, graph.src), 1)
    degrees = np.maximum(adjacency.sum(axis=1, keepdims=True), 1)
    for normalise_last in (True, False):
        network = network_on(graph, normalise_last=normalise_last)
        first, last = (layer.weight.detach().numpy() for layer in network.model.layers)
        hidden = np.maximum((adjacency + np.eye(12)) @ graph.ndata["x"].values @ first / degrees, 0)
        logits = (adjacency + np.eye(12)) @ hidden @ last / (degrees if normalise_last else 1)
        output = network.model(network.g, network.inputs.dense())
        np.testing.assert_allclose(output.detach(), logits, atol=1e-4)


def test_graphconv_starts_from_kaiming_weights():
    weight = network_on(random_graph(0, sparse=True), hidden=50).model.layers[0].weight
    assert weight.std().item() == pytest.approx((2 / 300) ** 0.5, rel=0.05)


def test_gcn_adds_no_second_self_loop(karate):
    assert build_network(karate, ModelSpec(kind="gcn")).g.num_edges() == 190
    g = build_network(Graph.numbered([0, 0], [0, 1]), ModelSpec(kind="gcn")).g
    assert list(zip(*(end.tolist() for end in g.edges()), strict=True)) == [
        (0, 0),
        (0, 1),
        (1, 0),
        (1, 1),
    ]


def test_sage_lstm_reads_each_mailbox_in_edge_order():
    graph = random_graph(3)
    network = network_on(graph, kind="sage", aggregator="lstm", activation="none")
    layer, x, edges = network.model.layers[0], network.inputs.dense(), graph.messages
    stock = dglnn.SAGEConv(5, 4, "lstm")
    stock.load_state_dict(layer.conv.state_dict())
    output = network.layer_outputs()[0]
    torch.testing.assert_close(output, stock(dgl.graph((edges.src, edges.dst), num_nodes=12), x))
    for node in range(12):
        mail = x[edges.src[edges.dst == node]]
        read = stock.lstm(mail)[0][-1] if len(mail) else torch.zeros(5)
        torch.testing.assert_close(output[node], stock.fc_self(x[node]) + stock.fc_neigh(read))


def pyg_twin(kind, conv, pyg):
    if kind == "gin":
        twin = pyg.GINConv(torch.nn.Identity())
        twin.nn = conv.apply_func
        return twin
    if kind == "gcn":
        twin, state = pyg.GCNConv(5, 4), {"lin.weight": conv.weight.T, "bias": conv.bias}
    elif kind == "gat":
        twin = pyg.GATConv(5, 4, heads=8)
        state = {"lin.weight": conv.fc.weight, "att_src": conv.attn_l, "att_dst": conv.attn_r}
        state["bias"] = conv.bias
    else:
        pools = hasattr(conv, "fc_pool")
        twin = pyg.SAGEConv(5, 4, aggr="max" if pools else "mean", project=pools)
        state = {"lin_l.weight": conv.fc_neigh.weight, "lin_l.bias": conv.fc_self.bias}
        state["lin_r.weight"] = conv.fc_self.weight
        if pools:
            state |= {"lin.weight": conv.fc_pool.weight, "lin.bias": conv.fc_pool.bias}
    twin.load_state_dict(state)
    return twin


@pytest.mark.parametrize(
    "variant",
    [
        {"kind": "gcn"},
        {"kind": "gcn", "edge_weight": "w"},
        {"kind": "sage"},
        {"kind": "sage", "aggregator": "pool"},
        {"kind": "gat"},
        {"kind": "gin"},
    ],
)
def test_layers_equal_pygs_given_the_same_weights(variant):
    pyg = pytest.importorskip("torch_geometric.nn")
    drawn = random_graph(3)
    src, dst = np.unique(np.sort([drawn.src, drawn.dst], axis=0), axis=1)
    weights = drawn.edata["w"].values[: len(src)]
    graph = replace(drawn, src=src, dst=dst, directed=False, edata={"w": Column(weights)})
    network = network_on(graph, **variant, activation="none")
    layer, x, edges = network.model.layers[0], network.inputs.dense(), graph.messages
    arguments = [x, torch.tensor(np.stack([edges.src, edges.dst]))]
    if "edge_weight" in variant:
        arguments.append(torch.tensor(weights[edges.rows]).float())
    expected = pyg_twin(variant["kind"], layer.conv, pyg)(*arguments)
    torch.testing.assert_close(layer(network.g, x), expected, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize(
    ("weights", "words"), [([1, -1.0], "negative"), ([1, np.inf], "infinite"), (None, "numbers")]
)
def test_unusable_edge_weights_are_refused(weights, words):
    column = Column.from_text("ab") if weights is None else Column(np.array(weights))
    graph = Graph.numbered([0, 1], [1, 2]).with_data(edata={"w": column})
    with pytest.raises(UserError, match=words):
        network_on(graph, kind="gcn", edge_weight="w").embeddings()


@pytest.mark.parametrize("share", [0.3, 0.5])
def test_dropout_zeroes_its_share_keeps_the_mean_and_follows_the_seed(share):
    ones = torch.ones(300, 333)
    with seeded(0):
        first, second = dropout(ones, share), dropout(ones, share)
    with seeded(0):
        assert torch.equal(dropout(ones, share), first)
    assert not torch.equal(first, second)
    assert (first == 0).float().mean().item() == pytest.approx(share, abs=0.01)
    assert first.mean().item() == pytest.approx(1, abs=0.01)


def test_dropouts_gradient_passes_where_the_values_did():
    values = torch.ones(333, 300).T.requires_grad_()
    kept = dropout(values, 0.5)
    assert torch.equal(torch.autograd.grad(kept.sum(), values)[0], kept)


def test_building_leaves_the_callers_random_state_alone(karate):
    before = torch.get_rng_state()
    build_network(karate, ModelSpec(), seed=5)
    assert torch.equal(torch.get_rng_state(), before)
