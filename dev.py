"""Sets up a virtual environment in .venv, then runs a task in it. It needs only Python.

python dev.py tutorial    opens the Flight Routes tutorial in JupyterLab
python dev.py test        runs the tests; further arguments go to pytest
python dev.py cluster     runs the tests that need a Dask cluster
python dev.py strict      runs the box tests with bounds checks, on the paths for large inputs
python dev.py heavy       runs the tests that need a browser, Spark, R, a database server or PyTorch
python dev.py oldest      runs the tests of files and databases on the oldest allowed libraries
python dev.py check       runs the linters and type checkers
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
FRONT_END = ROOT / "kiteboxes" / "widgets" / "frontend"
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
PYTORCH = "torch==2.13.0"
EMULATOR = ["bqemulator==1.4.0", "numpy"]
WITHOUT_KERNELS = [
    "appending", "charts", "columnar_files", "databases", "filter_language",
    "graph_files_of_other_programs", "import_csv", "line_ends", "ordinary_tables", "publishing",
    "python_boxes", "r_boxes", "snapshots", "sql_names", "table_formats", "types_survive", "urls",
    "views", "without_pytorch",
]  # fmt: skip
"""These box tests are slow, and are not about kernels or sizes, so `strict` leaves them out."""


def run(program: str, *arguments: str) -> None:
    path = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    command = [shutil.which(program, path=path) or program, *arguments]
    if code := subprocess.call(command, cwd=ROOT, env=os.environ | {"PATH": path}):
        sys.exit(code)


def set_up(extra: str, with_pip: str = "") -> None:
    """Installs the package with that extra, unless nothing that goes into it has changed.

    `with_pip` is installed first, and by pip, since uv ignores pip's settings.
    """
    sources = [ROOT / "pyproject.toml", *FRONT_END.glob("*.*"), *FRONT_END.glob("src/**/*.*")]
    state = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()
    stamp = PROGRAMS.parent / f"installed-{extra}"
    if stamp.exists() and stamp.read_text() == state:
        return
    if not shutil.which("uv", path=PROGRAMS):
        venv.create(PROGRAMS.parent, with_pip=True)
        run("python", "-m", "pip", "install", "--quiet", "uv")
    if with_pip:
        run("python", "-m", "pip", "install", "--quiet", with_pip)
    options = ["--system-certs", "--compile-bytecode", "--reinstall-package=kiteboxes"]
    run("uv", "pip", "install", f"--python={PROGRAMS.parent}", *options, "-e", f".[{extra}]")
    stamp.write_text(state)


def tutorial(*arguments: str) -> None:
    set_up("lab")
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    run("jupyter", "lab", "tutorials/flight-routes.ipynb", *as_root, *arguments)


def test(*arguments: str) -> None:
    run_tests("not heavy and not on_cluster", *arguments)


def cluster(*arguments: str) -> None:
    run_tests("not heavy and on_cluster", *arguments)


def run_tests(markers: str, *arguments: str) -> None:
    set_up("dev")
    # One more than the cores, since tests of the cluster and the browser often wait.
    processes = min(4, (os.cpu_count() or 1) + 1)
    run("pytest", f"--numprocesses={processes}", "--dist=loadgroup", f"-m{markers}", *arguments)


def strict(*arguments: str) -> None:
    os.environ.update(NUMBA_BOUNDSCHECK="1", KITEBOXES_LARGE_ROWS="0")
    ignored = [f"--ignore=tests/boxes/test_{subject}.py" for subject in WITHOUT_KERNELS]
    test("--one-engine", "--override-ini=testpaths=tests/boxes", *ignored, *arguments)


def heavy(*arguments: str) -> None:
    # Where pip's settings offer a CPU build, this saves gigabytes of CUDA libraries.
    set_up("heavy-test", with_pip=PYTORCH)
    # The BigQuery emulator needs an older SQLGlot than we do, and NumPy without saying so.
    emulator = str(PROGRAMS.parent / "bqemulator")
    run("uv", "venv", "-q", "--allow-existing", f"--python={PROGRAMS.parent}", emulator)
    run("uv", "pip", "install", "-q", "--system-certs", f"--python={emulator}", *EMULATOR)
    run("pytest", "--numprocesses=2", "--dist=loadgroup", "-mheavy", *arguments)


def oldest(*arguments: str) -> None:
    import tomllib  # Not at the top, so that an older Python gets as far as our message.

    set_up("dev")
    folder, pins = PROGRAMS.parent / "oldest", PROGRAMS.parent / "oldest.txt"
    pins.unlink(missing_ok=True)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    tools = {"lab", "test", "heavy-test", "benchmarks", "dev"}
    # The heavy tests cover the extras that need PyTorch.
    extras = project["optional-dependencies"].keys() - tools - {"neural", "text"}
    lowest = ["--resolution=lowest-direct", "--no-deps", *(f"--extra={extra}" for extra in extras)]
    run("uv", "pip", "compile", "-q", "--system-certs", "pyproject.toml", *lowest, f"-o{pins}")
    run("uv", "venv", "-q", "--clear", f"--python={PROGRAMS.parent}", str(folder))
    wanted = ["--requirements=pyproject.toml", "--extra=test", f"--constraints={pins}"]
    run("uv", "pip", "install", "-q", "--system-certs", f"--python={folder}", *wanted)
    subjects = ["databases", "table_formats", "appending", "publishing", "columnar_files", "urls"]
    files = [f"tests/boxes/test_{subject}.py" for subject in subjects]
    python = str(folder / PROGRAMS.name / "python")
    run(python, "-m", "pytest", "-mnot heavy", "-knot cluster", *arguments, *files)


def check() -> None:
    set_up("dev")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run("lint-imports")
    run("npm", "run", "check", "--prefix", str(FRONT_END))


if __name__ == "__main__":
    tasks = {
        task.__name__: task for task in (tutorial, test, cluster, strict, heavy, oldest, check)
    }
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("kiteboxes needs Python 3.11 or later.")
    tasks[sys.argv[1]](*sys.argv[2:])
