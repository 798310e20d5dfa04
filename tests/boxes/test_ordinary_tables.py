"""CSV files and sheets as people and programs write them: read rightly, or asked about."""

import csv
import gzip
import io
import json

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from kiteboxes.errors import BoxError
from kiteboxes.io.tables import excel
from tests.boxes.test_table_formats import workbook


@pytest.fixture
def csv_table(partitioned_ws, tmp_path):
    def table(content, name="table.csv", **parameters):
        data = content.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return partitioned_ws.import_csv(tmp_path / name, **parameters)

    return table


def cells(table):
    """As text, so that 1 is not 1.0."""
    frame = table.to_polars()
    return repr([tuple(frame.columns), *frame.rows()])


RING = [("src", "dst"), ("a", "b"), ("b", "c"), ("c", "a")]
TAGS = [("id", "tags", "n"), (1, "x, y", 2), (2, "u, v", 3)]
SONGS = 'name\tn\n"odd name\t1\nplain\t2\n{}\t3\nlast\t4\n'
THOUSANDS = "city{0}people\nA{0}1.200\nB{0}3.450\nC{0}870\n"
YEARS = [("country", "2019", "2020"), ("FR", 67, 2005), ("DE", 1983, 84), ("IT", 5, 6)]

READ = {
    "lists with bars": (
        "title,genres\nUp,a|b|c\nHeat,b|c|d\nJaws,c|d|e\n",
        {},
        [("title", "genres"), ("Up", "a|b|c"), ("Heat", "b|c|d"), ("Jaws", "c|d|e")],
    ),
    "one column of lists": (
        "tags\na|b\nc|d\n",
        {"delimiter": ","},
        [("tags",), ("a|b",), ("c|d",)],
    ),
    "one word above bars": ("Calls\nsrc|dst\na|b\nb|c\nc|a\n", {"delimiter": "|"}, RING),
    "a title above bars": ("All calls\nsrc|dst\na|b\nb|c\nc|a\n", {}, RING),
    "a comment above semicolons": ("#calls\nsrc;dst\na;b\nb;c\nc;a\n", {}, RING),
    "one word above numbers": ("Sales\nid;n\n1;10\n2;20\n", {}, [("id", "n"), (1, 10), (2, 20)]),
    "addresses between tabs": (
        "name\taddress\nAnn\tMain St, Austin, TX\nBo\tElm St, Boston, MA\n",
        {},
        [("name", "address"), ("Ann", "Main St, Austin, TX"), ("Bo", "Elm St, Boston, MA")],
    ),
    "a title with a comma above decimal commas": (
        "Sales, north\nname;share\nAnn;1,5\nBo;2,25\n",
        {},
        [("name", "share"), ("Ann", 1.5), ("Bo", 2.25)],
    ),
    "spaces after commas in the rows only": ("src,dst\na, b\nb, c\nc, a\n", {}, RING),
    "spaces around semicolons": ("src;dst\na ; b\nb ; c\nc ; a\n", {}, RING),
    "tabs after commas": ("src,\tdst\na,\tb\nb,\tc\nc,\ta\n", {}, RING),
    "spaces at the ends of rows": ("src,dst\na,b \nb,c \nc,a \n", {}, RING),
    "spaces here and there": (
        "src,dst\na,b\nb, c\nc,a\n",
        {"ignore_leading_white_space": True},
        RING,
    ),
    "spaces in quotes": ('a,b\nx," x"\ny," y"\n', {}, [("a", "b"), ("x", " x"), ("y", " y")]),
    "commas in quotes between spaces": ('id tags n\n1 "x, y" 2\n2 "u, v" 3\n', {}, TAGS),
    "commas between spaces": (
        "id tags n\n1 x,y 2\n2 u,v 3\n",
        {},
        [TAGS[0], (1, "x,y", 2), (2, "u,v", 3)],
    ),
    "stray quotes": (
        SONGS.format('7" single'),
        {"quote": ""},
        [("name", "n"), ('"odd name', 1), ("plain", 2), ('7" single', 3), ("last", 4)],
    ),
    "rows in quotes": (
        SONGS.format('7"'),
        {"escape": '"'},
        [("name", "n"), ("odd name\t1\nplain\t2\n7", 3), ("last", 4)],
    ),
    "lines in quotes": ('a\tb\n"x\ny"\t1\n', {}, [("a", "b"), ("x\ny", 1)]),
    "thousands points": (
        THOUSANDS.format(";"),
        {"decimal": ","},
        [("city", "people"), ("A", 1200), ("B", 3450), ("C", 870)],
    ),
    "decimal points beside semicolons": ("a;b\n1.234;0.5\n", {}, [("a", "b"), (1.234, 0.5)]),
    "three decimals": ("a,b\nx,1.200\ny,3.450\n", {}, [("a", "b"), ("x", 1.2), ("y", 3.45)]),
    "years": ("country,2019,2020\nFR,67,2005\nDE,1983,84\nIT,5,6\n", {}, YEARS),
    "years below a title": (
        "People,,\ncountry,2019,2020\nFR,67,2005\nDE,1983,84\nIT,5,6\n",
        {},
        YEARS,
    ),
    "months": (
        "land,2020-01,2020-02\nFR,1,2\n",
        {},
        [("land", "2020-01", "2020-02"), ("FR", 1, 2)],
    ),
    "years of birth and death": (
        "Ada,1915,1952\nBob,1901,1990\n",
        {},
        [("column_1", "column_2", "column_3"), ("Ada", 1915, 1952), ("Bob", 1901, 1990)],
    ),
    "column numbers of pandas": (
        pd.DataFrame([[5, 6], [7, 8]]).to_csv(),
        {},
        [("column_1", "0", "1"), (0, 5, 6), (1, 7, 8)],
    ),
    "column numbers above text": (
        pd.DataFrame([["a", 6], ["b", 8]]).to_csv(index=False),
        {},
        [("0", "1"), ("a", 6), ("b", 8)],
    ),
    "an adjacency matrix": (
        ",5,9\n5,0,1\n9,1,0\n",
        {},
        [("column_1", "5", "9"), (5, 0, 1), (9, 1, 0)],
    ),
    "row names of R": (
        '"name" "n"\n"1" "Ann Lee" 5\n"2" "Bo" NA\n',
        {},
        [("column_1", "name", "n"), (1, "Ann Lee", 5), (2, "Bo", None)],
    ),
    "KONECT": (
        "% asym positive\n% 2 3 3\n1 2 5\n2 3 6\n",
        {},
        [("column_1", "column_2", "column_3"), (1, 2, 5), (2, 3, 6)],
    ),
    "files joined end to end": ("id,n\n1,2\n\ufeffid,n\n3,4\n", {}, [("id", "n"), (1, 2), (3, 4)]),
    "a last row with an empty field": (
        "a,b\nx,1\ny z,\n",
        {},
        [("a", "b"), ("x", 1), ("y z", None)],
    ),
    "a word that is too small for a sum": (
        "word,n\nthe,90\nof,70\nall,50\nto,30\n",
        {},
        [("word", "n"), ("the", 90), ("of", 70), ("all", 50), ("to", 30)],
    ),
    "edges between vertices that are numbered as they come": (
        "0,1\n2,3\n4,1\n",
        {},
        [("column_1", "column_2"), (0, 1), (2, 3), (4, 1)],
    ),
    "a footnote after a blank row": ("a,b\nx,1\n,\n* provisional,\n", {}, [("a", "b"), ("x", 1)]),
    "a note in the last field": (
        'a,b\n1,"x\nSource: y"\n',
        {},
        [("a", "b"), (1, "x\nSource: y")],
    ),
    "gaps in one column": (
        "n\n\n1\n\n\n2\n\n",
        {},
        [("n",), (None,), (1,), (None,), (None,), (2,)],
    ),
    "gaps in quoted text": ('"t"\n\n"a"\n""\n\n', {}, [("t",), (None,), ("a",), ("",), (None,)]),
    "a title above one column": ("Report\n\nn\n1\n2\n", {}, [("n",), (1,), (2,)]),
    "a gap as pandas writes it": (
        pd.DataFrame({"x": [0.5, None]}).to_csv(index=False),
        {},
        [("x",), (0.5,), (None,)],
    ),
}


