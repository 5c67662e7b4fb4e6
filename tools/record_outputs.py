"""Run every command on every trace under some folders, and keep all that each run gives.

Record before a refactoring and after it, and `diff -r` the two: it shows what changed, though not
what is right.
"""

import argparse
import hashlib
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from tracesym.cli.main import main as tracesym

_WITH_SYMBOLS = """
    info
    info --json
    doctor
    doctor --json
    doctor --json --match-by-name
    symbolize -o out
    symbolize -o out --bundle
    symbolize -o out --symbols-only --packets frame
    to-pprof
    to-pprof --dump all --names short
    to-pprof --since 1 --no-annotations
    to-pprof --kind cpu --from 100ms --for-r
    to-pprof --kind heap --min-coverage 45
    to-folded --threads prefix --cold
    to-tables -o tables
    top
    top --by thread --json
    top --by line --process 15
    leaks --all
    leaks --json
    diff TRACE --json
    diff TRACE -o out.pb.gz
    flamegraph -o out.html
    flamegraph -o out.html --base TRACE
    merge -o out -j 1 --json
    merge TRACE -o out -j 1 --names short --label-source
"""
_STAND_IN = ("profile TRACE --output-dir out", "symbolize TRACE out", "bundle TRACE out")


def commands(trace: Path) -> Iterator[list[str]]:
    for line in _WITH_SYMBOLS.strip().splitlines():
        name, *flags = line.split()
        yield [name, "TRACE", *flags, "--no-discover", "--no-cache"]
    for line in _STAND_IN:
        yield ["traceconv", *line.split(), "--no-auto-symbol-paths"]
    for pprof in sorted(trace.parent.glob("peer/*.1.*.pb")):
        yield ["top", str(pprof), "--names", "short"]
        yield ["merge", str(pprof), "TRACE", "-o", "out", "-j", "1", "--no-discover"]


def outcome(arguments: list[str]) -> Iterator[str]:
    out, err = io.TextIOWrapper(printed := io.BytesIO(), "utf-8"), io.StringIO()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        with redirect_stdout(out), redirect_stderr(err):
            yield f"exit {tracesym(arguments)}"
        out.flush()
        yield from printed.getvalue().decode().splitlines()
        yield from (f"stderr: {line}" for line in err.getvalue().splitlines())
        for path in sorted(path for path in Path().rglob("*") if path.is_file()):
            yield f"file {path}: {hashlib.sha256(path.read_bytes()).hexdigest()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path, help="the folder to write")
    parser.add_argument("folders", nargs="+", type=Path, help="each holds CASE/trace.pftrace")
    arguments = parser.parse_args()
    arguments.record.mkdir(parents=True, exist_ok=True)
    os.environ["TRACESYM_CACHE_DIR"] = os.devnull
    for folder in arguments.folders:
        for trace in sorted(folder.resolve().glob("*/trace.pftrace")):
            symbols = trace.with_name("symbols")
            os.environ["PERFETTO_BINARY_PATH"] = str(symbols) if symbols.exists() else ""
            lines = []
            for command in commands(trace):
                lines.append(f"$ {' '.join(command)}")
                lines += outcome([str(trace) if word == "TRACE" else word for word in command])
            record = arguments.record / f"{trace.parent.name}.txt"
            record.write_text("\n".join(lines) + "\n", errors="backslashreplace")


if __name__ == "__main__":
    main()
