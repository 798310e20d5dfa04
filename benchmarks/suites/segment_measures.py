"""Measures of segments, beside the Polars code for the same job."""

import polars as pl
from scipy.sparse import csgraph

from benchmarks import peers
from benchmarks.peers import DST, SRC
from benchmarks.segmented import ID, SEGMENT, Cases, Data, W, X, same_total

CASES = Cases()
case = CASES.add
A, B, COUNT, SIZE, CUT = map(pl.col, ["a", "b", "len", "size", "cut"])


def _simple(edges: pl.LazyFrame, *others: pl.Expr) -> pl.LazyFrame:
    pairs = {"src": pl.min_horizontal(SRC, DST), "dst": pl.max_horizontal(SRC, DST)}
    return edges.filter(SRC != DST).select(*others, **pairs).unique()


def _inner(data: Data) -> pl.LazyFrame:
    """The simple graph within the segments."""
    return _simple(data.ends().filter(A == B), A)


def _both_ways(edges: pl.LazyFrame) -> pl.LazyFrame:
    edges = edges.cache()
    return pl.concat([edges, edges.with_columns(src=DST, dst=SRC)])


def _per_segment(data: Data, counts: pl.LazyFrame, value: pl.Expr) -> pl.LazyFrame:
    """`counts` has `len` for some segments `a`. A segment of one member gets 1."""
    segments = data.segments.lazy().select(SIZE, a=ID.cast(pl.UInt32))
    counted = segments.join(counts, "a", "left").fill_null(0)
    return counted.select(pl.when(SIZE > 1).then(value).otherwise(1))


def _volumes(data: Data) -> pl.LazyFrame:
    edges = data.ends().select(A, B, W, cut=W * (A != B)).cache()
    return pl.concat([edges.drop(B), edges.select(B.alias("a"), W, CUT)]).group_by(A).sum()


def stability(data: Data) -> pl.LazyFrame:
    votes = data.ends(_both_ways(_simple(data.edges.lazy()))).group_by(SRC, A, B).len()
    loses = (COUNT * (A == B)).max() <= (COUNT * (A != B)).max()
    unstable = votes.group_by(SRC, A).agg(loses).group_by(A).agg(COUNT.sum())
    segments = data.segments.lazy().select(SIZE, a=ID.cast(pl.UInt32))
    return segments.join(unstable, "a", "left").select(1 - COUNT.fill_null(0) / SIZE)


def fragmentation(data: Data) -> pl.LazyFrame:
    matrix = peers.to_scipy(data.vertices.height, peers.sort(data.edges.lazy()))
    labels = csgraph.connected_components(matrix, directed=False)[1]
    parts = data.links.with_columns(label=labels).lazy().group_by(SEGMENT, "label").len()
    return parts.group_by(SEGMENT).agg(1 - COUNT.max() / COUNT.sum())


def prediction(data: Data) -> pl.LazyFrame:
    segments = data.members("x").group_by(SEGMENT).agg(X.mean(), pl.len(), spread=X.std())
    choices = data.links.lazy().join(segments.filter(COUNT >= 3), "segment")
    return choices.group_by(ID).agg(X.min_by("spread"))


case(
    "Segment density",
    lambda g: g.compute_segment_density(),
    lambda d: _per_segment(d, _inner(d).group_by(A).len(), 2 * COUNT / SIZE / (SIZE - 1)),
    same_total("s.vertices", "density"),
    by="city",
)
case(
    "Hub dominance",
    lambda g: g.compute_hub_dominance(),
    lambda d: _per_segment(
        d, _both_ways(_inner(d)).group_by(A, SRC).len().group_by(A).max(), COUNT / (SIZE - 1)
    ),
    same_total("s.vertices", "hub_dominance"),
    by="city",
)
case(
    "Segment stability",
    lambda g: g.compute_segment_stability(),
    stability,
    same_total("s.vertices", "stability"),
    by="city",
    divisor=10,
)
case(
    "Segment fragmentation",
    lambda g: g.compute_segment_fragmentation(),
    fragmentation,
    same_total("s.vertices", "fragmentation"),
    by="city",
)
case(
    "Segment conductance",
    lambda g: g.compute_segment_conductance(weight="weight"),
    lambda d: _volumes(d).select(CUT / pl.min_horizontal(W, W.sum() - W)),
    same_total("s.vertices", "conductance"),
    by="city",
)
case(
    "Modularity",
    lambda g: g.compute_modularity_of_segmentation(weight="weight"),
    lambda d: _volumes(d).select(((W - CUT) / W.sum() - (W / W.sum()) ** 2).sum()),
    same_total("s.graph_attributes", "modularity"),
    by="city",
)
case(
    "Segment expansion",
    lambda g: g.compute_segment_expansion(weight="weight", relative=False),
    lambda d: _volumes(d).select(CUT),
    same_total("s.vertices", "expansion"),
    by="city",
)
case(
    "Edge cut",
    lambda g: g.compute_edge_cut_of_segmentation(weight="weight"),
    lambda d: d.ends().select((W * (A != B)).sum()),
    same_total("s.graph_attributes", "edge_cut"),
    by="city",
)
case(
    "Coverage",
    lambda g: g.compute_coverage_of_segmentation(weight="weight"),
    lambda d: d.ends().select((W * (A == B)).sum() / W.sum()),
    same_total("s.graph_attributes", "coverage"),
    by="city",
)
case(
    "Predict from communities",
    lambda g: g.predict_from_communities(attribute="x", segmentation="s"),
    prediction,
    same_total("vertices", "x_prediction"),
    by="team",
    edgeless=True,
)
