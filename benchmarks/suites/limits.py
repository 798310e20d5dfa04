"""How long work goes on after Stop, and what becomes of work that outgrows a `ulimit` of 1 GB."""

import argparse

from benchmarks.comparison import is_chosen
from benchmarks.pages import Row
from benchmarks.processes import report_of
from benchmarks.scripts.limits import OUTGROWN, STOPPED


def run(options: argparse.Namespace) -> list[Row]:
    jobs = [job for job in [*STOPPED, *OUTGROWN] if is_chosen(job, options)]
    return [{"Job": job, **report_of("limits", job, options.edges)} for job in jobs]
