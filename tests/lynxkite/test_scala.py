"""Expected values are what Scala gives on the example graph, worked by hand."""

import contextlib
import math

import hypothesis
import polars as pl
import pytest
from hypothesis import strategies as st

from kiteboxes.errors import KiteboxesError
from kiteboxes.lynxkite import scala, scala_to_sql
from kiteboxes.lynxkite.scala_evaluation import Evaluator
from kiteboxes.query.sql import parsing
from tests.lynxkite.writing import box, errors, on_example

INF = math.inf


def derived(lynxkite, code, of="vertex", **parameters):
    ws = lynxkite(on_example(f"Derive {of} attribute", output="o", expr=code, **parameters))
    return ws["it"].to_polars("vertices" if of == "vertex" else f"{of}_attributes")["o"].to_list()


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("age * 2 + 1", [41.6, 37.4, 101.6, 5]),
        ("1 - (age - 2) * -2", [37.6, 33.4, 97.6, 1]),
        ("math.log(age - 2) max 0", [math.log(18.3), math.log(16.2), math.log(48.3), 0]),
        ("Math.log(age.toInt / 20)", [0, -INF, math.log(2), -INF]),
        ("Math.pow(age.toInt, 2)", [400, 324, 2500, 4]),
        ("age max 19 min 30 + 1", [20.3, 19, 31, 19]),
        ("1 / 2 + -7 / 2 + -7 % 2 + 1 / 2.0", [-3.5] * 4),
        ("(age - 19) / (age.toInt - age.toInt)", [INF, -INF, INF, -INF]),
        ("math.round(-2.5) + age.floor", [18, 16, 48, 0]),
        ('if (age >= 18 && gender == "Male") 1.0 else 0.0', [1, 0, 1, 0]),
        ("if (!(age > 19 || age < 3)) 1\nelse if (age > 50) 2 else 3", [3, 1, 2, 3]),
        ("if (age > 19) Some(age) else None", [20.3, None, 50.3, None]),
        ("if (income > 1500) 1 else 0", [0, None, 1, None]),
        ("location(0).toInt + location.size", [42, 49, 3, -31]),
        ("Vector(age, 1).sum", [21.3, 19.2, 51.3, 3]),
        ("location.map(_.toInt * 2).sum", [-68, 132, 208, 236]),
        ("location.filter(x => x > 0).map(_ * 0 + 1).sum", [1, 2, 2, 1]),
        ("location.filter(_ > 100).map(_ * 0 + 1).size", [0, 0, 1, 1]),
        ("val d = age - 2; d * d", [18.3**2, 16.2**2, 48.3**2, 0]),
        ("// Twice.\nval `a b`: Double = age\n{ `a b` +\n `a b` } /* ! */", [40.6, 36.4, 100.6, 4]),
        ("name.length + greeting.take(2).length", [6, 5, 5, 14]),
        ('"1.5".toDouble + id.toInt', [1.5, 2.5, 3.5, 4.5]),
        ('name match { case "Eve" | "Bob" => 1\n case _ => 2 }', [2, 1, 1, 2]),
    ],
)
def test_numbers(lynxkite, code, expected):
    assert derived(lynxkite, code) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('name + "!"', "Isolated Joe!"),
        ('s"$name ($age) $$${age.toInt + 1}"', "Isolated Joe (2.0) $3"),
        ("name.toLowerCase", "isolated joe"),
        ('name.split(" ")(0)', "Isolated"),
        ('"a,b,,".split(",").size.toString', "2"),
        ("age.toString", "2.0"),
        ('1 + 2 + name + 1 + 2 + ""', "3Isolated Joe12"),
        (r'''"it's \"\\" + """a"b\n"""''', 'it\'s "\\a"b\\n'),
        ('name.substring(1, 3) + " x\\t".trim + name.replace("o", "0")', "soxIs0lated J0e"),
        ("Vector(age, age + 1).map(_ * 2)", [4.0, 6.0]),
        ('Set("Eve", "Bob").contains(name)', False),
        ('name.matches("I.*e") && name.startsWith("Is")', True),
    ],
)
def test_text_and_vectors(lynxkite, code, expected):
    assert derived(lynxkite, code)[3] == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("income.getOrElse(0.0)", [1000, 0, 2000, 0]),
        ("income.isDefined", [True, False, True, False]),
        ("income.map(_ * 2)", [2000, None, 4000, None]),
        ("income.map(x => 1).getOrElse(greeting.take(1).length + 1)", [1, 2, 1, 2]),
        ("if (income == None) age.get else 0.0", [0, 18.2, 0, 2]),
    ],
)
def test_options(lynxkite, code, expected):
    assert derived(lynxkite, code, defined_attrs="false") == expected


