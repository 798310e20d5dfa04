"""Making a name differ from those that are taken."""

import itertools
from collections.abc import Container, Iterable


def unused_name(name: str, taken: Container[str]) -> str:
    """The name itself, or else the first of `name_2`, `name_3` and so on that is not taken."""
    names = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2)))
    return next(each for each in names if each not in taken)


def distinct_names(names: Iterable[str]) -> list[str]:
    """A second `id` becomes `id_2`, unless another of the names is that already."""
    wanted = list(names)
    taken, result = set(wanted), dict[str, None]()
    for name in wanted:
        taken.add(free := unused_name(name, taken) if name in result else name)
        result[free] = None
    return list(result)
