"""What an installer is told, on platforms that the tests do not run on."""

import itertools
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
NETWORKIT_RELEASES = ["11.1", "11.2", "11.2.1", "11.2.2", "11.3"]


def plain_install(system, machine, python="3.12"):
    platform = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    requirements = map(Requirement, PROJECT["dependencies"])
    return [r for r in requirements if not r.marker or r.marker.evaluate(platform)]


@pytest.mark.parametrize(
    ("platform", "with_wheels"),
    [
        (("darwin", "arm64", "3.11"), ["11.2", "11.2.1"]),  # Later ones need macOS 26.
        (("darwin", "arm64", "3.13"), ["11.2", "11.2.1"]),
        (("darwin", "arm64", "3.14"), ["11.2.2", "11.3"]),
        (("linux", "aarch64", "3.13"), ["11.2"]),
        (("linux", "aarch64", "3.14"), ["11.2.2", "11.3"]),
        (("linux", "x86_64", "3.14"), ["11.2.2", "11.3"]),
        (("win32", "AMD64", "3.14"), ["11.2.2", "11.3"]),
    ],
)
def test_the_newest_allowed_networkit_has_a_wheel(platform, with_wheels):
    specifiers = [r.specifier for r in plain_install(*platform) if r.name == "networkit"]
    allowed = [v for v in NETWORKIT_RELEASES if all(v in each for each in specifiers)]
    assert allowed[-1] in with_wheels


def test_a_plain_install_has_time_zones_and_reads_http():
    assert {"tzdata", "aiohttp"} <= {r.name for r in plain_install("win32", "AMD64")}


def test_releases_that_are_known_to_fail_are_ruled_out():
    extras = PROJECT["optional-dependencies"]
    allowed = {r.name: r.specifier for r in map(Requirement, extras["database"] + extras["delta"])}
    assert "1.10.0" not in allowed["adbc-driver-postgresql"]
    assert "0.25.5" not in allowed["deltalake"]


def test_every_library_that_we_call_has_a_lower_bound():
    extras = PROJECT["optional-dependencies"]
    for_users = (
        extras[name] for name in extras.keys() - {"lab", "test", "heavy-test", "benchmarks", "dev"}
    )
    requirements = map(Requirement, itertools.chain(PROJECT["dependencies"], *for_users))
    assert [r.name for r in requirements if "0.0.1" in r.specifier] == ["tzdata"]
