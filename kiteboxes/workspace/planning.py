"""Planning boxes: turning a diagram into states, and tracing errors back to their boxes."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from kiteboxes.boxes.declare import Context
from kiteboxes.boxes.declare.catalogue import box_type, catalogue
from kiteboxes.boxes.declare.context import NotReady
from kiteboxes.engine import Engine, Job, OperationFailed
from kiteboxes.errors import BoxError, Cancelled, KiteboxesError, describe, no_such
from kiteboxes.metagraph import ancestry
from kiteboxes.state import State
from kiteboxes.workspace.diagram import Box, Boxes, Diagram, Wire, upstream


@dataclass(eq=False)
class Plan:
    """One box, planned: its output states, or else an error, which may be an upstream box's."""

    recipe: object
    context: Context
    inputs: Mapping[str, State]
    outputs: Mapping[str, State]
    error: BoxError | None = None
    failure: Exception | None = None
    """What the box itself raised."""

    @property
    def retry(self) -> bool:
        """Whether the error may have been a passing one, worth planning again on request."""
        return isinstance(self.failure, OperationFailed | OSError)


class Planner:
    """Keeps each box's latest plan, and makes a new one only if something it rests on changed."""

    def __init__(self, diagram: Diagram, engine: Engine) -> None:
        self._diagram = diagram
        self._engine = engine
        self._latest: dict[str, Plan] = {}

    def plans(self, boxes: Boxes, box_ids: Iterable[str], job: Job | None) -> dict[str, Plan]:
        """The plans of these boxes and those upstream.

        Without a job this returns at once: an import that is not parsed yet is left out, and so
        is everything downstream of it.
        """
        planned: dict[str, Plan] = {}
        unready: set[str] = set()
        for box_id in upstream(boxes, box_ids):
            try:
                if any(wire.box in unready for wire in boxes[box_id].inputs.values()):
                    raise NotReady
                planned[box_id] = self._latest[box_id] = self._plan(boxes[box_id], planned, job)
            except NotReady:
                unready.add(box_id)
        for box_id in set(self._latest) - self._diagram.boxes.keys():
            self._latest.pop(box_id, None)
        return planned

    def plan(self, box_id: str, job: Job | None = None) -> Plan:
        """The box's plan. Raises its error, if it has one."""
        box = self._diagram[box_id]
        plan = self.plans(self._diagram.boxes, [box.id], job or Job())[box_id]
        if plan.error:
            raise BoxError(plan.error.box_id, plan.error.cause) from plan.error.__cause__
        return plan

    @contextlib.contextmanager
    def tracing(self, box_id: str) -> Iterator[None]:
        """Reports a failed operation as an error of the first box that asked for it."""
        try:
            yield
        except OperationFailed as failure:
            for candidate in upstream(self._diagram.boxes, [box_id]):
                plan = self._latest.get(candidate)
                made = (
                    [e for state in plan.outputs.values() for e in state.entities()] if plan else []
                )
                if failure.operation.id in ancestry(made):
                    box_id = candidate
                    break
            raise BoxError(box_id, str(failure)) from _unexpected(failure)

    def _plan(self, box: Box, planned: Mapping[str, Plan], job: Job | None) -> Plan:
        trusted = box.id not in self._diagram.untrusted
        sources = {plug: (planned.get(wire.box), wire.plug) for plug, wire in box.inputs.items()}
        # repr tells 1 from 1.0 and True, and sees the order of mappings.
        recipe = catalogue().get(box.kind), repr(box.parameters), sources, trusted
        old = self._latest.get(box.id)
        if old and old.recipe == recipe and not (old.retry and job) and not old.context.outdated:
            return old
        context = Context(self._engine, job or Job(), trusted, self._diagram.objects, bool(job))
        plan = Plan(recipe, context, {}, {})
        try:
            plan.inputs = {plug: _output(planned, wire) for plug, wire in box.inputs.items()}
            plan.outputs = box_type(box.kind).apply(plan.inputs, box.parameters, plan.context)
        except Cancelled:
            raise
        except BoxError as error:
            plan.error = error
        except Exception as error:
            plan.error = BoxError(box.id, describe(error))
            plan.error.__cause__ = _unexpected(error)
            plan.failure = error
        return plan


def _output(planned: Mapping[str, Plan], wire: Wire) -> State:
    if wire.box not in planned:
        raise KiteboxesError(f"It is wired to {wire.box}, which is missing or depends on it.")
    plan = planned[wire.box]
    if plan.error:
        raise BoxError(plan.error.box_id, plan.error.cause) from plan.error.__cause__
    if wire.plug not in plan.outputs:
        raise no_such(f"output of {wire.box} named", wire.plug, plan.outputs)
    return plan.outputs[wire.plug]


def _unexpected(error: BaseException | None) -> BaseException | None:
    """The traceback worth showing: that of a cause which is not one of our own messages."""
    while isinstance(error, KiteboxesError):
        error = error.__cause__
    return error
