"""Fuzz one parser with atheris: python -m tools.fuzz TARGET.

A fault fails the run, and its input is saved in tests/fuzz/found, where the tests replay it.
`tools/fuzz_compiled` runs this on a core that has sanitizers.
"""

import argparse
import importlib
import pkgutil
import random
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tracesym"]):
    import tracesym

    for module in pkgutil.walk_packages(tracesym.__path__, "tracesym."):
        if not module.name.startswith(("tracesym.__main__", "tracesym.cli")):
            importlib.import_module(module.name)

from contextlib import suppress

from tools.fuzz_targets import ROOT, TARGETS, with_odd_field


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=300)
    arguments = parser.parse_args()
    target, found = TARGETS[arguments.target], ROOT / "tests/fuzz/found"
    found.mkdir(exist_ok=True)
    scratch, corpus = (Path(tempfile.mkdtemp(prefix="tracesym-fuzz-")) for _ in range(2))
    for number, seed in enumerate(target.seeds(scratch)):
        (corpus / str(number)).write_bytes(seed)
    warnings.simplefilter("error")

    def run_one(data: bytes) -> None:
        with suppress(tracesym.TracesymError):
            target.run(data, scratch)

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        if target.schema and seed % 4:
            return with_odd_field(data, target.schema, random.Random(seed))[:most]
        return bytes(atheris.Mutate(data, most))

    limits = [
        f"-max_total_time={arguments.seconds}",
        "-timeout=30",
        "-rss_limit_mb=4096",
        "-max_len=32768",
        "-print_final_stats=1",
    ]
    atheris.Setup(
        [sys.argv[0], str(corpus), *limits, f"-artifact_prefix={found}/{arguments.target}-"],
        run_one,
        custom_mutator=mutate,
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
