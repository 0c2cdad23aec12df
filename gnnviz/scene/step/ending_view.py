"""The stages after the last layer, as a table, as arithmetic and on the graph."""

from dataclasses import dataclass, replace

import numpy as np

from gnnviz.core.arrays import Indices
from gnnviz.core.graph.column import MISSING
from gnnviz.core.wording import counted, number_text
from gnnviz.scene.colourings import COLOURERS
from gnnviz.scene.colourings.base import Colourer, Colouring
from gnnviz.scene.graph_scene import GraphScene
from gnnviz.scene.graph_view import class_legend
from gnnviz.scene.step.arithmetic import Line
from gnnviz.scene.step.ending import Ending
from gnnviz.scene.step.sheet import Numbers, Remarks, Sheet, Tone, peak
from gnnviz.scene.step.stages import ClosingView
from gnnviz.scene.step.timeline import Phase, Stage
from gnnviz.scene.step.values import Look
from gnnviz.scene.theme import rgba

_MOST_SHARES, _MOST_NOTES = 8, 12
_LARGEST_EXPONENT = 12
_TONES: dict[bool | None, Tone] = {True: "good", False: "error", None: "text"}
_MARKS = {True: "✓ ", False: "✗ ", None: ""}


@dataclass(frozen=True, eq=False)
class EndingView(ClosingView):
    ending: Ending

    @property
    def is_of_graph(self) -> bool:
        return self.ending.is_of_graph

    def sheet(self, node: int | None) -> Sheet:
        ending, rows = self.ending, np.arange(len(self.ending.nodes))
        caption = self.closing.remark
        if self.stage == Stage.LOSS:
            # The rows that training learns from come first.
            rows = np.concatenate([ending.training_rows, np.delete(rows, ending.training_rows)])
            caption = f"{self._total_text()} {caption}".strip()
        return Sheet(rows, ending.nodes[rows], self._name, self._blocks(), caption)

    def lines(self, node: int | None) -> list[Line]:
        if (row := self.ending.row_of(node)) is None:
            return []
        ending, phase = self.ending, Phase.UPDATE
        sections = {
            Stage.LAYER: [
                Line("Output", phase, "heading", detail=f"({len(ending.column_names)})"),
                names_line(ending, phase),
                Line("zᵢ", phase, values=ending.output[row]),
            ],
            Stage.READING: self._reading_lines(row),
            Stage.ANSWER: [Line(ending.task.describe(ending.output[row]), phase, "text")],
            Stage.LOSS: self._loss_lines(row),
        }
        lines = sections[Stage.LAYER]
        for stage, closing in ending.stages.items():
            section = [
                Line(closing.title, phase, "heading", detail=closing.detail),
                *sections[stage],
            ]
            lines += [replace(line, stage=stage) for line in section]
        return lines

    def drawn_on(self, scene: GraphScene, look: Look) -> GraphScene:
        ending, count = self.ending, len(scene.positions)
        if ending.is_of_graph:
            return replace(scene, caption=f"Predicted {ending.task.describe(ending.output[0])}")
        if self.stage == Stage.READING and ending.task.outputs_compete:
            scene = self._mixed(scene)
        else:
            kind = COLOURERS.get(ending.task.spec.kind, Colourer)
            choices = kind.choices(ending.task)
            by_loss = self.stage == Stage.LOSS and "loss" in choices
            choice = "loss" if by_loss else next(iter(choices), "")
            colouring = kind(ending.task, choice, scene.theme)(ending.frame)
            items = np.full(count, MISSING)
            items[ending.nodes] = ending.items
            scene = _for_nodes(colouring, items, scene).on(scene)
        return replace(scene, notes=self._notes()) if count <= _MOST_NOTES else scene

    def _name(self, row: int) -> str:
        return (
            "graph" if self.ending.is_of_graph else self.node_name(int(self.ending.nodes[row]), row)
        )

    def _blocks(self) -> tuple[Numbers | Remarks, ...]:
        ending, classes = self.ending, self.ending.task.outputs_compete
        label = Remarks("Label", lambda row: (ending.label_text(row) or "none", "muted"))
        if self.stage == Stage.ANSWER:
            return Remarks("Predicted", self._answer), label
        if self.stage == Stage.LOSS:
            losses = ending.losses
            part = Remarks("Part", lambda row: (ending.part_text(row), "muted"))
            return part, Numbers("ℓ", lambda row: losses[[row]], peak(losses), look="bar")
        names, scores = ending.column_names, ending.output
        return (
            Numbers("Scores z", scores.__getitem__, peak(scores), names, "cells", classes),
            Numbers("→ p", ending.reading, 1.0, names, "shares" if classes else "cells", classes),
        )

    def _answer(self, row: int) -> tuple[str, Tone]:
        is_right = self.ending.is_right(row)
        said = self.ending.task.describe(self.ending.output[row])
        return _MARKS[is_right] + said, _TONES[is_right]

    def _total_text(self) -> str:
        ending, rows = self.ending, self.ending.training_rows
        if ending.is_of_graph or not len(rows):
            return ""
        mean = number_text(ending.losses[rows].mean(), 4)
        return f"The mean over {counted(len(rows), 'training node')} is {mean}."

    def _reading_lines(self, row: int) -> list[Line]:
        ending, phase, lines = self.ending, Phase.UPDATE, []
        scores, shares = ending.output[row].astype(float), ending.reading(row)
        if classes := ending.task.outputs_compete:
            if np.abs(scores).max() > _LARGEST_EXPONENT:
                scores = scores - scores.max()
                lines.append(Line("− max", phase, values=scores))
            raised = np.exp(scores)
            lines.append(Line("exp", phase, values=raised))
            lines.append(Line("÷ sum", phase, values=shares, detail=number_text(raised.sum())))
        for column in np.sort(np.argsort(-shares)[:_MOST_SHARES]).tolist():
            name, code = ending.column_names[column], column if classes else None
            lines.append(Line(name, phase, "share", shares[[column]], class_code=code))
        return lines

    def _loss_lines(self, row: int) -> list[Line]:
        ending, phase = self.ending, Phase.UPDATE
        if not (label := ending.label_text(row)):
            return [Line("Without a label there is none.", phase, "note")]
        loss, part = float(ending.losses[row]), ending.part_text(row)
        working = f"−log {number_text(np.exp(-loss))}" if ending.task.outputs_compete else "ℓ"
        lines = [
            Line(f"Label: {label}", phase, "note"),
            Line(f"{working} = {number_text(loss)}", phase, "text"),
        ]
        if row not in ending.training_rows:
            noun = f"{part} {ending.task.items.noun}" if part else ending.task.items.noun
            lines.append(Line(f"Training does not learn from this {noun}.", phase, "note"))
        return lines

    def _mixed(self, scene: GraphScene) -> GraphScene:
        """Each node in its likeliest class's colour, paler as the model is less sure."""
        ending, theme = self.ending, scene.theme
        shares = np.nan_to_num(ending.reading(np.arange(len(ending.nodes))))
        classes, chance = np.full(len(scene.positions), MISSING), 1 / shares.shape[1]
        classes[ending.nodes] = shares.argmax(axis=1)
        sureness = np.zeros((len(classes), 1))
        sureness[ending.nodes, 0] = ((shares.max(axis=1) - chance) / (1 - chance)).clip(0, 1)
        fills = theme.class_colours(classes) * sureness + rgba(theme.unlabelled) * (1 - sureness)
        legend = class_legend(
            "Likeliest class, greyer where unsure", classes, ending.task.targets.names, theme
        )
        return replace(scene, fills=fills.round().astype(np.uint8), legends=(legend,))

    def _notes(self) -> dict[int, str]:
        ending, rows = self.ending, list(enumerate(self.ending.nodes.tolist()))
        if self.stage != Stage.LOSS:
            return {node: ending.task.describe(ending.output[row]) for row, node in rows}
        return {
            node: number_text(ending.losses[row]) for row, node in rows if ending.label_text(row)
        }


def names_line(ending: Ending, phase: Phase) -> Line:
    """Says what the output's columns stand for."""
    code = 0 if ending.task.outputs_compete else None
    return Line("", phase, "names", names=ending.column_names, class_code=code)


def _for_nodes(colouring: Colouring, items: Indices, scene: GraphScene) -> Colouring:
    """The task's items may be other than the nodes, after an edit or in a sampled batch."""
    if np.array_equal(items, np.arange(len(colouring.fills))):
        return colouring
    taken = {
        name: part[items] for name, part in vars(colouring).items() if isinstance(part, np.ndarray)
    }
    for part in taken.values():
        part[items == MISSING] = 0
    taken["fills"][items == MISSING] = rgba(scene.theme.unlabelled)
    legends = tuple(
        replace(legend, entries=tuple(replace(entry, members=None) for entry in legend.entries))
        for legend in colouring.legends
    )
    return replace(colouring, legends=legends, **taken)
