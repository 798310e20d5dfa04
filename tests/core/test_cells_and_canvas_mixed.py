"""Cell runs, cell edits, canvas edits, restarts and saves in any order, against a plain model.

Every box has a `name` of its own, by which the model knows it whatever its id.
"""

import itertools
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from kiteboxes.workspace import arranging, files
from kiteboxes.workspace.boxes import Wire
from tests.notebook import notebook

ANY = st.integers(0, 11)
DAMPINGS = st.sampled_from([0.1, 0.2, 0.3, 0.4])


@dataclass
class Line:
    name: str
    source: str
    damping: float

    def __str__(self):
        call = f"compute_pagerank(name={self.name!r}, damping={self.damping})"
        return f"{self.name} = {self.source}.{call}"


@dataclass
class Expected:
    source: str | None
    parameters: dict = field(default_factory=dict)
    place: tuple | None = None


def pick(items, number):
    items = list(items)
    return items[number % len(items)] if items else None


class Session(RuleBasedStateMachine):
    def __init__(self, nb, folder):
        super().__init__()
        self.nb, self.path = nb, Path(tempfile.mkdtemp(dir=folder), "w.json")
        self.numbers = itertools.count()
        self.cells, self.boxes = {"a": [], "b": []}, {}
        self.restart()
        for cell in (0, 0, 1):
            self.write_a_line(cell, 5, 1, 0.1)

    @property
    def diagram(self):
        return self.nb["ws"].diagram

    @property
    def lines(self):
        return [line for lines in self.cells.values() for line in lines]

    def box(self, name):
        [found] = (b for b in self.diagram.boxes.values() if b.parameters.get("name", "g") == name)
        return found

    def run(self, cell):
        self.nb.run(cell, "\n".join(map(str, self.cells[cell])) or "pass")

    @rule()
    def run_all(self):
        opening = f"import kiteboxes as kb\nws = kb.Workspace.open({str(self.path)!r})\n"
        self.nb.run("open", opening + "g = ws.create_example_graph()")
        for cell in self.cells:
            self.run(cell)

    @rule()
    def restart(self):
        self.nb.restart()
        self.run_all()

    @rule()
    def save(self):
        self.nb["ws"].save()

    @rule(cell=ANY, stop=ANY)
    def run_a_cell_that_fails(self, cell, stop):
        cell = pick(self.cells, cell)
        self.nb.run(
            cell,
            "\n".join([*map(str, self.cells[cell][:stop]), "raise KeyboardInterrupt"]),
            fails=True,
        )

    @rule(cell=ANY, at=ANY, source=ANY, damping=DAMPINGS)
    def write_a_line(self, cell, at, source, damping):
        lines = self.cells[cell := pick(self.cells, cell)]
        at = min(at, len(lines))
        before = [line.name for line in lines[:at] if self.is_connected(line.name)]
        line = Line(f"code{next(self.numbers)}", pick(["g", *before], source), damping)
        lines.insert(at, line)
        self.boxes[line.name] = Expected(line.source, {"damping": damping})
        self.run(cell)

    @rule(line=ANY, damping=DAMPINGS, restart=st.booleans())
    def edit_a_line(self, line, damping, restart):
        whole = (x for x in self.lines if self.is_connected(x.name))
        if (line := pick(whole, line)) and damping != line.damping:
            line.damping = self.boxes[line.name].parameters["damping"] = damping
            self.restart() if restart else self.run_all()

    def is_connected(self, name):
        return name == "g" or (name in self.boxes and self.is_connected(self.boxes[name].source))

    @rule(line=ANY)
    def remove_a_line(self, line):
        leaves = (x for x in self.lines if all(other.source != x.name for other in self.lines))
        if line := pick(leaves, line):
            self.cells = {cell: [x for x in xs if x is not line] for cell, xs in self.cells.items()}
            box = self.boxes.get(line.name)
            untouched = box and (box.source, box.parameters) == (
                line.source,
                {"damping": line.damping},
            )
            if untouched and all(other.source != line.name for other in self.boxes.values()):
                del self.boxes[line.name]
            self.restart()

    @rule(cell=ANY, at=ANY, restart=st.booleans())
    def split_a_cell(self, cell, at, restart):
        self.split(cell, at)
        self.restart() if restart else self.run_all()

    def split(self, cell, at):
        cell, new, cells = pick(self.cells, cell), f"cell{next(self.numbers)}", {}
        for key, lines in self.cells.items():
            cells[key] = lines[:at] if key == cell else lines
            if key == cell:
                cells[new] = lines[at:]
        self.cells = cells
        return cell, new

    @rule(line=ANY, damping=DAMPINGS, order=st.sampled_from(["all", "restart", "backwards"]))
    def split_a_cell_and_edit_the_moved_line(self, line, damping, order):
        whole = (x for x in self.lines if self.is_connected(x.name))
        if (line := pick(whole, line)) and damping != line.damping:
            line.damping = self.boxes[line.name].parameters["damping"] = damping
            [(cell, lines)] = ((i, xs) for i, xs in enumerate(self.cells.values()) if line in xs)
            halves = self.split(cell, lines.index(line))
            for half in reversed(halves) if order == "backwards" else ():
                self.run(half)
            self.restart() if order == "restart" else self.run_all()

    @rule(cell=ANY)
    def merge_two_cells(self, cell):
        if pair := pick(itertools.pairwise(self.cells), cell):
            self.cells[pair[0]] += self.cells.pop(pair[1])
            self.restart()

    @rule(cell=ANY)
    def move_a_cell_to_the_top(self, cell):
        lines = self.cells[cell := pick(self.cells, cell)]
        if {line.source for line in lines} <= {"g", *(line.name for line in lines)}:
            self.cells = {cell: lines} | self.cells
            self.restart()

    @rule()
    def delete_the_last_cell(self):
        if len(self.cells) > 1:
            self.cells.popitem()
            self.restart()

    @rule(box=ANY, change=st.sampled_from([{"damping": 0.9}, {"iterations": 3}]))
    def set_on_the_canvas(self, box, change):
        if name := pick(self.boxes, box):
            self.diagram.set(self.box(name).id, change)
            self.boxes[name].parameters |= change

    @rule(box=ANY, x=ANY)
    def drag(self, box, x):
        if name := pick(self.boxes, box):
            self.diagram.move(self.box(name).id, x, -500)
            self.boxes[name].place = x, -500

    @rule(box=ANY, on_the_wire=st.booleans())
    def add_on_the_canvas(self, box, on_the_wire):
        if (other := pick(self.boxes, box)) and self.boxes[other].source:
            name = f"canvas{next(self.numbers)}"
            added = self.diagram.add("compute_pagerank", parameters={"name": name})
            if on_the_wire:
                arranging.insert(self.diagram, added, self.box(other).id, "graph")
                self.boxes[name] = Expected(self.boxes[other].source)
                self.boxes[other].source = name
            else:
                self.diagram.wire(Wire(self.box(other).id, "graph"), added, "graph")
                self.boxes[name] = Expected(other)

    @rule(box=ANY)
    def delete_on_the_canvas(self, box):
        if name := pick(self.boxes, box):
            self.diagram.remove(self.box(name).id)
            del self.boxes[name]
            for other in self.boxes.values():
                other.source = None if other.source == name else other.source

    @invariant()
    def the_file_has_each_box_once_and_as_expected(self):
        boxes = files.WorkspaceFile(self.path).read().boxes
        assert boxes == self.diagram.boxes
        names = {i: box.parameters.get("name", "g") for i, box in boxes.items()}
        assert sorted(names.values()) == sorted(["g", *self.boxes])
        for name, expected in self.boxes.items():
            box = self.box(name)
            assert box.parameters == {"name": name, **expected.parameters}
            assert next((names[w.box] for w in box.inputs.values()), None) == expected.source
            assert expected.place in (None, (box.x, box.y))


def test_nothing_is_lost_or_doubled(tmp_path):
    seeded = settings(
        max_examples=15,
        stateful_step_count=25,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
    )
    with notebook() as nb:
        run_state_machine_as_test(lambda: Session(nb, tmp_path), settings=seeded)
