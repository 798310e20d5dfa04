"""Loading graphs from text, beside Polars. Each side ends with dense vertex positions."""

import gzip
from pathlib import Path

import polars as pl

from benchmarks import data, peers
from benchmarks.comparison import Bench, Cases

CASES = Cases()
case = CASES.case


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
    size, ends = peers.number(edges.lazy().with_columns(pl.col(pl.String).hash()).collect().lazy())
    return {"vertices": size, "edges": ends.collect().height}


def beside_polars(bench: Bench, path: Path, *extra: str) -> None:
    graph = bench.ours(lambda: bench.ws.import_graph_text(path).compute())
    assert graph.counts() == bench.peer("Polars", lambda: numbered(read(path, *extra)))


@case(4)
def edge_list(bench: Bench) -> None:
    "Load an edge list"
    beside_polars(bench, text_file(bench, "edges", ["src", "dst"]))


@case(4)
def weighted(bench: Bench) -> None:
    "Load an edge list with weights"
    beside_polars(bench, text_file(bench, "weighted", ["src", "dst", "weight"]), "weight")


@case(10)
def text_ids(bench: Bench) -> None:
    "Load an edge list with text ids"
    ids = ("v" + pl.col("src", "dst").cast(pl.String)).name.keep()
    beside_polars(bench, text_file(bench, "text-ids", ids))


@case(5)
def compressed(bench: Bench) -> None:
    "Load one gzipped edge list"
    plain = text_file(bench, "edges", ["src", "dst"])
    packed = data.cached(
        f"{plain.name}.copy.gz", lambda path: path.write_bytes(gzip.compress(plain.read_bytes(), 1))
    )
    beside_polars(bench, packed)


@case(4)
def adjacency(bench: Bench) -> None:
    "Load an adjacency list"
    path = text_file(bench, "adjacency", pl.format("{} {}", "src", pl.col("dst").list.join(" ")))

    def by_hand() -> dict[str, int]:
        fields = pl.first().str.split(" ").cast(pl.List(pl.Int64))
        rows = pl.scan_lines(path).select(fields)
        ends = rows.select(src=pl.first().list.first(), dst=pl.first().list.slice(1))
        return numbered(ends.explode("dst").collect())

    graph = bench.ours(lambda: bench.ws.import_graph_text(path, format="adjacency").compute())
    assert graph.counts() == bench.peer("Polars", by_hand)


@case(4)
def second_load(bench: Bench) -> None:
    "Add an edge list to a graph of as many edges"
    path = text_file(bench, "edges", ["src", "dst"])
    old, edges = bench.ws.import_graph_text(path, id_type="integer").compute(), read(path)
    graph = bench.ours(lambda: old.add_graph_text(path).compute())
    assert graph.counts() == bench.peer("Polars", lambda: numbered(pl.concat([edges, read(path)])))


def parse(graph, file: str, line: str) -> None:
    src, dst = line.split()
    graph.add_edge(int(src), int(dst))


@case(20)
def own_parser(bench: Bench) -> None:
    "Load an edge list with a Python parser"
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
