"""Seeded queries from the grammar, each in our spelling and in Spark's."""

import itertools
import random
import string
from typing import NamedTuple

from tests.spark.data import ZONE
from tests.spark.grammar import CLAUSES, FORMS, LEAVES, QUERIES, WITHOUT_ZONE, Differs

EACH_ROW = "select {} from one"
IN_ORDER = "select {} from one order by id"
SHAPES = {
    **dict.fromkeys(FORMS, (EACH_ROW,)),
    "interval": (EACH_ROW,),
    "aggregate": ("select {} from one", "select {} from one group by q order by q"),
    "window": (IN_ORDER,),
    "query": ("{}",),
}
"""For each kind of SQL, the queries that it is put in."""


class Case(NamedTuple):
    kind: str
    shape: str
    zone: str
    ours: str
    spark: str
    moments: tuple[str, ...] = ()
    """The dates and timestamps that are computed on the way, in Spark's spelling."""


class Generator:
    def __init__(self, seed, zone):
        self.draw, self.zone = random.Random(f"{seed} {zone}"), zone
        self.moments = []
        self.forms = FORMS | CLAUSES | {"query": QUERIES}
        self.leaves = LEAVES | {"timestamp": ["z", "zz"]}
        if zone == "UTC":
            self.leaves["timestamp"] = ["t", "u", "t", "u", "timestamp '2024-02-29 12:00:00'"]
            self.forms |= {k: [*FORMS.get(k, []), *more] for k, more in WITHOUT_ZONE.items()}

    def cases(self):
        """Goes through all the forms again and again, with new arguments each time."""
        forms = [(kind, form) for kind in SHAPES for form in self.forms.get(kind, [])]
        if self.zone != "UTC":
            forms = [(kind, form) for kind, form in forms if "{timestamp}" in str(form)]
        while True:
            for kind, form in self.draw.sample(forms, len(forms)):
                self.moments = []
                sql = self._filled(kind, form, self.draw.choice([0, 0, 1, 2]))
                shape = self.draw.choice(SHAPES[kind])
                yield Case(kind, shape, self.zone, *sql, tuple(self.moments))

    def _expression(self, kind, depth):
        is_leaf = kind not in self.forms or depth <= 0 or self.draw.random() < 0.3
        if kind in self.leaves and is_leaf:
            return self._filled(kind, self.draw.choice(self.leaves[kind]), 0)
        return self._filled(kind, self.draw.choice(self.forms[kind]), depth - (kind in self.leaves))

    def _filled(self, kind, form, depth):
        template = form.ours if isinstance(form, Differs) else form
        pieces = list(string.Formatter().parse(template))
        holes = [self._expression(hole, depth) if hole else ("", "") for _, hole, *_ in pieces]
        ours, spark = (
            "".join(text + hole[side] for (text, *_), hole in zip(pieces, holes, strict=True))
            for side in (0, 1)
        )
        if isinstance(form, Differs):
            spark = form.spark.format(*(hole[1] for hole in holes))
        if kind in ("date", "timestamp"):
            self.moments.append(spark)
        return Differs(ours, spark)


def generate(seed, count):
    """A tenth of them have zoned timestamps."""
    shares = {"UTC": count - count // 10, ZONE: count // 10}
    return [
        case
        for zone, share in shares.items()
        for case in itertools.islice(Generator(seed, zone).cases(), share)
    ]
