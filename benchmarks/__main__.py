"""Runs benchmark suites, and with --write puts their tables into the manual."""

import argparse
import importlib
import pkgutil

from benchmarks import pages, suites
from benchmarks.comparison import compare


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", default=known, help=f"any of: {', '.join(known)}")
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="run the jobs that match this pattern")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    for name in options.suites:
        suite = importlib.import_module(f"{suites.__name__}.{name}")
        table = suite.run(options) if hasattr(suite, "run") else compare(suite, options)
        print(f"\n{name}\n", *pages.markdown(table), "", sep="\n")
        if options.write:
            arguments = f"--edges {options.edges} --repeats {options.repeats}"
            pages.publish(name, arguments, table, partial=bool(options.only))


if __name__ == "__main__":
    main()
