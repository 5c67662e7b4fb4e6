"""Run the tests on the Windows build of CPython, under Wine, with the core compiled by MinGW.

It needs micromamba, Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32, and the C files that
`pip install -e .` leaves in build/cython. Arguments are passed on to pytest.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON, PREFIX = ROOT / "build/windows/python", ROOT / "build/windows/wine"
PACKAGES = PYTHON / "Lib/site-packages"
C_SOURCES = ROOT / "build/cython/src/tracesym"
# Wine's own C runtime lacks functions that numpy calls.
WINE = {"WINEPREFIX": str(PREFIX), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "ucrtbase=n,b"}


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def wine(*command: str | Path) -> int:
    """Run a Windows program. Its standard streams are pipes, since Wine may reject other kinds."""
    with subprocess.Popen(
        ["wine", *command],
        cwd=ROOT,
        env=os.environ | WINE | {"TRACESYM_TEST_HOST_PATH": os.environ["PATH"]},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout
        while piece := os.read(process.stdout.fileno(), 1 << 16):
            os.write(sys.stdout.fileno(), piece)
    return process.returncode


def install_python_and_dependencies() -> None:
    if not PYTHON.exists():
        channel = "--platform", "win-64", "--override-channels", "-c", "conda-forge"
        run("micromamba", "create", "-qy", "-p", PYTHON, *channel, "python=3.11")
    if not PREFIX.exists():
        wine("winecfg", "-v", "win10")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    # pip decides on a dependency's markers for the system that it runs on, so it misses colorama.
    wanted = [*project["dependencies"], "colorama", "tzdata", "pandas"]
    for extra in ("parquet", "test"):  # Dask and mypy are left out, as Wine cannot run them.
        wanted += project["optional-dependencies"][extra]
    platform = "--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:"
    install = sys.executable, "-m", "pip", "install", "-q", "--upgrade", "--no-compile"
    run(*install, "--target", PACKAGES, *platform, *wanted)


def compile_module(source: Path) -> Path:
    module = (ROOT / "build/windows/core" / source.relative_to(C_SOURCES)).with_suffix(".pyd")
    if not module.exists() or module.stat().st_mtime < source.stat().st_mtime:
        module.parent.mkdir(parents=True, exist_ok=True)
        python = "-I", PYTHON / "include", "-L", PYTHON / "libs", "-lpython311"
        run("x86_64-w64-mingw32-gcc", "-O1", "-DMS_WIN64", "-shared", source, *python, "-o", module)
    return module


def install_tracesym() -> None:
    package = PACKAGES / "tracesym"
    shutil.rmtree(package, ignore_errors=True)
    not_installed = shutil.ignore_patterns("*.so", "*.pxd", "__pycache__")
    shutil.copytree(ROOT / "src/tracesym", package, ignore=not_installed)
    metadata = PACKAGES / "tracesym.egg-info"
    shutil.copytree(ROOT / "src/tracesym.egg-info", metadata, dirs_exist_ok=True)
    sources = sorted(C_SOURCES.rglob("*.c"))
    with ThreadPoolExecutor(os.cpu_count()) as compilers:
        for source, module in zip(sources, compilers.map(compile_module, sources), strict=True):
            place = package / source.relative_to(C_SOURCES)
            shutil.copyfile(module, place.with_suffix(".cp311-win_amd64.pyd"))


if __name__ == "__main__":
    install_python_and_dependencies()
    install_tracesym()
    os.environ["TRACESYM_MUST_COMPILE"] = "1"
    with tempfile.TemporaryDirectory() as folder:  # The host's programs must see the tests' files.
        pytest = "-m", "pytest", "-p", "no:cacheprovider", f"--basetemp={folder}"
        sys.exit(wine(PYTHON / "python.exe", *pytest, *sys.argv[1:]))
