"""Follows which of a model's weights reach the loss, and which of them learn."""

from collections.abc import Iterator

from torch import Tensor, nn

from gnnviz.core.run.facts import Accumulation, NoGradient, Place, UntrainedWeights
from gnnviz.recording.layers import is_convolution
from gnnviz.recording.monitor.autograd import Record
from gnnviz.recording.monitor.optimisers import OptimiserLog, Optimisers
from gnnviz.recording.monitor.parts import ModelParts, size_of
from gnnviz.recording.monitor.process import ProcessMonitor
from gnnviz.recording.monitor.replay import Pass, modes_of
from gnnviz.recording.monitor.weight_facts import grouped, no_gradient_facts, untrained_facts

_FEWEST_STEPS = 2
_NUMBERS_KEPT = 256


class Learning:
    def __init__(self, parts: ModelParts) -> None:
        self._parts = parts
        self.modes = modes_of(parts.root)
        """As they were at the first step."""
        self._is_training = {module: module.training for module in parts.name_of}
        self._reached: dict[int, Tensor] = {}
        self._first_values = {
            id(weight): _some_values(weight)
            for module in parts.name_of
            for weight in module.parameters(recurse=False)
            if not nn.parameter.is_lazy(weight)
        }
        self._strangers: list[list[Tensor]] = []
        """For the first steps, the parameters that belong to no known module."""
        self._steps = 0
        self._own_logs: dict[OptimiserLog, None] = {}
        """Of the optimisers that hold these weights. The script may let go of those before us."""
        self._has_any_stepped = False
        self._no_gradient: tuple[set[int], list[NoGradient]] = set(), []
        """Finding the reason takes a pass, so it is kept while the weights are the same."""

    def saw(self, record: Record, optimisers: Optimisers) -> None:
        self._steps += 1
        owners = self._parts.owner_of
        for leaf in (leaf for leaf in record.leaves if id(leaf) in owners):
            self._reached[id(leaf)] = leaf
            if id(leaf) not in self._first_values:
                self._first_values[id(leaf)] = _some_values(leaf)
        if len(self._strangers) < _FEWEST_STEPS:
            parameters = (leaf for leaf in record.leaves if isinstance(leaf, nn.Parameter))
            self._strangers.append([leaf for leaf in parameters if id(leaf) not in owners])
        for log in optimisers:
            self._has_any_stepped |= log.steps > 0
            if not self._reached.keys().isdisjoint(map(id, log.weights)):
                self._own_logs[log] = None

    @property
    def optimiser_place(self) -> Place | None:
        return next((log.made_at or log.steps_at for log in self._own_logs), None)

    def facts(
        self, process: ProcessMonitor, forward: Pass | None, *, is_final: bool
    ) -> Iterator[UntrainedWeights | NoGradient | Accumulation]:
        if self._steps < _FEWEST_STEPS:
            return
        own = [log for log in self._own_logs if log.steps]
        yield from self._untrained(process, is_final=is_final)
        yield from self._made_anew(process)
        for log in own:
            if log.steps == log.empty_steps >= _FEWEST_STEPS and not self._any_moved(log.weights):
                yield NoGradient(reason="cleared", count=size_of(log.weights), place=log.steps_at)
                return
        for log in (log for log in own if log.accumulated):
            weights = list(log.accumulated.values())
            yield Accumulation(
                layers=tuple(group.name for group in grouped(self._parts, weights)),
                count=size_of(weights),
                total=size_of(each for each in log.weights if each.grad is not None),
                place=log.steps_at,
            )
        unreached = [
            weight
            for log in own
            for weight in log.without_gradient
            if weight.requires_grad and id(weight) not in self._reached and self._is_still(weight)
        ]
        if (keys := set(map(id, unreached))) != self._no_gradient[0]:
            # The model's own parts are seen to run, or not, in a pass of ours.
            root = self._parts.root
            called = [module for module in process.called if root not in module.modules()]
            found = list(no_gradient_facts(self._parts, unreached, forward, called))
            self._no_gradient = keys, found
        yield from self._no_gradient[1]

    def _untrained(self, process: ProcessMonitor, *, is_final: bool) -> Iterator[UntrainedWeights]:
        optimisers = process.optimisers
        is_any_trained = any(map(optimisers.has_stepped, self._reached.values()))
        idle = [
            weight
            for weight in self._reached.values()
            if not optimisers.has_stepped(weight)
            and weight.requires_grad
            and self._is_still(weight)
            # A part in evaluation mode is there to be explained, attacked or built upon.
            and self._is_training.get(self._parts.owner_of[id(weight)][0], True)  # type: ignore[arg-type]
        ]
        held = {id(weight) for log in self._own_logs for weight in log.weights}
        waiting = [weight for weight in idle if id(weight) in held]
        if is_final:
            yield from untrained_facts(self._parts, waiting, "no-step")
        if is_any_trained or waiting:
            reason = "left-out"
        else:
            reason = "other" if self._has_any_stepped else "no-step"
        unheld = [weight for weight in idle if id(weight) not in held]
        frozen = [each for each in unheld if reason == "left-out" and self._is_passed_over(each)]
        yield from untrained_facts(self._parts, frozen, "frozen")
        forgotten = [each for each in unheld if all(each is not other for other in frozen)]
        yield from untrained_facts(self._parts, forgotten, reason)

    def _is_passed_over(self, weight: Tensor) -> bool:
        """Whether the script chose other parts for its optimisers, as in fine-tuning."""
        parts = self._parts
        if (owner := parts.owner_of[id(weight)][0]) is None:
            return False
        chain = list(parts.ancestors(owner))
        if any(id(module) in log.whole_models for log in self._own_logs for module in chain):
            return False  # It was made after the optimiser.
        held = {id(each) for log in self._own_logs for each in log.weights}
        if not held <= parts.owner_of.keys():
            return False  # It has taken the place of a layer that the optimiser still holds.
        # A root of ours only gathers modules that the script keeps side by side.
        top = [module for module in chain if type(module) is not nn.Module][-1:]
        is_divided = any(id(each) in held for module in top for each in module.parameters())
        is_encoder = any(is_convolution(part) for module in top for part in module.modules())
        trains_messages = any(
            is_convolution(module) and not held.isdisjoint(map(id, module.parameters()))
            for module in parts.name_of
        )
        return is_divided or (is_encoder and not trains_messages)

    def _made_anew(self, process: ProcessMonitor) -> Iterator[UntrainedWeights]:
        first, second = self._strangers
        fresh = [each for each in second if all(each is not earlier for earlier in first)]
        are_all_new = len(fresh) == len(first) > 0
        if are_all_new and not any(map(process.optimisers.has_stepped, fresh)):
            parts = self._parts
            yield UntrainedWeights(
                reason="made-anew",
                layers=("A layer made inside the forward pass",),
                count=size_of(fresh),
                place=parts.source.construction_in_forward() or parts.place(parts.root),
            )

    def _is_still(self, weight: Tensor) -> bool:
        """A script may update weights by hand, or as a moving average of others."""
        first = self._first_values.get(id(weight))
        return first is not None and bool((_some_values(weight) == first).all())

    def _any_moved(self, weights: list[Tensor]) -> bool:
        return any(id(each) in self._first_values and not self._is_still(each) for each in weights)


def _some_values(weight: Tensor) -> Tensor:
    flat = weight.detach().reshape(-1)
    return flat[:: max(len(flat) // _NUMBERS_KEPT, 1)].to("cpu", copy=True)
