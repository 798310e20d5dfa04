"""The boxes that make and manage attributes, beside the Polars code that makes the same column.

Vertex boxes run on a graph with as many vertices as the others have edges.
"""

import functools

import numpy as np
import polars as pl
import polars_hash

from benchmarks import data
from benchmarks.comparison import Bench, Case

WEIGHT, KIND = pl.col("weight"), pl.col("kind")
TABLES = {"vertex": "vertices", "edge": "edge_attributes"}
DIVISOR = 2
CASES = []


def on(*kinds):
    """Adds a case for each kind of item. In its docstring, `{}` stands for the kind."""

    def add(function):
        for kind in kinds:
            job = function.__doc__.format(kind)
            CASES.append(Case(job, lambda bench, kind=kind: function(Items(bench, kind)), DIVISOR))

    return add


class Items:
    """The vertices or edges of a graph, with the columns of the edge table as attributes."""

    def __init__(self, bench: Bench, kind: str) -> None:
        self.bench, self.kind = bench, kind
        self.graph = bench.graph() if kind == "edge" else bench.table().use_table_as_vertices()
        self.graph.compute()

    def box(self, name: str, /, *inputs, **parameters):
        return getattr(self.graph, name.format(self.kind))(*inputs, **parameters)

    def prepare(self, name: str, **parameters) -> None:
        self.graph = self.box(name, **parameters).compute()

    @property
    def rows(self) -> pl.LazyFrame:
        return self.graph.to_polars(TABLES[self.kind]).lazy()

    def race(self, box, name: str, polars, same: bool = True) -> None:
        """`polars` makes a frame whose first column is the attribute `name`."""
        ours = self.bench.ours(lambda: box().compute())
        theirs = self.bench.peer("Polars", polars).to_series()
        made = ours.to_polars(TABLES[self.kind], columns=[name]).to_series()
        assert made.equals(theirs) if same else len(made) == len(theirs)


@on("vertex", "edge")
def constant(items):
    "Add constant {} attribute"
    made = items.rows.with_columns(c=pl.lit(1, pl.Int64)).select("c")
    items.race(lambda: items.box("add_constant_{}_attribute", name="c"), "c", made.collect)


@on("vertex", "edge")
def random(items):
    "Add random {} attribute"
    draws = np.random.default_rng(0).standard_normal
    items.race(
        lambda: items.box("add_random_{}_attribute"),
        "random",
        lambda: pl.DataFrame(draws(items.bench.edges)),
        same=False,
    )


@on("vertex", "edge")
def expose_id(items):
    "Expose internal {} ID"
    numbers = items.rows.select(pl.int_range(pl.len()))
    items.race(lambda: items.box("expose_internal_{}_id"), "id", numbers.collect)


@on("vertex")
def rank(items):
    "Add rank attribute"
    ranks = items.rows.select(WEIGHT.rank("ordinal").cast(pl.Int64) - 1)
    items.race(lambda: items.graph.add_rank_attribute(keyattr="weight"), "ranking", ranks.collect)


@on("vertex", "edge")
def to_string(items):
    "Convert {} attribute to String"
    texts = items.rows.select(WEIGHT.cast(pl.String).str.strip_suffix(".0"))
    box = functools.partial(items.box, "convert_{}_attribute_to_string", attr="weight")
    items.race(box, "weight", texts.collect)


@on("vertex", "edge")
def to_number(items):
    "Convert {} attribute to number"
    items.prepare("convert_{}_attribute_to_string", attr="weight")
    box = functools.partial(items.box, "convert_{}_attribute_to_number", attr="weight")
    items.race(box, "weight", items.rows.select(WEIGHT.cast(pl.Float64)).collect)


@on("vertex")
def sha256(items):
    "Hash vertex attribute"
    hashes = polars_hash.concat_str(KIND, pl.lit("s")).chash.sha2_256().str.to_uppercase()
    box = functools.partial(items.graph.hash_vertex_attribute, attr="kind", salt="s")
    items.race(box, "kind", items.rows.select(hashes).collect)


def _add_gaps(items):
    items.prepare("derive_{}_attribute", output="gaps", expr="if(weight > 5, src, null)")


@on("vertex", "edge")
def fill(items):
    "Fill {} attributes with constant default values"
    _add_gaps(items)
    items.race(
        lambda: items.box("fill_{}_attributes_with_constant_default_values", fill={"gaps": 0}),
        "gaps",
        items.rows.select(pl.col("gaps").fill_null(0)).collect,
    )