def test_edges_and_graph_attributes(lynxkite):
    gaps = derived(lynxkite, "src$age - dst$age + weight", "edge")
    assert gaps == pytest.approx([3.1, -0.1, 33, 36.1])
    assert derived(lynxkite, "`!vertex_count` / 3", "graph") == [1]


def test_our_integers_are_doubles_to_scala(lynxkite):
    code = '(degree / 2) + " " + degree'
    last = box("last", "Derive vertex attribute", {"graph": "it"}, output="o", expr=code)
    ws = lynxkite([*on_example("Compute degree"), last])
    assert ws["last"].to_polars()["o"][0] == "1.5 3.0"


def test_without_an_input_a_doubtful_plus_is_refused(lynxkite):
    def derive(box_id, code):
        return box(box_id, "Derive vertex attribute", {"graph": "in"}, output="o", expr=code)

    ws = lynxkite([box("in", "Input"), derive("sum", "math.sqrt(a + b)"), derive("?", "a + b")])
    assert ws["sum"].parameters["expr"] == "sqrt((`a` + `b`))"
    assert "adds numbers or joins text" in ws["?"].parameters["reason"]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("new java.util.Date()", "not understood"),
        ("name.hashCode", "`hashCode` of a String"),
        ("agee + 1", "Did you mean 'age'"),
        ("age\n- 1", "not understood"),
        ('if (age > 1) 1 else "x"', "mixes the types"),
        ("location.map(_ * age)", "names no attribute"),
        ("(" * 5000 + "1", "nested too deeply"),
        ("1" + " + 1" * 5000, "nested too deeply"),
        ("val a = age;" + "val a = a * a;" * 60 + "a", "over 100,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(lynxkite, code, reason):
    ws = lynxkite(on_example("Derive vertex attribute", output="o", expr=code))
    assert reason in errors(ws)["it"]
    assert ws.diagram["it"].kind == "untranslated_box"


_ATOMS = ["x", "s", "v", "o", "u", "1", "-2", "0.5", '"a"', 's"$x"', "None", "true", "_", "Set()"]
_FORMS = [
    *(f"{{}} {sign} {{}}" for sign in ["+", "-", "*", "/", "%", "==", "<", "&&", "max", "++"]),
    *(f"{{}}.{m}" for m in ["toInt", "toString", "size", "sum", "get", "isEmpty", "head", "name"]),
    *(f"{{}}.{m}({{}})" for m in ["map", "filter", "getOrElse", "contains", "split", "mkString"]),
    "({})", "!{}", "{}({})", "Some({})", "Vector({}, {})", "math.log({})", "x => {}",
    "if ({}) {} else {}", "{{ val x = {}; {} }}", 's"${{{}}}"', "{} match {{ case _ => {} }}",
]  # fmt: skip
_CODE = st.recursive(
    st.sampled_from(_ATOMS),
    lambda inner: st.builds(str.format, st.sampled_from(_FORMS), inner, inner, inner),
    max_leaves=9,
)
_DAMAGED = st.builds(
    lambda code, at, text: code[:at] + text + code[at + 1 :],
    _CODE,
    st.integers(0, 30),
    st.text("\"'`\\${}()\n/*.e1 é", max_size=3),
)


@hypothesis.settings(max_examples=400)
@hypothesis.given(_CODE | _DAMAGED | st.text())
def test_any_code_gives_valid_sql_or_a_clear_error(code):
    dtypes = {"x": pl.Int64(), "s": pl.String(), "v": pl.List(pl.Float64), "o": pl.Float64()}
    values = {"x": 3, "s": "a,b", "v": [1.0, 2.0]}
    with contextlib.suppress(KiteboxesError):
        assert isinstance(Evaluator(values.get).text(scala.parse_template(f"${{{code}}}")), str)
    try:
        sql = scala_to_sql.to_sql(
            code, lambda name: scala_to_sql.attribute(name, dtypes.get(name), name == "o"), "t"
        )
    except KiteboxesError:
        return
    assert parsing.parse(sql)
