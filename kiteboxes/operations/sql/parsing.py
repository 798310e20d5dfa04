"""From SQL text to a syntax tree, within limits that keep planning quick."""

import functools
import itertools
from typing import Any, ClassVar

from sqlglot import exp, parser, tokens
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from kiteboxes.errors import KiteboxesError

Node = exp.Expr

MOST_CHARACTERS = 100_000
MOST_BRACKET_LEVELS = 25
MOST_TREE_LEVELS = 150
MOST_RETRIES_PER_TOKEN = 100
"""The parser tries one reading after another, which on odd input could take for ever."""

_NESTING = {
    **dict.fromkeys([TokenType.L_PAREN, TokenType.L_BRACKET], 1),
    **dict.fromkeys([TokenType.R_PAREN, TokenType.R_BRACKET], -1),
}
_TOO_DEEP = (
    f"The SQL is nested too deeply. The limits are {MOST_BRACKET_LEVELS} levels of brackets and "
    f"{MOST_TREE_LEVELS} operators in a chain. Split it with WITH, or over several boxes."
)
_OWN_SYNTAX = ("CAST", "TRY_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM")


class _Kiteboxes(Dialect):
    """Spark's quotes and null order. Calls stay as written, for `functions` to give meaning."""

    NORMALIZE_FUNCTIONS = "lower"

    class Tokenizer(tokens.Tokenizer):
        IDENTIFIERS: ClassVar[list[Any]] = ["`", '"']
        STRING_ESCAPES: ClassVar[list[str]] = ["'", "\\"]
        KEYWORDS: ClassVar[dict[str, TokenType]] = {
            **tokens.Tokenizer.KEYWORDS,
            "<=>": TokenType.NULLSAFE_EQ,
        }

    class Parser(parser.Parser):
        FUNCTIONS: ClassVar[dict[str, Any]] = {}
        FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
            name: parser.Parser.FUNCTION_PARSERS[name] for name in _OWN_SYNTAX
        }
        ARRAY_CONSTRUCTORS: ClassVar[dict[str, Any]] = {}
        IS_PREDICATE_PRECEDENCE = parser.IsPredicatePrecedence.LOW
        # Otherwise each JOIN without ON doubles the time to parse.
        ADD_JOIN_ON_TRUE = True
        retries_left = 0

        def _retreat(self, index: int) -> None:
            self.retries_left -= max(0, self._index - index)
            if self.retries_left < 0:
                raise KiteboxesError(_TOO_DEEP)
            super()._retreat(index)

        def _warn_unsupported(self) -> None:
            """A statement that is no query gets an error of ours instead of a log line."""


def parse(sql: str) -> Node:
    """The tree of one statement or expression. Callers must not change it."""
    if len(sql) > MOST_CHARACTERS:
        raise KiteboxesError(
            f"The SQL has {len(sql):,} characters, and the limit is {MOST_CHARACTERS:,}. "
            "Put long lists of values in a table and join it."
        )
    try:
        return _parse(sql)
    except RecursionError:
        raise KiteboxesError(_TOO_DEEP) from None
    except ParseError as error:
        overflowed = isinstance(error.__cause__, RecursionError)
        raise KiteboxesError(_TOO_DEEP if overflowed else _syntax_error(error)) from None
    except SqlglotError:
        raise KiteboxesError("The SQL has a quote or a comment that is not closed.") from None


@functools.lru_cache(maxsize=64)
def _parse(sql: str) -> Node:
    dialect = _Kiteboxes()
    words: list[Token] = dialect.tokenize(sql)
    levels = itertools.accumulate(_NESTING.get(word.token_type, 0) for word in words)
    if max(levels, default=0) > MOST_BRACKET_LEVELS:
        raise KiteboxesError(_TOO_DEEP)
    reader = _Kiteboxes.Parser(dialect=dialect)
    reader.retries_left = min(MOST_RETRIES_PER_TOKEN * len(words), MOST_CHARACTERS)
    trees = [t for t in reader.parse(words, sql) if t and not isinstance(t, exp.Semicolon)]
    if len(trees) != 1:
        raise KiteboxesError(f"It takes one SQL statement or expression, not {len(trees)}.")
    level: list[Node] = trees
    for _ in range(MOST_TREE_LEVELS + MOST_BRACKET_LEVELS):
        level = [child for node in level for child in node.iter_expressions()]
        for node in level:
            if isinstance(node, exp.Identifier) and node.quoted and "start" in node.meta:
                node.meta["double quoted"] = sql[node.meta["start"]] == '"'
    if level:
        raise KiteboxesError(_TOO_DEEP)
    return trees[0]


def _syntax_error(error: ParseError) -> str:
    if not error.errors:
        return f"The SQL is not valid: {error}"
    found = error.errors[0]
    around = f"{found['start_context'][-30:]}{found['highlight']}{found['end_context'][:20]}"
    return (
        f"The SQL is not valid at {found['highlight']!r} in line {found['line']}: "
        f"{' '.join(around.split())}\nA name that is also a SQL word needs `backticks`."
    )


def written(node: Node) -> str:
    """The node as SQL, for messages and for the names of columns."""
    return node.sql(_Kiteboxes, comments=False)


def unsupported(node: Node) -> KiteboxesError:
    return KiteboxesError(f"This SQL is not supported: {written(node).strip()[:200]}")


def require_only(node: Node, *understood: str) -> None:
    """Refuses a node with any other part, which would otherwise be silently ignored."""
    for name, part in node.args.items():
        if part and name not in understood:
            part = part[0] if isinstance(part, list) else part
            raise unsupported(part if isinstance(part, Node) else node)


def bare(node: Node) -> Node:
    """The node without brackets around it."""
    while isinstance(node, exp.Paren):
        node = node.this
    return node


def double_quoted(node: Node) -> bool:
    """Whether it is a lone "x", which may be a name or text."""
    alone = isinstance(node, exp.Column) and not node.table
    return alone and bool(node.this.meta.get("double quoted"))


def is_call(node: Node, *names: str) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() in names


def conjuncts(condition: Node | None) -> list[Node]:
    """The conditions that AND joins."""
    if condition is None:
        return []
    condition = bare(condition)
    if isinstance(condition, exp.And):
        return [*conjuncts(condition.this), *conjuncts(condition.expression)]
    return [condition]
