"""The box that runs R code on a graph or a table."""

from kiteboxes.boxes.declare import Category, R, box
from kiteboxes.boxes.shared.code_boxes import compute
from kiteboxes.boxes.shared.r_code import RScript
from kiteboxes.state import Graph, Html, Table


@box("Compute in R", Category.WORKFLOW)
def compute_in_r(
    graph: Graph | Table,
    code: R,
    two: Graph | Table | None = None,
    three: Graph | Table | None = None,
    four: Graph | Table | None = None,
    *,
    inputs: list[str] = [],
    outputs: list[str] = [],
    seed: int = 0,
) -> Graph | Table | Html:
    """Runs R code that computes attributes, a table or a plot.

    A graph arrives as the data frames `vs` and `es` and the list `graph_attributes`. `es$src` and
    `es$dst` are row numbers in `vs`, from 1. A table arrives as `df`. Undefined values are `NA`.
    Only the declared outputs are read back. `vs` and `es` must keep their rows. `df` can get any
    rows, and `df` outputs make a table from a graph too.

    Further inputs can be read but not changed, and all their columns are loaded. A table arrives as
    the frame `two`, `three` or `four`, and a graph as `two$vs` and `two$es`.

    The code runs in `Rscript` on one machine, once for each Python session and input.

    Args:
        code: The code, such as `vs$score <- vs$age * 2`. It runs only in a workspace that you
            trust.
        inputs: What to load, such as `vs.age, es.src`. By default, whatever the code names.
        outputs: The results, such as `vs.score: double, graph_attributes.n: integer`. The types
            are `double`, `integer`, `character`, `logical`, `Date`, `POSIXct`, `difftime`,
            `vector`, `list[character]` and the like. `df.*` stands for the table's own columns,
            which are the default. Write `html` to show the variable `html` as a page, or `plot` to
            show what the code draws.
        seed: Goes to `set.seed`.
    """
    further = {"two": two, "three": three, "four": four}
    return compute(RScript(code, seed), graph, further, inputs, outputs)
