import datetime as dt
import decimal
import math
import os
import shutil
import threading
import zoneinfo

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

import kiteboxes as kb
from kiteboxes.engine import Job
from kiteboxes.errors import Cancelled
from tests.waiting import until

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed.")
heavy = pytest.mark.heavy
OSLO = zoneinfo.ZoneInfo("Europe/Oslo")
LATE = dt.datetime(9999, 12, 31, 23, 59, 59, 999_999)
EVERY_TYPE = pl.DataFrame(
    {
        "big": [2**53 + 1, -(2**63) + 1, None, 0],
        "least": [-(2**63), 2**63 - 1, None, 1],
        "unsigned": pl.Series([2**64 - 1, 0, None, 1], dtype=pl.UInt64),
        "long": [2**53 - 1, -(2**31), None, 100_000],
        "int": pl.Series([-(2**31), 2**31 - 1, None, 0], dtype=pl.Int32),
        "small": pl.Series([-128, 127, None, 0], dtype=pl.Int8),
        "float": [math.nan, -math.inf, None, 5e-324],
        "single": pl.Series([0.1, math.nan, None, 1], dtype=pl.Float32),
        "text": ["NA", "", None, "Árvíz 😀\n'\"\\" * 2000],
        "truth": [True, False, None, True],
        "day": [dt.date(1, 1, 1), dt.date(2024, 2, 29), None, dt.date(1969, 12, 31)],
        "naive": [LATE, dt.datetime(1969, 12, 31, 23, 59, 59, 1), None, dt.datetime(2024, 1, 1)],
        "zoned": pl.Series([1729989000123456789, 1729992600 * 10**9, None, -1]).cast(
            pl.Datetime("ns", "Europe/Oslo")
        ),
        "span": [dt.timedelta(microseconds=-1), dt.timedelta(10**6, 0, 1), None, dt.timedelta()],
        "clock": [dt.time(23, 59, 59, 999_999), dt.time(), None, dt.time(12)],
        "money": [decimal.Decimal("19.99"), decimal.Decimal("-0.10"), None, decimal.Decimal(0)],
        "precise": [decimal.Decimal("1234567890123456789.012"), None, None, None],
        "bytes": [b"\0\xff", b"", None, b"a"],
        "vector": [[1.5, None, math.nan], [], None, [2.0]],
        "words": [["NA", None, ""], [], None, ["é"]],
        "ids": [[2**60 + 1, None], [], None, [1]],
        "days": [[], [dt.date(2024, 1, 1), None], None, []],
        "nested": [[[1], [], None], [], None, [[2, 3]]],
        "record": [{"a": 1, "b": "x"}, {"a": None, "b": None}, None, {"a": 2**60, "b": ""}],
        "nothing": pl.Series([None] * 4, dtype=pl.String),
        "^a b.`é$": [1, 2, 3, 4],
    }
)


@pytest.fixture
def base_r(monkeypatch, tmp_path):
    """An R without bit64, in a locale without Unicode."""
    (tmp_path / "profile").write_text('.libPaths("", include.site = FALSE)\n')
    monkeypatch.setenv("R_PROFILE_USER", str(tmp_path / "profile"))
    monkeypatch.setenv("LC_ALL", "C")


def test_attributes_of_a_graph(ws):
    code = """
        vs$title <- paste("Dr", vs$name)
        vs$twice <- outer(vs$income, c(1, 2))
        es$names <- paste(vs$name[es$src], vs$name[es$dst])
        graph_attributes$words <- strsplit(graph_attributes$greeting, " ")[[1]][1:2]
        graph_attributes$adults <- sum(vs$age >= 18)
        vs <- vs[order(vs$age), ]
    """
    outputs = (
        "vs.title: character, vs.twice: vector, es.names: character, "
        "graph_attributes.words: list[character], graph_attributes.adults: integer"
    )
    graph = ws.create_example_graph().compute_in_r(code, outputs=outputs)
    assert graph.to_polars().select("title", "twice").rows() == [
        ("Dr Adam", [1000, 2000]),
        ("Dr Eve", [None, None]),
        ("Dr Bob", [2000, 4000]),
        ("Dr Isolated Joe", [None, None]),
    ]
    names = graph.to_polars("edges")["edge_names"].to_list()
    assert names == ["Adam Eve", "Eve Adam", "Bob Adam", "Bob Eve"]
    scalars = graph.to_polars("graph_attributes")
    assert scalars.select("words", "adults").row(0) == (["Hello", "world!"], 3)


