"""Planning boxes: turning a diagram into states, and tracing errors back to their boxes."""

import contextlib
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from kiteboxes.boxes.declare import Context, templates
from kiteboxes.boxes.declare.box_type import BoxType
from kiteboxes.boxes.declare.context import NotReady, Scope, Untrusted
from kiteboxes.boxes.declare.custom_boxes import Run
from kiteboxes.boxes.declare.notebook_object import not_a_call
from kiteboxes.engine import Engine, Job, OperationFailed
from kiteboxes.errors import BoxError, Cancelled, KiteboxesError, describe, no_such
from kiteboxes.io.remote.versions import cancellable, without_rereading
from kiteboxes.metagraph import ancestry
from kiteboxes.state import State
from kiteboxes.workspace import parameters, wizard_steps
from kiteboxes.workspace.boxes import CUSTOM, Box, Boxes, Wire, upstream
from kiteboxes.workspace.custom import CustomBoxType, box_type, find_type, trusted_contents
from kiteboxes.workspace.diagram import Diagram, Snapshot

MOST_NESTING = 20
MOST_INNER_BOXES = 10_000


@dataclass(eq=False)
class Plan:
    """The result of planning one box: its output states, or an error here or upstream."""

    recipe: object
    context: "_BoxContext"
    inputs: Mapping[str, State]
    outputs: Mapping[str, State]
    values: Mapping[str, Any] = field(default_factory=dict)
    """The box's parameters, with the values of workspace parameters filled in."""
    error: BoxError | None = None
    failure: Exception | None = None
    """What the box itself raised."""
    stale: bool = False
    """Whether a file or URL that the box reads has been seen to change."""

    @property
    def retry(self) -> bool:
        """Whether the error may have been a passing one, worth planning again on request."""
        error: BaseException | None = self.failure
        while error and not isinstance(error, OperationFailed | OSError):
            error = error.__cause__  # A custom box's failure is caused by that of a box inside.
        return error is not None

    def raise_error(self) -> None:
        if self.error:
            raise BoxError(self.error.box_id, self.error.cause) from self.error.__cause__


