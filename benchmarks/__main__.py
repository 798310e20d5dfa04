"""Runs benchmark suites and prints their tables."""

import argparse
import importlib
import sys
import time
import traceback

from benchmarks import pages
from benchmarks.comparison import compare


def parse_options() -> argparse.Namespace:
    suites = [suite for page in pages.PAGES for suite in pages.suites_of(page)]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        default=list(pages.PAGES),
        help=f"whole pages ({', '.join(pages.PAGES)}) or single suites ({', '.join(suites)})",
    )
    parser.add_argument("--edges", type=int, default=10_000_000, help="scales all inputs")
    parser.add_argument("--repeats", type=int, default=3, help="the most runs of one job")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--only", default="", help="run only the jobs that match this pattern")
    output.add_argument("--write", action="store_true", help="put the tables into their pages")
    options = parser.parse_args()
    if unknown := set(options.names) - {*pages.PAGES, *suites}:
        parser.error(f"there is no page or suite named {', '.join(unknown)}")
    return options


def measure(name: str, options: argparse.Namespace) -> None:
    suite = importlib.import_module(f"benchmarks.suites.{name}")
    commit, start = pages.current_commit(), time.perf_counter()
    rows = suite.run(options) if hasattr(suite, "run") else compare(suite.CASES, options)
    table = pages.markdown(rows)
    print(f"\n{name}, in {time.perf_counter() - start:.0f} s\n\n{table}\n", flush=True)
    if options.write:
        command = f"python -m benchmarks {name} --edges {options.edges} --repeats {options.repeats}"
        pages.publish(name, f"Measured at {commit} with `{command}`.\n\n{table}")


def main() -> None:
    options, failed = parse_options(), []
    for name in options.names:
        for suite in pages.suites_of(name) if name in pages.PAGES else [name]:
            try:
                measure(suite, options)
            except Exception:  # A long run goes on with the other suites.
                traceback.print_exc()
                failed.append(suite)
    if failed:
        sys.exit(f"These suites failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