def test_a_new_graph(ws):
    code = """
        vs$id <- factor(c("b", "a", "c"))
        es <- data.frame(src = 1:2, dst = c(3, 3), weight = c(NA, 0.5))
        graph_attributes$directed <- FALSE
    """
    outputs = "vs.id: factor, es.weight: double, graph_attributes.directed: logical"
    graph = ws.create_graph_in_r(code, outputs=outputs)
    edges = graph.sql("select src_id, dst_id, edge_weight from edges").to_polars()
    assert edges.rows() == [("b", "c", None), ("a", "c", 0.5)]
    assert not graph.state.directed


@pytest.mark.parametrize("packages", ["installed", "none"])
def test_every_type_survives_in_another_order(local_ws, packages, request):
    if packages == "none":
        request.getfixturevalue("base_r")
    table = local_ws.import_dataframe(EVERY_TYPE).compute_in_r("df <- df[4:1, ]")
    assert_frame_equal(table.to_polars(), EVERY_TYPE.reverse(), check_exact=True)


def test_an_empty_table_keeps_its_types(local_ws):
    table = local_ws.import_dataframe(EVERY_TYPE.clear()).compute_in_r("stopifnot(nrow(df) == 0)")
    assert_frame_equal(table.to_polars(), EVERY_TYPE.clear())


def test_what_r_sees_and_makes(local_ws, base_r):
    code = """
        stopifnot(
          identical(df$float, c(NaN, -Inf, NA, 5e-324)), identical(df$int[1], -2^31),
          identical(df$small, c(-128L, 127L, NA, 0L)), identical(df$text[1:3], c("NA", "", NA)),
          substr(df$text[4], 1, 7) == "Árvíz 😀", nchar("é😀") == 2, paste(df$long[4]) == "100000",
          format(df$zoned[1:2], "%H:%M %Z") == c("02:30 CEST", "02:30 CET"),
          df$day[2] == as.Date("2024-02-29"), df$span[4] == as.difftime(0, units = "days"),
          identical(df$vector[2:4], list(numeric(), NULL, 2)), df$big[1] == "9007199254740993",
          grepl("bit64", tryCatch(df$big > 5, error = conditionMessage)),
          names(df)[26] == "^a b.`é$"
        )
        noon <- as.POSIXct("2024-07-01 12:00:00.25", tz = "Europe/Oslo")
        df <- list(
          utc = noon, oslo = as.POSIXlt(noon), wall = noon,
          span = as.difftime(1.5, units = "hours"),
          latin = iconv("é", "UTF-8", "latin1"), none = NA, whole = NaN, level = factor("7"),
          days = list(as.Date("2024-01-01") + 0:1), big = "9007199254740993"
        )
    """
    outputs = (
        "df.utc: POSIXct, df.oslo: POSIXct[Europe/Oslo], df.wall: datetime, df.span: difftime, "
        "df.latin: character, df.none: Date, df.whole: integer, df.level: integer, "
        "df.days: list[Date], df.big: integer"
    )
    made = local_ws.import_dataframe(EVERY_TYPE).compute_in_r(code, outputs=outputs).to_polars()
    noon = dt.datetime(2024, 7, 1, 12, 0, 0, 250_000, OSLO)
    days = [dt.date(2024, 1, 1), dt.date(2024, 1, 2)]
    times = (noon, noon, noon.replace(tzinfo=None), dt.timedelta(minutes=90))
    assert made.rows() == [(*times, "é", None, None, 7, days, 2**53 + 1)]
    assert made["oslo"].dtype.time_zone == "Europe/Oslo"


@heavy
def test_bit64_computes_exactly_and_further_inputs_are_there(local_ws):
    table = local_ws.import_dataframe(EVERY_TYPE.select("big", "truth"))
    code = "df$sum <- df$big + nrow(two$vs) + max(two$es$dst)"
    made = table.compute_in_r(
        code, local_ws.create_example_graph(), outputs="df.*, df.sum: integer"
    )
    assert made.to_polars().columns == ["big", "truth", "sum"]
    assert made.to_polars()["sum"].to_list() == [2**53 + 7, -(2**63) + 7, None, 6]


def test_an_error_has_the_message_and_the_lines(local_ws):
    code = "f <- function() {\n  stop('no café')\n}\nvs$x <- f()"
    with pytest.raises(kb.KiteboxesError) as caught:
        local_ws.create_example_graph().compute_in_r(code, outputs="vs.x: double").to_polars()
    assert "Error: no café\nLine 4: vs$x <- f()\nLine 2: stop('no café')" in str(caught.value)


