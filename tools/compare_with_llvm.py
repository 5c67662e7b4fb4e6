"""Measure how often the built-in symbolizer answers exactly as llvm-symbolizer does.

Random addresses in each file's .text must agree in function, file, line and inline chain.
Exits 1 if any file agrees on fewer than 99.9%.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from elftools.elf.elffile import ELFFile

import tracesym

Chain = list[tuple[str | int, ...]]
TARGET = 0.999


def random_code_addresses(path: Path, count: int, seed: int) -> list[int]:
    with path.open("rb") as file:
        text = ELFFile(file).get_section_by_name(".text")
        if text is None:
            sys.exit(f"{path} has no .text")
        addresses = range(text["sh_addr"], text["sh_addr"] + text["sh_size"])
    return sorted(random.Random(seed).sample(addresses, min(count, len(addresses))))


def llvm_command(program: str, path: Path) -> list[str]:
    """Return a command that reads addresses, and uses no debug file other than `path`."""
    alone = "--debug-file-directory=/nonexistent", "--no-debuginfod"
    return [program, "--output-style=JSON", *alone, f"--obj={path}"]


def llvm_chains(program: str, path: Path, vaddrs: Sequence[int], fields: int = 3) -> list[Chain]:
    asked = "".join(f"{vaddr:#x}\n" for vaddr in vaddrs)
    output = subprocess.check_output(llvm_command(program, path), input=asked, encoding="utf-8")
    return chains_in(output, fields)


def chains_in(output: str, fields: int) -> list[Chain]:
    keys = ("FunctionName", "FileName", "Line", "StartLine", "Discriminator")[:fields]
    return [
        _known([tuple(frame[key] for key in keys) for frame in json.loads(line)["Symbol"]])
        for line in output.splitlines()
    ]


def builtin_chains(path: Path, vaddrs: Sequence[int], fields: int = 3) -> list[Chain]:
    request = tracesym.Request(tracesym.Library(path.name, b""), path, vaddrs)
    return [
        _known([(*line[:3], line.start_line, line.discriminator)[:fields] for line in answer.lines])
        for answer in tracesym.BuiltinSymbolizer().resolve(request)
    ]


def _known(chain: Chain) -> Chain:
    """llvm-symbolizer says "unknown" with one empty frame."""
    return chain if any(map(any, chain)) else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=20_000, help="addresses per file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--llvm", default="llvm-symbolizer-19")
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print N differences")
    parser.add_argument("--all", action="store_true", help="start lines and discriminators too")
    arguments = parser.parse_args()
    fields = 5 if arguments.all else 3
    worst = 1.0
    for path in arguments.files:
        vaddrs = random_code_addresses(path, arguments.count, arguments.seed)
        started = time.perf_counter()
        expected = llvm_chains(arguments.llvm, path, vaddrs, fields)
        halfway = time.perf_counter()
        actual = builtin_chains(path, vaddrs, fields)
        ratio = (time.perf_counter() - halfway) / (halfway - started)
        differences = [
            row for row in zip(vaddrs, expected, actual, strict=True) if row[1] != row[2]
        ]
        agreement = 1 - len(differences) / len(vaddrs)
        worst = min(worst, agreement)
        print(f"{agreement:8.3%} of {len(vaddrs):6} addresses, {ratio:.1f}x the time  {path}")
        for vaddr, theirs, ours in differences[: arguments.show]:
            print(f"  {vaddr:#x}\n    llvm:    {theirs}\n    builtin: {ours}")
    sys.exit(worst < TARGET)


if __name__ == "__main__":
    main()