class Planner:
    """Keeps each box's latest plan, and makes a new one only if something it rests on changed."""

    def __init__(self, diagram: Diagram, engine: Engine, scope: Scope | None = None) -> None:
        self.scope = scope or Scope()
        self.diagram = diagram
        self.engine = engine
        self._latest: dict[str, Plan] = {}

    def plans(
        self,
        boxes: Boxes,
        box_ids: Iterable[str],
        job: Job | None,
        until: float = math.inf,
        *,
        edited: Snapshot | None = None,
    ) -> dict[str, Plan]:
        """The plans of these boxes and those upstream.

        Without a job this never waits. A box that would have to read a file or URL is then left
        out, with everything downstream of it. So are the boxes that it has not reached by `until`,
        a time of `time.monotonic()`.

        If the boxes come from the rehearsal of an edit, `edited` says which are trusted. No file
        upstream is then downloaded again just to see whether it has changed.
        """
        box_ids = list(box_ids)
        planned: dict[str, Plan] = {}
        unready: set[str] = set()
        for box_id in upstream(boxes, box_ids):
            if time.monotonic() > until:
                break
            try:
                if any(wire.box in unready for wire in boxes[box_id].inputs.values()):
                    raise NotReady
                with (
                    without_rereading()
                    if edited and box_id not in box_ids
                    else contextlib.nullcontext()
                ):
                    trusted = box_id not in (edited or self.diagram).untrusted
                    planned[box_id] = self._plan_and_remember(box_id, boxes, planned, job, trusted)
            except NotReady:
                unready.add(box_id)
        for box_id in set(self._latest) - self.diagram.boxes.keys() - planned.keys():
            self._latest.pop(box_id, None)
        return planned

    def plan(self, box_id: str, job: Job | None = None) -> Plan:
        """The box's plan. Raises its error, if it has one."""
        box = self.diagram[box_id]
        plan = self.plans(self.diagram.boxes, [box.id], job or Job())[box_id]
        plan.raise_error()
        return plan

    def check(self, edited: Snapshot, box_id: str) -> None:
        """Raises the error that the box would have after a rehearsed edit."""
        plan = self.plans(edited.contents.boxes, [box_id], Job(), edited=edited)[box_id]
        if not isinstance(plan.failure, wizard_steps.NumberTaken):
            plan.raise_error()

    def catch_up(self, boxes: Boxes, box_id: str, job: Job) -> None:
        """Plans a box that `plans` left out because it has to wait for its own source."""
        planned = self.plans(boxes, [wire.box for wire in boxes[box_id].inputs.values()], None)
        if is_next(boxes, box_id, planned):
            with without_rereading():
                self._plan_and_remember(
                    box_id, boxes, planned, job, box_id not in self.diagram.untrusted
                )

    def latest(self, box_id: str) -> Plan:
        """The plan that the box got when it, or one downstream of it, was last planned."""
        return self._latest[box_id]

    @contextlib.contextmanager
    def tracing(self, box_id: str) -> Iterator[None]:
        """Reports a failed operation as an error of the first box that asked for it."""
        try:
            yield
        except OperationFailed as failure:
            operation, run = failure.operation.id, ""
            for candidate in upstream(self.diagram.boxes, [box_id]):
                if (plan := self._latest.get(candidate)) and _needs(plan.outputs, operation):
                    runs = (name for name, made in plan.context.runs if _needs(made, operation))
                    box_id, run = candidate, next(runs, "")
                    break
            raise BoxError(box_id, f"{run}{failure}") from _unexpected(failure)

    def _plan_and_remember(
        self, box_id: str, boxes: Boxes, planned: Mapping[str, Plan], job: Job | None, trusted: bool
    ) -> Plan:
        with cancellable(job.raise_if_cancelled) if job else contextlib.nullcontext():
            plan = self._plan(box_id, boxes, planned, job, trusted)
        if job:
            job.raise_if_cancelled()  # A late answer after Stop must not replace a newer plan.
        self._latest[box_id] = plan
        return plan

    def _plan(
        self, box_id: str, boxes: Boxes, planned: Mapping[str, Plan], job: Job | None, trusted: bool
    ) -> Plan:
        box, objects = boxes[box_id], self.diagram.objects
        context = _BoxContext(self.engine, job or Job(), trusted, objects, bool(job), self.scope)
        plan = Plan(None, context, {}, {})
        try:
            # A wizard step is checked before its input, which may fail until a visitor answers.
            remarks = wizard_steps.check(box, boxes) if box.kind == wizard_steps.KIND else []
            context.notes += remarks
            plan.inputs = {plug: _output(planned, wire) for plug, wire in box.inputs.items()}
            declared = box_type(box.kind)
            plan.values = self.filled(box, declared, boxes)
            if self.scope.outbox:
                plan.values = wizard_steps.exporting_to(declared, plan.values, self.scope.outbox)
            sources = {plug: (planned[wire.box], wire.plug) for plug, wire in box.inputs.items()}
            # repr tells 1 from 1.0 and True, and sees the order of mappings.
            plan.recipe = declared, repr(plan.values), sources, trusted, self.scope, remarks
            old = self._latest.get(box_id)
            is_same = old and old.recipe == plan.recipe and not old.stale
            # Looking at the sources again can be slow, so only a caller that may wait does so.
            if old and is_same and not (job and (old.retry or old.context.outdated)):
                return old
            plan.outputs = declared.apply(plan.inputs, plan.values, context)
        except Cancelled:
            raise
        except BoxError as error:
            plan.error = error
        except Exception as error:
            plan.error = BoxError(box_id, describe(error))
            plan.error.__cause__ = _unexpected(error)
            plan.failure = error
        return plan

    def filled(self, box: Box, declared: BoxType, boxes: Boxes) -> Mapping[str, Any]:
        """The box's parameters, with the values of workspace parameters filled in."""
        if not templates.has_template(box.parameters):
            return box.parameters
        wanted = set(templates.referred_names(box.parameters))
        values = {
            name: parameters.value_of(holder, self.scope.values) if name in wanted else None
            for name, holder in parameters.declared_in(boxes).items()
        }
        filled = {
            name: templates.fill(declared.parameter(name).kind, value, values)
            for name, value in box.parameters.items()
        }
        with not_a_call():
            return self.diagram.as_json(box.kind, filled)


def is_next(boxes: Boxes, box_id: str, planned: Mapping[str, Plan]) -> bool:
    """Whether all of the box's inputs have been planned."""
    return all(
        wire.box in planned or wire.box not in boxes for wire in boxes[box_id].inputs.values()
    )


def _needs(states: Mapping[str, State], operation_id: str) -> bool:
    return operation_id in ancestry(e for state in states.values() for e in state.entities())