@heavy
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x <- 1\ny <- )", r"Syntax error: unexpected '\)'\nLine 2: y <- \)"),
        ("quit(status = 3)", "exit code 3"),
        ("x <- 1", "did not set the output vs.x"),
        ("vs$x <- 1; vs$y <- 2", "vs.y has no type"),
        ("vs$x <- 0.5", "vs.x does not fit Int64: It has fractions"),
        ("vs$x <- 2^53 + 1", "doubles are rounded"),
        ("vs$x <- Sys.Date()", "It holds Date values"),
        ("vs$x <- 100000L * 100000L", "integer overflow"),
        ("vs$x <- 1; vs <- vs[1:2, ]", "had 4 rows and now has 2"),
        ("vs <- merge(vs, data.frame(name = vs$name, x = 1:4))", "reordered"),
    ],
)
def test_wrong_code_is_explained(local_ws, code, message):
    with pytest.raises(kb.KiteboxesError, match=message):
        local_ws.create_example_graph().compute_in_r(code, outputs="vs.x: integer").to_polars()


@heavy
def test_edges_count_from_one_and_a_graph_may_be_empty(local_ws):
    assert local_ws.create_graph_in_r("NULL").counts() == {"vertices": 0, "edges": 0}
    with pytest.raises(kb.KiteboxesError, match=r"it has 0\. The first row is 1"):
        local_ws.create_graph_in_r("vs$.n <- 1:2; es$src <- 0; es$dst <- 1").counts()


@heavy
def test_pages(local_ws):
    def page(code, kind):
        state = local_ws.create_example_graph().compute_in_r(code, outputs=kind).state
        return local_ws.engine.frame(kb.Table.of(page=state.content))["page"][0]

    assert page("html <- paste0('<b>', vs$name[1], '</b>'); 5", "html") == "<b>Adam</b>"
    assert page("'<i>last</i>'", "html") == "<i>last</i>"
    assert "data:image/png;base64,iVBOR" in page("hist(vs$age)", "plot")
    with pytest.raises(kb.KiteboxesError, match="drew no plot"):
        page("1", "plot")


def test_a_missing_r_is_explained(local_ws, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("R_HOME", raising=False)
    with pytest.raises(kb.KiteboxesError, match="This needs R"):
        local_ws.create_graph_in_r("'never run'").counts()


def test_only_what_the_code_names_is_computed(local_ws):
    broken = local_ws.create_example_graph().compute_in_python("vs['bad']: float = 1 / 0")
    graph = broken.compute_in_r("vs$x <- vs[['age']] * 0 + nrow(vs)", outputs="vs.x: integer")
    assert graph.sql("select sum(x) from vertices").to_polars().item() == 16


@heavy
def test_a_workspace_parameter_stays_a_value(local_ws):
    text = "\"; stop('x') # \\ \n é😀 ${a}"
    local_ws.text_parameter(name="word", value=text)
    code = kb.Parametric("vs$$word <- $word")
    assert local_ws.create_graph_in_r(code, outputs="vs.word: character").to_polars().item() == text


def test_code_from_a_file_needs_trust(local_ws, tmp_path):
    local_ws.create_graph_in_r(f"file.create('{tmp_path.as_posix()}/ran')")
    local_ws.save(tmp_path / "r.json")
    shutil.copy(tmp_path / "r.json", tmp_path / "copy.json")
    loaded = kb.Workspace.load(tmp_path / "copy.json")
    with pytest.raises(kb.KiteboxesError, match="runs R code"):
        loaded[next(iter(loaded.boxes))].counts()
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(os.name == "nt", reason="It uses a shell.")
def test_stop_ends_r_and_its_children(local_ws, tmp_path):
    told = tmp_path / "told"
    code = f"""
        orphan <- system("sleep 600 >/dev/null & echo $!", intern = TRUE)
        writeLines(c(Sys.getpid(), orphan, tempdir()), "{told}.new")
        system("mv {told}.new {told}; sleep 600")
    """
    job, processes = Job(), []

    def stop():
        until(told.exists)
        processes.extend(psutil.Process(int(pid)) for pid in told.read_text().splitlines()[:2])
        processes.extend(processes[0].children(recursive=True))
        job.cancel()

    threading.Thread(target=stop).start()
    with pytest.raises(Cancelled):
        local_ws.create_graph_in_r(code).compute(job)
    folder = told.read_text().splitlines()[2]

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(has_ended, processes)) and not os.path.exists(folder))
