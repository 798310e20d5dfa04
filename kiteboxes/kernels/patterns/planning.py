"""Choosing the order of a search from the real numbers of candidates, and building its indexes.

It is greedy: the next step is the one that should multiply the partial matches least.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kiteboxes.kernels.patterns import program as p
from kiteboxes.kernels.patterns.candidates import Candidates
from kiteboxes.kernels.patterns.constraints import EARLIER, LATER, Constraint, Term
from kiteboxes.kernels.patterns.indexes import BY_NEIGHBOR, Index, Key, Picks, build_indexes
from kiteboxes.kernels.patterns.pattern import SEED, Edge, Path, inner
from kiteboxes.runtime.compiled import Array, read_only

ZERO = "\0zero"
"""A register that stays 0. A list of candidates is an index with that one row."""
KEPT_BY_COMPARISON = 0.3


@dataclass
class Step:
    kind: int
    origin: str
    target: str
    edge: Edge[str] | Path[str] | None = None
    closes: bool = False
    index: Index | None = None
    lookup: Index | None = None
    intersects: bool = False
    center: str | None = None
    """Where its breadth-first search starts, if it has one."""
    constraints: list[Constraint] = field(default_factory=list)
    """Those whose last variable it binds."""

    @property
    def binds(self) -> set[str]:
        if self.edge is None or self.kind == p.REACH:
            return {self.target}
        return {self.target, self.edge.name, inner(self.edge.name)}

    def leads_to_cycle(self, following: "Step") -> bool:
        """Whether the next step joins its target to an earlier vertex."""
        joins = following.closes and following.origin == self.target != following.target
        return joins and self.kind == following.kind == p.EDGE


class Plan:
    def __init__(self, candidates: Candidates, recorded: list[str]) -> None:
        """The lists of the `recorded` paths are wanted."""
        self._candidates, self.problem, self.recorded = candidates, candidates.problem, recorded
        self._counts = {
            vertex.name: candidates.count(vertex.name) for vertex in self.problem.vertices
        }
        self._constraints = candidates.constraints.with_implied
        self.steps: list[Step] = []
        self._bound: dict[str, int] = {}
        """The step that binds each variable."""
        self._choose_steps()
        for step, following in zip(self.steps, [*self.steps[1:], None], strict=True):
            self._choose_indexes(step, following)
        names = [ZERO, SEED, *self._counts]
        for edge in self.problem.edges:
            names += [edge.name, inner(edge.name), _previous(edge.name), _first(edge.name)]
        self.registers = {name: i for i, name in enumerate(names)}
        self.balls = list(dict.fromkeys(s.edge.name for s in self.steps if s.edge and s.center))
        self.program = self._assemble()

    @property
    def starts(self) -> int:
        """How many candidates the first step has. They are in the first slots."""
        return len(self.steps[0].index.source) if self.steps[0].index else 0

    def step_of(self, variable: str) -> int:
        return self._bound[variable]

    def _choose_steps(self) -> None:
        if self.problem.seeds is not None:
            self._add(self._pick(SEED))
            for variable, seeds, vertices in self._given_vertices():
                if variable not in self._bound:
                    picks = Picks(seeds, vertices, self.problem.seeds)
                    self._add(Step(p.PICK, SEED, variable, index=Index(picks)))
        waiting = list(self.problem.edges)
        while waiting or self._counts.keys() - self._bound:
            options = [option for edge in waiting if (option := self._follow(edge))]
            options += [
                (n, Step(p.PICK, ZERO, v)) for v, n in self._counts.items() if v not in self._bound
            ]
            _, step = min(options, key=lambda option: option[0])
            self._add(step if step.edge else self._pick(step.target))
            if step.edge and step.kind != p.REACH:
                waiting.remove(step.edge)

    def _given_vertices(self) -> Iterator[tuple[str, Array, Array]]:
        """The variables that seeds bind, each with pairs of a seed and its vertex."""
        for vertex in self.problem.vertices:
            if vertex.bound:
                yield vertex.name, *self._candidates.bound(vertex.bound)
        for edge in self.problem.edges:
            if isinstance(edge, Edge) and edge.bound:
                seeds, edges = self._candidates.bound(edge.bound)
                src, dst = self.problem.graph.src[edges], self.problem.graph.dst[edges]
                flips = (src != dst) & (not edge.directed)
                yield edge.src, np.r_[seeds, seeds[flips]], np.r_[src, dst[flips]]

    def _pick(self, variable: str) -> Step:
        mask, size = self._candidates.masks[variable], self.problem.size_of(variable)
        listed = np.arange(size) if mask is None else np.flatnonzero(mask)
        picks = Picks(np.zeros(len(listed), np.uint32), listed, 1)
        return Step(p.PICK, ZERO, variable, index=Index(picks))

    def _follow(self, edge: Edge[str] | Path[str]) -> tuple[float, Step] | None:
        """A step along the edge and how much it multiplies the matches, if it is possible yet."""
        ends = sorted((v for v in (edge.src, edge.dst) if v in self._bound), key=self.step_of)
        if not ends:
            return None
        closes, origin = len(ends) == 2, ends[-1]
        target = edge.dst if origin == edge.src else edge.src
        degree = len(self._candidates.arcs[edge.name]) / max(1, self._counts[origin])
        if isinstance(edge, Edge):
            step = Step(p.EDGE, origin, target, edge, closes)
            degree *= KEPT_BY_COMPARISON ** len(self._decided_by(step))
            kept = self._counts[target] / max(1, self.problem.graph.vertex_count)
            return -1 if closes else min(degree * kept**0.5, self._counts[target]), step
        if edge.avoids and edge.avoids not in self._bound:
            return None
        own = {edge.name, inner(edge.name)}
        if any(
            c.variables & own and c.variables - own - set(self._bound) for c in self._constraints
        ):
            return None  # Its edges are compared as they are added.
        kind = p.REACH if edge.shortest and not closes else p.PATH
        return 1 if closes else max(degree, 2) ** 2, Step(kind, origin, target, edge, closes)

    def _decided_by(self, step: Step) -> list[Constraint]:
        before = set(self._bound)
        return [
            c for c in self._constraints if before < before | c.variables <= before | step.binds
        ]

    def _add(self, step: Step) -> None:
        step.constraints = self._decided_by(step)
        if isinstance(path := step.edge, Path) and path.time:
            roles = zip(
                self._candidates.constraints.in_time[path.name], (_previous, _first), strict=True
            )
            for constraints, role in roles:
                pair = (role(path.name), path.name)[:: 1 if step.origin == path.src else -1]
                names = dict(zip((EARLIER, LATER), pair, strict=True))
                step.constraints += [constraint.renamed(names) for constraint in constraints]
        for variable in step.binds:
            self._bound.setdefault(variable, len(self.steps))
        self.steps.append(step)

    def _choose_indexes(self, step: Step, following: Step | None) -> None:
        if not (edge := step.edge):
            return
        arcs, forward = self._candidates.arcs[edge.name], step.origin == edge.src
        if step.kind == p.REACH:
            step.lookup, step.center = Index.of(arcs, forward, BY_NEIGHBOR), step.origin
            return
        if step.closes:
            step.lookup = Index.of(arcs, not forward, BY_NEIGHBOR)
            step.center = step.target if step.kind == p.PATH else None
        if not step.closes or (isinstance(edge, Path) and edge.shortest != "one"):
            bounded = Counter(term for c in step.constraints if (term := _bounded(step, c)))
            key = next(
                (Key(t.variable == edge.name, t.column) for t, _ in bounded.most_common(1)), None
            )
            if following and step.leads_to_cycle(following):
                step.intersects = key is None or self._keeps_neighbors_sorted(key)
                if not step.intersects and following.edge:
                    step.center = following.target
                    closing = self._candidates.arcs[following.edge.name]
                    step.lookup = Index.of(closing, step.center == following.edge.src, BY_NEIGHBOR)
            step.index = Index.of(arcs, forward, key or (BY_NEIGHBOR if step.intersects else None))

    def _keeps_neighbors_sorted(self, key: Key) -> bool:
        column = self._candidates.constraints.columns.get(key.column)
        return not key.of_edge and (column is None or bool(np.all(column[1:] > column[:-1])))

    def _assemble(self) -> p.Program:
        wanted = [index for step in self.steps for index in (step.index, step.lookup) if index]
        places, arrays = build_indexes(wanted, self._candidates.constraints, self.problem.shared)
        masks, columns = _Pool(np.bool_), _Pool(np.int64)
        steps, checks = np.zeros(len(self.steps), p.STEP), list[tuple[Any, ...]]()

        def side(term: Term) -> tuple[int, int]:
            column = self._candidates.constraints.columns.get(term.column)
            return self.registers[term.variable], columns.place(column)

        def add_checks(step: Step, variable: str | None, constraints: list[Constraint]) -> None:
            if variable and (mask := masks.place(self._candidates.masks[variable])) != p.NONE:
                checks.append((p.ALLOWED, self.registers[variable], mask, 0, 0, 0, 0))
            earlier = {_previous(step.edge.name), _first(step.edge.name)} if step.edge else set()
            for c in constraints:
                sides = *side(c.left), *side(c.right)
                checks.append((_kind(step, c), *sides, c.offset, bool(c.variables & earlier)))

        for step, row in zip(self.steps, steps, strict=True):
            edge, fields = step.edge, dict.fromkeys(("ball", "output", "through", "avoids"), p.NONE)
            fields |= {"kind": step.kind, "closes": step.closes, "intersects": step.intersects}
            fields |= {"origin": self.registers[step.origin], "target": self.registers[step.target]}
            fields |= {"edge": self.registers[edge.name if edge else ZERO], "max_hops": 1}
            if step.index:
                fields["index"], fields["keys"] = places[step.index]
            if step.lookup:
                fields["lookup"], _ = places[step.lookup]
            if edge and step.center:
                fields["ball"] = self.balls.index(edge.name)
                fields["center"] = self.registers[step.center]
            if isinstance(edge, Path):
                fields |= self._path_fields(step, edge)
                fields["through"] = masks.place(self._candidates.masks[inner(edge.name)])
            for name, variable, constraints in _stages(step):
                fields[name] = len(checks)
                add_checks(step, variable, constraints)
            for name, number in (fields | {"checks_stop": len(checks)}).items():
                row[name] = number
        pools = *arrays, columns.joined(), masks.joined()
        return p.Program(steps, np.array(checks, p.CHECK), *map(read_only, pools))

    def _path_fields(self, step: Step, path: Path[str]) -> dict[str, int]:
        longest = len(self.problem.graph.src)
        is_recorded = step.kind == p.PATH and path.name in self.recorded
        return {
            "min_hops": min(path.min_hops, longest + 1),
            "max_hops": longest if path.max_hops is None else min(path.max_hops, longest),
            "simple": path.simple,
            "shortest": {None: 0, "one": p.ONE_SHORTEST, "all": p.ALL_SHORTEST}[path.shortest],
            "avoids": self.registers[path.avoids] if path.avoids else p.NONE,
            "output": self.recorded.index(path.name) if is_recorded else p.NONE,
            "flipped": step.origin != path.src,
        }


def _previous(path: str) -> str:
    return f"{path}\0previous"


def _first(path: str) -> str:
    return f"{path}\0first"


def _stages(step: Step) -> list[tuple[str, str | None, list[Constraint]]]:
    """For each group of checks, the variable whose mask it has, and its constraints."""
    target = None if step.closes else step.target
    if step.kind != p.PATH or not step.edge:
        return [
            ("checks", target, step.constraints),
            ("inner_checks", None, []),
            ("end_checks", None, []),
        ]
    name = step.edge.name
    between = [c for c in step.constraints if inner(name) in c.variables]
    along = [c for c in step.constraints if c not in between and name in c.variables]
    at_end = [c for c in step.constraints if c not in between + along]
    return [
        ("checks", None, along),
        ("inner_checks", inner(name), between),
        ("end_checks", target, at_end),
    ]


def _bounded(step: Step, constraint: Constraint) -> Term | None:
    """The value of the step's own candidates that the constraint bounds, if it does."""
    own = [term for term in (constraint.left, constraint.right) if term.variable in step.binds]
    if step.closes:
        own = [term for term in own if term.variable != step.target]
    if not step.edge or constraint.differs or len(own) != 1:
        return None
    return own[0] if step.kind == p.EDGE or own[0].variable == step.edge.name else None


def _kind(step: Step, constraint: Constraint) -> int:
    if constraint.differs:
        return p.DIFFERS
    term = _bounded(step, constraint)
    if term and step.index and step.index.key == Key(term.variable != step.target, term.column):
        return p.UPPER_BOUND if term == constraint.left else p.LOWER_BOUND
    return p.AT_MOST


class _Pool:
    """Arrays to lay end to end, each once."""

    def __init__(self, dtype: type[np.generic]) -> None:
        self._dtype = dtype
        self._arrays: list[Array] = []
        self._starts: dict[Hashable, int] = {}

    def place(self, array: Array | None) -> int:
        if array is not None and id(array) not in self._starts:
            self._starts[id(array)] = sum(map(len, self._arrays))
            self._arrays.append(array)
        return self._starts.get(id(array), p.NONE)

    def joined(self) -> Array:
        if len(self._arrays) == 1:
            return self._arrays[0]
        return np.concatenate([np.empty(0, self._dtype), *self._arrays])