@on("vertex", "edge")
def merge(items):
    "Merge two {} attributes"
    _add_gaps(items)
    items.race(
        lambda: items.box("merge_two_{}_attributes", name="m", attr1="gaps", attr2="dst"),
        "m",
        items.rows.select(pl.coalesce("gaps", "dst")).collect,
    )


@on("vertex", "edge")
def table_as_attributes(items):
    "Use table as {} attributes"
    degrees = items.bench.graph().compute_degree().compute()
    rows, known = items.rows, degrees.to_polars().lazy()
    keys = {"how": "left", "left_on": "dst", "right_on": "id", "coalesce": False}
    items.race(
        lambda: items.box("use_table_as_{}_attributes", degrees, id_attr="dst", id_column="id"),
        "degree",
        rows.join(known, **keys, maintain_order="left").select("degree", "id").collect,
    )
    items.bench.polars(rows.join(known, **keys))  # In any order, all columns must come along.


@on("vertex")
def derive(items):
    "Derive vertex attribute"
    made = items.rows.select(pl.when(KIND == "kind 7").then(WEIGHT.log()).otherwise(WEIGHT / 2))
    expr = "if(kind = 'kind 7', ln(weight), weight / 2)"
    items.race(lambda: items.box("derive_{}_attribute", output="x", expr=expr), "x", made.collect)


@on("edge")
def derive_from_ends(items):
    "Derive edge attribute, from both ends"
    items.prepare("compute_degree")
    edges = data.dense_graph("rmat", items.bench.edges)[1].lazy()
    degrees = pl.lit(items.graph.to_polars()["degree"])
    items.race(
        lambda: items.graph.derive_edge_attribute(output="x", expr="src$degree - dst$degree"),
        "x",
        edges.select(degrees.gather(pl.col("src")) - degrees.gather(pl.col("dst"))).collect,
    )


@on("vertex")
def bundle(items):
    "Bundle vertex attributes into a Vector"
    box = items.graph.bundle_vertex_attributes_into_a_vector
    vectors = items.rows.select(pl.concat_list("weight", "src"))
    items.race(lambda: box(output="v", elements=["weight", "src"]), "v", vectors.collect)


@on("vertex")
def one_hot(items):
    "One-hot encode attribute"
    kinds = [f"kind {i}" for i in range(4)]
    vectors = items.rows.select(pl.concat_list([KIND.eq(kind).cast(pl.Int64) for kind in kinds]))
    items.race(
        lambda: items.graph.one_hot_encode_attribute(output="v", cat_attr="kind", categories=kinds),
        "v",
        vectors.collect,
    )


@on("vertex")
def rejoin(items):
    "Graph rejoin"
    source = items.graph.filter_by_attributes(vertex={"weight": ">5"}).compute()
    rows = items.rows.with_row_index().collect().lazy()
    kept = rows.filter(WEIGHT > 5).select("index", copy="weight").collect().lazy()
    joined = rows.select("index").join(kept, "index", "left", maintain_order="left").select("copy")
    items.race(lambda: items.graph.graph_rejoin(source, attrs="weight"), "weight", joined.collect)


def _race_to_scalar(items, box, polars):
    ours = items.bench.ours(lambda: box().compute())
    theirs = items.bench.peer("Polars", polars)
    assert np.isclose(ours.to_polars("graph_attributes")[0, -1], theirs.item())


@on("vertex")
def correlate(items):
    "Correlate two attributes"
    _race_to_scalar(
        items,
        lambda: items.graph.correlate_two_attributes(attr_a="src", attr_b="weight"),
        items.rows.select(pl.corr("src", "weight")).collect,
    )


@on("vertex")
def derive_graph_attribute(items):
    "Derive graph attribute, from a subquery"
    expr = "(select median(weight) from vertices) / 2"
    _race_to_scalar(
        items,
        lambda: items.graph.derive_graph_attribute(output="x", expr=expr),
        items.rows.select(WEIGHT.median() / 2).collect,
    )


@on("edge")
def rename(items):
    "Rename edge attributes"
    box = functools.partial(items.graph.rename_edge_attributes, change={"weight": "w"})
    items.race(box, "w", items.rows.select(WEIGHT.alias("w"), pl.exclude("weight")).collect)


@on("edge")
def copy(items):
    "Copy edge attribute"
    box = functools.partial(items.graph.copy_edge_attribute, name="weight", destination="w")
    items.race(box, "w", items.rows.select(WEIGHT.alias("w"), pl.all()).collect)
