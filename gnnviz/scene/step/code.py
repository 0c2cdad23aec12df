"""A round as DGL code and as PyG code, each line tagged with its phase."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gnnviz.core.terms import ATTENTION, PREVIOUS, Term
from gnnviz.core.trace import Operation
from gnnviz.scene.step.notation import Python
from gnnviz.scene.step.timeline import Phase
from gnnviz.scene.step.view import PLAIN_REDUCERS, RoundView

_DGL_ENDS = {"j": 'edges.src["{}"]', "i": 'edges.dst["{}"]', "ij": 'edges.data["{}"]'}
_PYG_ENDS = {"j": "{}_j", "i": "{}_i"}


@dataclass(frozen=True)
class CodeLine:
    text: str
    phase: Phase | None = None


def dgl_code(view: RoundView) -> list[CodeLine]:
    round_ = view.round
    message_source, reduce_source, update_source = (
        round_.code if round_.library == "dgl" else ("", "", "")
    )
    built_in = None if message_source else _built_in_message(view)
    if not (built_in or message_source):
        expression = Python(_DGL_ENDS).write(view.messages.term, "ij")
        message_source = f'def message_func(edges):\n    return {{"m": {expression}}}'
    fused = round_.reducer in PLAIN_REDUCERS and not reduce_source
    reducer = f'fn.{round_.reducer}("m", "h")' if fused else "reduce_func"
    lines = [
        *_block(message_source, Phase.MESSAGE),
        *_block(reduce_source, Phase.REDUCE),
        *_block(update_source, Phase.UPDATE),
        *_preparation(view),
        CodeLine('g.srcdata["h"] = h', Phase.MESSAGE),
    ]
    if built_in and (factor := view.messages.coefficient):
        stored = Python().write(factor.term, "ij")
        stored += "  # from edge_softmax" * (factor.term == ATTENTION)
        lines.append(CodeLine(f'g.edata["w"] = {stored}', Phase.MESSAGE))
    lines += [
        CodeLine("g.update_all(", Phase.MAILBOX),
        CodeLine(f"    {built_in or 'message_func'},", Phase.MESSAGE),
        CodeLine(f"    {reducer}{',' if update_source else ')'}", Phase.REDUCE),
    ]
    if update_source:
        steps = _statements(PREVIOUS, round_.after, Phase.UPDATE, "#   ")
        heading = CodeLine("# In all, the update comes to:", Phase.UPDATE)
        return [*lines, CodeLine("    update_func)", Phase.UPDATE), heading, *steps]
    read = CodeLine('h = g.dstdata["h"]', Phase.UPDATE)
    return [*lines, read, *_statements(PREVIOUS, round_.after, Phase.UPDATE)]


def pyg_code(view: RoundView) -> list[CodeLine]:
    round_, term, python = view.round, view.messages.term, Python(_PYG_ENDS)
    arguments = list(dict.fromkeys(_leaves(term, python)))
    passed = dict.fromkeys(name.removesuffix("_j").removesuffix("_i") for name in arguments)
    message_source = round_.code[0] if round_.library == "pyg" else ""
    written = f"def message(self, {', '.join(arguments)}):\n    return {python.write(term, 'ij')}"
    aggregation = f'"{round_.reducer}"' if round_.reducer in PLAIN_REDUCERS else round_.reducer
    keywords = "".join(f", {name}={name}" for name in passed)
    keywords = ", x=h, **others" if message_source else keywords
    return [
        *_block(f"def __init__(self):\n    super().__init__(aggr={aggregation})", Phase.REDUCE),
        *_block(message_source or written, Phase.MESSAGE),
        CodeLine("def forward(self, x, edge_index):"),
        *_preparation(view, "    "),
        CodeLine(f"    h = self.propagate(edge_index{keywords})", Phase.MAILBOX),
        *_statements(PREVIOUS, round_.after, Phase.UPDATE, "    "),
        CodeLine("    return h", Phase.UPDATE),
    ]


def _built_in_message(view: RoundView) -> str | None:
    messages = view.messages
    places = [operand.at for operand in messages.operands]
    if places == ["sender"]:
        return 'fn.copy_u("h", "m")'
    if places == ["sender", "edge"] and messages.coefficient:
        return 'fn.u_mul_e("h", "w", "m")'
    return None


def _preparation(view: RoundView, indent: str = "") -> list[CodeLine]:
    messages = view.messages
    if messages.source is None:
        return [CodeLine(f"{indent}h = x", Phase.MESSAGE)]
    lines = _statements(messages.source.term, messages.before, Phase.MESSAGE, indent)
    return lines or [CodeLine(f"{indent}h = {Python().write(messages.source.term)}", Phase.MESSAGE)]


def _statements(
    start: Term, operations: Iterable[Operation], phase: Phase, indent: str = ""
) -> list[CodeLine]:
    lines = []
    for operation in operations:
        lines.append(CodeLine(f"{indent}h = {Python().write(operation.term.after(start))}", phase))
        start = PREVIOUS
    return lines


def _block(source: str, phase: Phase) -> list[CodeLine]:
    return (
        [*(CodeLine(line, phase) for line in source.splitlines()), CodeLine("")] if source else []
    )


def _leaves(term: Term, python: Python, at: str = "ij") -> Iterator[str]:
    """The tensors that a message reads."""
    if term.op in ("previous", "input", "degree", "symbol"):
        yield python.write(term, at)
    for argument in term.args:
        yield from _leaves(argument, python, {"sender": "j", "receiver": "i"}.get(term.op, at))