@pytest.mark.parametrize("case", READ)
def test_csv_files(csv_table, case):
    content, parameters, expected = READ[case]
    table = csv_table(content, **parameters)
    assert (cells(table), table.dropped()) == (repr(expected), {})


ASKED = [
    ("src,dst\na,b\nb, c\nc,a\n", "both 'c' and ' c'.* `ignore_leading_white_space`"),
    ("src,dst\na,b\nb ,c\nc,a\n", "both 'b' and 'b '.* `ignore_trailing_white_space`"),
    (SONGS.format('7" single'), "Line 2 .*odd name.* set `quote` to ''"),
    (SONGS.format('7"'), "Line 2 .* look like rows.* set `quote` to ''"),
    (SONGS.format('"other name'), "Line 2 .* set `quote` to ''"),
    ('a\tb\n1\t"Weird Al" Yankovic\n', "Line 2 .* set `quote` to ''"),
    ("a,b\n" + "1,x\n" * 20_000 + '2,"say "hi" now"\n', "Line 20,002 .* set `quote` to ''"),
    *((THOUSANDS.format(mark), "could have thousands points.* `decimal`") for mark in ";\t,"),
    (THOUSANDS.format(";").replace(".", ","), "could have thousands commas"),
    ("a;b\nx;1.234\n", "'1.234', could have thousands points"),
    ("a\tb\n0,5\t1.234\n", "'1.234', could have thousands points"),
    ("country,2019,2020\nFR,1950,2010\nDE,2001,1990\n", "names or data.* `header`"),
    ("country,2020\nFR,67\nDE,83\n", "names or data"),
    ("country,2020,2019\nFR,1999,2000\nDE,2001,1980\n", "names or data"),
    ("1,2,unknown\n3,4,5\n6,7,8\n", "names or data"),
    ("Calls,\nsrc,dst\na,b\nb,c\n", "'Calls' .* a title .* `skip_rows`"),
    ("tags\na|b\nc|d\ne|f\n", "'tags' .* a column of lists .* `delimiter`"),
    ("Film genres\nWar;Drama;Crime\nDrama;Comedy;Music\n", "'Film genres' .* a column of lists"),
    ("a,b\nx,1\ny,2\nTotal,3\nPrinted,2024-01-31\n", "'Total'.* `footer_rows` to 1"),
    ("a,b,c\nx,1,EUR\ny,2,EUR\nTotal,3,EUR\n", "'Total'.* `totals_row`"),
    ("shop,1,2,3\nA,5,9,7\n", "names or data"),
    ("0,1\n0.5,0.25\n0.1,0.7\n", "names or data"),
    ("land,n\nTotal,3\nA,1\nB,2\n", "looks like totals.* `units_row`"),
    ("a,b\nx,1\ny,2\n\nMade by hand,\n", "'Made by hand'.* `footer_rows` to 1"),
    ("band,albums\nABBA,9\n*NSYNC,\n", "NSYNC'.* `footer_rows` to 1"),
    ("a;b\nx;900\ny;300\nTotal;1.200\nPrinted;2024-01-31\n", "'Total'.* `footer_rows` to 1"),
    (pd.DataFrame([[5, 7, 9], [11, 3, 4]]).to_csv(index=False), "names or data"),
    ("src,dst\n" + "a,b\n" * 300 + "b, a\n" * 8, "last rows .* `ignore_leading_white_space`"),
]