@dataclass
class _BoxContext(Context):
    runs: list[tuple[str, Mapping[str, State]]] = field(default_factory=list)
    """For each run of a custom box, what begins its messages, and its outputs."""
    inside: Scope | None = None
    """What the custom box was given that was planned last."""
    _spent: list[int] = field(default_factory=list)

    def custom_box(self, path: str) -> BoxType:
        self.watch(lambda: find_type(CUSTOM + path))
        return box_type(CUSTOM + path)

    def plan_runs(self, custom: BoxType, runs: Sequence[Run]) -> list[dict[str, State]]:
        assert isinstance(custom, CustomBoxType)
        if len(runs) * len(custom.boxes) > MOST_INNER_BOXES:
            raise KiteboxesError(
                f"{len(runs):,} runs of {len(custom.boxes)} boxes are more than the limit of "
                f"{MOST_INNER_BOXES:,} boxes. Take at most {MOST_INNER_BOXES // len(custom.boxes)}."
            )
        return [self._plan_run(custom, run) for run in runs]

    def _plan_run(self, custom: CustomBoxType, run: Run) -> dict[str, State]:
        """Its own context keeps the run's reports apart, so that they can be labelled."""
        own = replace(self, notes=[], dropped={}, expected=set(), runs=[], inside=None)
        beginning = f"For {run.label}: "
        try:
            outputs = custom.apply(run.states, run.values, own)
        except Cancelled:
            raise
        except KiteboxesError as error:
            kind = Untrusted if isinstance(error, Untrusted) else KiteboxesError
            raise kind(f"{beginning}{error}") from error
        finally:
            self.inside = own.inside
        self.runs += [(beginning + name, made) for name, made in [*own.runs, ("", outputs)]]
        self.notes += [note for note in own.notes if note not in self.notes]
        reported = {table.rows for table in self.dropped.values()}
        for why, table in own.dropped.items():
            if table.rows not in reported:
                self.dropped[labelled := f"{why}, for {run.label}"] = table
                self.expected |= {labelled} if why in own.expected else set()
        return outputs

    def plan_inside(
        self, custom: CustomBoxType, states: Mapping[str, State], values: Mapping[str, Any]
    ) -> dict[str, State]:
        """Plans the boxes in a custom box. Its plan is outdated whenever one of theirs is."""
        self.inside = scope = self._scope_inside(custom, states, values)
        diagram = Diagram()
        diagram.boxes = boxes = custom.boxes
        if not (self.watch(lambda: custom.digest in trusted_contents) and self.trusted):
            diagram.untrusted = set(boxes)
        wanted = [box.id for box in custom.results.values()]
        planner = Planner(diagram, self.engine, scope)
        plans = planner.plans(boxes, wanted, self.job if self.may_wait else None)
        if not plans.keys() >= set(wanted):
            raise NotReady
        kinds = {boxes[box_id].kind for box_id in plans}
        self.watch(lambda: [*map(find_type, kinds), *(p.context.outdated for p in plans.values())])
        for box_id, plan in plans.items():
            if plan.error:
                failure = plans.get(plan.error.box_id, plan).failure
                error = Untrusted if isinstance(failure, Untrusted) else KiteboxesError
                raise error(f"In {custom.path.name}: {plan.error}") from failure
            self.notes += plan.context.notes
            self.runs += plan.context.runs
            self.dropped |= {f"{why} ({box_id})": t for why, t in plan.context.dropped.items()}
            self.expected |= {f"{why} ({box_id})" for why in plan.context.expected}
        return {name: plans[box.id].inputs["result"] for name, box in custom.results.items()}

    def _scope_inside(
        self, custom: CustomBoxType, states: Mapping[str, State], values: Mapping[str, Any]
    ) -> Scope:
        outer = self.scope
        if custom.id in outer.within:
            raise KiteboxesError(f"The custom box {custom.path.name} contains itself.")
        spent = outer.spent if outer.within else self._spent
        spent.append(len(custom.boxes))
        if len(outer.within) >= MOST_NESTING or sum(spent) > MOST_INNER_BOXES:
            raise KiteboxesError(
                f"Custom boxes can nest {MOST_NESTING} deep, with {MOST_INNER_BOXES:,} boxes."
            )
        within = (*outer.within, custom.id)
        return replace(outer, inputs=states, values=values, within=within, spent=spent)


def _output(planned: Mapping[str, Plan], wire: Wire) -> State:
    if wire.box not in planned:
        raise KiteboxesError(f"It is wired to {wire.box}, which is missing or depends on it.")
    plan = planned[wire.box]
    plan.raise_error()
    if wire.plug not in plan.outputs:
        raise no_such(f"output of {wire.box} named", wire.plug, plan.outputs)
    return plan.outputs[wire.plug]


def _unexpected(error: BaseException | None) -> BaseException | None:
    """The traceback worth showing: that of a cause which is not one of our own messages."""
    while isinstance(error, KiteboxesError):
        error = error.__cause__
    return error
