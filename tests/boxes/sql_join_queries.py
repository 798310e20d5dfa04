"""Random queries of joins, subqueries and WITH, in the SQL that DuckDB and kiteboxes share."""

import itertools
import random

import polars as pl

TABLES = ("one", "two", "three")
COLUMNS = ("k", "j", "x")
AGGREGATES = ("count(*)", "count({})", "sum({})", "min({})", "max({})", "count(distinct {})")
JOINS = ("join",) * 4 + ("left join",) * 3 + ("right join", "full join", "semi join", "anti join")


def tables(seed):
    """Small tables with repeated keys and nulls. `id` is the row's position."""
    rng = random.Random(seed)
    values = [None, 0, 1, 1, 1, 2, 2, 3]
    return [
        pl.DataFrame(
            {"id": range(size), **{name: rng.choices(values, k=size) for name in COLUMNS}},
            dict.fromkeys(["id", *COLUMNS], pl.Int64),
        )
        for size in (9, 7, rng.choice([0, 1, *[6] * 10]))
    ]


class Queries:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.aliases = (f"t{i}" for i in itertools.count())
        self.tables = list(TABLES)

    def chance(self, probability):
        return self.rng.random() < probability

    def column(self, aliases):
        return f"{self.rng.choice(aliases)}.{self.rng.choice(COLUMNS)}"

    def value(self, aliases):
        forms = ["{}"] * 7 + ["{} + 1", "coalesce({}, 1)", "{} + {}", "coalesce({}, {})"]
        return self.rng.choice(forms).format(self.column(aliases), self.column(aliases))

    def link(self, left, right):
        operator = self.rng.choice(["="] * 8 + ["<", "<>", "is not distinct from"])
        sides = self.rng.sample([self.value(left), self.value(right)], 2)
        return f"({sides[0]} {operator} {sides[1]})"

    def simple(self, aliases):
        tests = ["= 1", "< 3", "> 0", "<> 2", "in (1, 2, 3)", "is null", "is not null", "<= 2"]
        return f"{self.value([self.rng.choice(aliases)])} {self.rng.choice(tests)}"

    def condition(self, aliases, depth):
        kind = self.rng.randrange(8 if depth else 5)
        if kind < 2:
            return self.simple(aliases)
        if kind == 2:
            return self.link(aliases, aliases)
        if kind < 5:
            shared = f"{self.link(aliases, aliases)} and " * (kind == 3)
            options = [f"{shared}{self.simple(aliases)} and {self.simple(aliases)}" for _ in "ab"]
            return f"({' or '.join(options)})"
        if kind == 5:
            return f"{self.rng.choice(['', 'not '])}exists {self.subquery(aliases, depth, '{}')}"
        if kind == 6:
            test = self.rng.choice(["in", "not in"])
            return f"{self.value(aliases)} {test} {self.subquery(aliases, depth, '{}')}"
        return f"{self.value(aliases)} <= {self.subquery(aliases, depth, self.aggregate('{}'))}"

    def aggregate(self, argument):
        return self.rng.choice(AGGREGATES).format(argument)

    def subquery(self, outer, depth, selected):
        source, aliases = self.source(0, self.rng.choice([1, 1, 2]))
        conditions = [self.link(outer, aliases) for _ in range(self.rng.choice([0, 1, 1, 2]))]
        conditions += [self.condition(aliases + outer, depth - 1)] * self.chance(0.4)
        where = " and ".join(conditions) or "true"
        return f"(select {selected.format(self.column(aliases))} from {source} where {where})"

    def relation(self, depth):
        if not depth or self.chance(0.7):
            return self.rng.choice(self.tables)
        if self.chance(0.25):
            operator = self.rng.choice(["union all", "union all", "union", "except"])
            return f"(({self.select(depth - 1, 2)}) {operator} ({self.select(0, 2)}))"
        return f"({self.select(depth - 1, 2)})"

    def source(self, depth, count):
        aliases = [next(self.aliases)]
        text, commas = f"{self.relation(depth)} {aliases[0]}", self.chance(0.25)
        for _ in range(count - 1):
            alias, kind = next(self.aliases), self.rng.choice(JOINS)
            on = [self.link(aliases, [alias]) for _ in range(self.rng.choice([1, 1, 1, 1, 1, 2]))]
            on += [self.condition([*aliases, alias], 0)] * self.chance(0.3)
            table = f"{self.relation(depth)} {alias}"
            text += f", {table}" if commas else f" {kind} {table} on {' and '.join(on)}"
            aliases += [alias] * (commas or kind not in ("semi join", "anti join"))
        return text, aliases

    def select(self, depth, most_tables):
        """A query with the columns k, j and x."""
        source, aliases = self.source(depth, self.rng.randint(max(1, most_tables - 2), most_tables))
        conditions = [
            self.condition(aliases, depth) for _ in range(self.rng.choice([0, 0, 1, 1, 2]))
        ]
        if " on " not in source:
            conditions += [self.link(aliases[:i], aliases[i:]) for i in range(1, len(aliases))]
        k, j, x = (self.value(aliases) for _ in COLUMNS)
        tail, kind = "", self.rng.randrange(10)
        if kind < 3:
            j, x = self.aggregate(j), self.aggregate(x)
            tail = "group by 1" + " having count(*) > 1" * self.chance(0.3)
        elif kind == 3:
            k, j, x = map(self.aggregate, (k, j, x))
        elif kind == 4:
            k = f"distinct {k}"
        elif kind == 5:
            tail = "order by 1, 2 desc, 3" + " limit 4" * self.chance(0.7)
        elif kind == 6 and depth:
            x = self.subquery(aliases, depth, self.aggregate("{}"))
        elif kind == 7:
            x = f"count(*) over (partition by {x})"
        where = " and ".join(conditions) or "true"
        return f"select {k} as k, {j} as j, {x} as x from {source} where {where} {tail}"

    def query(self):
        named = ""
        if self.chance(0.3):
            named = f"with named as ({self.select(0, 3)}) "
            self.tables += ["named"] * 2
        return named + self.select(self.rng.choice([0, 1, 1, 2]), 4)
