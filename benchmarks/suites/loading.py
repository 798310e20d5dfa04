"""Loading graphs from text, beside Polars. Each side ends with dense vertex positions."""

import gzip
from pathlib import Path

import polars as pl

from benchmarks import data
from benchmarks.comparison import Bench
from kiteboxes.io.graph_text.line_parser import GraphBuilder


def text_file(bench: Bench, name: str, lines: pl.Expr | list[str]) -> Path:
    def write(path: Path) -> None:
        frame = bench.frame()
        if name == "adjacency":
            frame = frame.group_by("src", maintain_order=True).agg(pl.col("dst").cast(pl.String))
        frame.select(lines).write_csv(
            path, separator="\t", include_header=False, quote_style="never", float_precision=4
        )

    return data.cached(f"{name}-{bench.edges}.txt", write)


def read(path: Path, *extra: str) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", has_header=False, new_columns=["src", "dst", *extra])


def numbered(edges: pl.DataFrame) -> dict[str, int]:
    ids = pl.concat([edges["src"], edges["dst"]]).unique().sort().to_frame("id").with_row_index()
    ends = edges.lazy()
    for end in ("src", "dst"):
        known = ids.lazy().rename({"id": end, "index": f"{end}_position"})
        ends = ends.join(known, on=end, maintain_order="left")
    return {"vertices": ids.height, "edges": ends.drop("src", "dst").collect().height}


def beside_polars(bench: Bench, path: Path, *extra: str) -> None:
    graph = bench.ours(lambda: bench.ws.import_graph_text(path).compute())
    assert graph.counts() == bench.peer("Polars", lambda: numbered(read(path, *extra)))


def parsing(bench: Bench) -> None:
    """Parse an edge list, without numbering the ids"""
    path = text_file(bench, "edges", ["src", "dst"])
    bench.ours(lambda: bench.ws.import_graph_text(path))
    bench.peer("Polars read_csv", lambda: read(path))


def edge_list(bench: Bench) -> None:
    """Load an edge list"""
    beside_polars(bench, text_file(bench, "edges", ["src", "dst"]))


def weighted(bench: Bench) -> None:
    """Load an edge list with weights"""
    beside_polars(bench, text_file(bench, "weighted", ["src", "dst", "weight"]), "weight")


def text_ids(bench: Bench) -> None:
    """Load an edge list with text ids"""
    ids = ("v" + pl.col("src", "dst").cast(pl.String)).name.keep()
    beside_polars(bench, text_file(bench, "text-ids", ids))


def compressed(bench: Bench) -> None:
    """Load one gzipped edge list"""
    plain = text_file(bench, "edges", ["src", "dst"])
    packed = data.cached(
        f"{plain.name}.copy.gz", lambda path: path.write_bytes(gzip.compress(plain.read_bytes(), 1))
    )
    beside_polars(bench, packed)


def adjacency(bench: Bench) -> None:
    """Load an adjacency list"""
    path = text_file(bench, "adjacency", pl.format("{} {}", "src", pl.col("dst").list.join(" ")))

    def by_hand() -> dict[str, int]:
        fields = pl.first().str.split(" ").cast(pl.List(pl.Int64))
        rows = pl.scan_lines(path).select(fields)
        ends = rows.select(src=pl.first().list.first(), dst=pl.first().list.slice(1))
        return numbered(ends.explode("dst").collect())

    graph = bench.ours(lambda: bench.ws.import_graph_text(path, format="adjacency").compute())
    assert graph.counts() == bench.peer("Polars", by_hand)


def second_load(bench: Bench) -> None:
    """Add an edge list to a graph of as many edges"""
    path = text_file(bench, "edges", ["src", "dst"])
    old, edges = bench.ws.import_graph_text(path, id_type="integer").compute(), read(path)
    graph = bench.ours(lambda: old.add_graph_text(path).compute())
    assert graph.counts() == bench.peer("Polars", lambda: numbered(pl.concat([edges, read(path)])))


def parse(graph: GraphBuilder, file: str, line: str) -> None:
    src, dst = line.split()
    graph.add_edge(int(src), int(dst))


def own_parser(bench: Bench) -> None:
    """Load an edge list with a Python parser"""
    path = text_file(bench, "edges", ["src", "dst"])

    def by_hand() -> dict[str, int]:
        sources, targets = [], []
        with open(path) as lines:
            for line in lines:
                src, dst = line.split()
                sources.append(int(src))
                targets.append(int(dst))
        return numbered(pl.DataFrame({"src": sources, "dst": targets}))

    graph = bench.ours(lambda: bench.ws.import_graph_text(path, parser=parse).compute())
    assert graph.counts() == bench.peer("Python loop and Polars", by_hand)


CASES = [parsing, edge_list, weighted, text_ids, compressed, adjacency, second_load, own_parser]