@pytest.mark.parametrize(("content", "message"), ASKED, ids=range(len(ASKED)))
def test_what_is_ambiguous_is_asked_about(csv_table, content, message):
    with pytest.raises(BoxError, match=message):
        csv_table(content)


@pytest.mark.parametrize(("ignore", "last"), [(True, "a"), (False, " a")])
def test_spaces_that_begin_late_are_as_the_user_says(csv_table, ignore, last):
    table = csv_table("src,dst\n" + "a,b\n" * 300 + "b, a\n" * 8, ignore_leading_white_space=ignore)
    assert table.to_polars().row(-1) == ("b", last)


def test_the_type_number_does_not_settle_the_decimal_mark(csv_table):
    with pytest.raises(BoxError, match="thousands points"):
        csv_table(THOUSANDS.format(";"), types={"people": "number"})


def test_rows_with_stray_quotes_can_be_dropped(csv_table):
    table = csv_table('a,b\n1,"x" y\n2,"z"\n', error_handling="DROPMALFORMED")
    assert table.to_polars().rows() == [(2, "z")]
    assert table.dropped()["a quote is out of place"]["row"].to_list() == ['1,"x" y']


def test_empty_lines_are_dropped_rows_only_where_they_could_be_values(csv_table):
    assert csv_table("a,b\n\n1,2\n  \n3,4\n\n").dropped() == {}
    assert csv_table("name\nAnn\nBob\n\n").dropped() == {}
    assert (
        csv_table("name\nAnn\n\nBob\n").dropped()["the line is empty (`skip_blank_rows`)"].height
        == 1
    )


@pytest.mark.filterwarnings("error")
def test_rows_of_only_delimiters_are_listed_but_not_announced(csv_table):
    table = csv_table("a,b\n1,2\n,\n,\n")
    assert table.to_polars().rows() == [(1, 2)]
    assert table.dropped()["every field is empty"].height == 2


@pytest.fixture(params=["csv", "csv.gz", "xlsx"])
def saved(request, csv_table, local_ws, tmp_path):
    """Reads rows that were saved in each format."""

    def table(rows, **parameters):
        if request.param == "xlsx":
            return local_ws.import_excel(workbook(tmp_path / "a.xlsx", data=rows), **parameters)
        csv.writer(text := io.StringIO()).writerows(rows)
        return csv_table(text.getvalue(), f"a.{request.param}", **parameters)

    return table


SALES = [("id", "n"), (1, 10), (2, 20), (3, 30)]


@pytest.mark.parametrize(
    "footer",
    [
        [("Total", 60), ("Source: our books", "")],
        [(), ("Gesamt", 60), (), ("Figures are provisional",), ("Source: A", " B and C")],
        [("All", 60)],
        [("Total sales", 60), ("Average", 20)],
    ],
)
def test_totals_are_asked_about_whatever_is_below_them(saved, footer):
    with pytest.raises(BoxError, match=r"a row begins with '[TGA].* `totals_row`"):
        saved(SALES + footer)
    assert cells(saved(SALES + footer, totals_row=True)) == repr(SALES)


def test_the_margins_of_pandas_are_asked_about(saved):
    frame = pd.DataFrame({"a": [*"xxy"], "b": [*"uvu"], "n": [1, 2, 3]})
    pivot = frame.pivot_table("n", ["a", "b"], aggfunc="sum", margins=True).reset_index()
    with pytest.raises(BoxError, match="begins with 'All'"):
        saved([list(pivot), *pivot.values.tolist()])


def test_notes_below_a_table_are_skipped(saved):
    table = saved([*SALES, (), ("Provisional",), ("Source: our books",)])
    assert cells(table) == repr(SALES)
    assert "Skipped 2 rows below the table (`footer_rows`)." in table.notes
    assert cells(saved([*SALES, ("Printed on", "Monday")], footer_rows=1)) == repr(SALES)
    assert saved([*SALES, ("Source: x", "")], footer_rows=0).counts() == {"rows": 4}


def test_a_title_above_two_columns(saved):
    rows = [("Month", "Year"), (1, 2024), (2, 2024), (3, 2025)]
    assert cells(saved([("Sales", ""), *rows])) == repr(rows)


def test_years_as_column_names_in_a_sheet(local_ws, tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["People"], ["country", 2019, 2020], *YEARS[1:]])
    assert cells(local_ws.import_excel(path)) == repr(YEARS)


def test_merged_labels_are_repeated(local_ws, tmp_path):
    frame = pd.DataFrame({"a": [*"xxxy"], "b": [1, 1, 2, 2], "c": [*"uvuv"], "n": [1, 2, 3, 4]})
    path = tmp_path / "a.xlsx"
    frame.set_index(["a", "b", "c"]).to_excel(path, engine="xlsxwriter", startrow=2, startcol=1)
    assert local_ws.import_excel(path).to_polars().equals(pl.from_pandas(frame))


@pytest.mark.parametrize("format", ["csv", "excel"])
def test_monthly_files_whose_columns_change(ws, tmp_path, format):
    def save(month, *rows):
        if format == "excel":
            return workbook(tmp_path / month, data=rows)
        with open(tmp_path / month, "w", newline="") as file:
            return csv.writer(file).writerows(rows)

    def table(**parameters):
        return getattr(ws, f"import_{format}")(tmp_path / "*", **parameters)

    save("1", ("id", "price", "fee", "code"), ("a", 2, "", 7))
    save("2", ("price", "id", "fee", "code", "extra"), (2.5, "b", 3, "x", 9))
    expected = [("a", 2.0, None, "7", None), ("b", 2.5, 3, "x", 9)]
    assert cells(table()) == repr([("id", "price", "fee", "code", "extra"), *expected])
    assert "'extra' is undefined in the rows of 1 of the 2 files" in " ".join(table().notes)
    save("3", ("id", "cost"), ("c", 4))
    with pytest.raises(BoxError, match=r"different columns.* `imported_columns`"):
        table()
    chosen = table(imported_columns=["id", "extra"])
    assert cells(chosen) == repr([("id", "extra"), ("a", None), ("b", 9), ("c", None)])


def test_moments_in_json_and_sheets_are_keys_as_written(local_ws, tmp_path):
    rows = [("src", "dst"), ("2024-01-02 10:00", "2024-01-02 10:00:00")]
    (tmp_path / "a.json").write_text(json.dumps([dict(zip(*rows, strict=True))]))
    sheet = local_ws.import_excel(workbook(tmp_path / "a.xlsx", data=rows))
    for table in local_ws.import_json(tmp_path / "a.json"), sheet:
        graph = table.use_table_as_graph(src="src", dst="dst")
        assert graph.to_polars()["id"].to_list() == list(rows[1])


def test_integers_with_signs_are_keys_as_written(csv_table):
    graph = csv_table("a,b\n+7,7\n-0,0\n").use_table_as_graph(src="a", dst="b")
    assert sorted(graph.to_polars()["id"]) == ["+7", "-0", "0", "7"]


def test_a_cell_in_a_far_corner_counts_towards_memory(local_ws, tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "name")
        sheet.write("AB1000", "stray")
    monkeypatch.setattr(excel, "expect", lambda seconds, memory: forecasts.append(memory))
    monkeypatch.setattr(excel, "MEMORY_PER_BYTE", 0)
    forecasts = []
    local_ws.import_excel(tmp_path / "a.xlsx", header=True)
    assert forecasts == [28 * 1000 * excel.MEMORY_PER_CELL]
