"""The input and output paths on the command line, where `-` means stdin or stdout."""

from __future__ import annotations

import argparse
import glob
import os
import re
import stat
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

import tracesym
from tracesym.base.files import hprof_files_in, is_same_file, writing
from tracesym.cli import terminal

_BEFORE_A_WINDOWS_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))")
_WRAPPER_SUFFIXES = re.compile(r"(\.(gz|zstd?|xz|bz2|zip|tar|tgz|txz|tbz2?|tzst))+$", re.IGNORECASE)


def matches(name: str) -> list[str]:
    """Expand wildcards, which cmd and PowerShell leave to the program."""
    if os.path.lexists(name):
        return [name]
    return sorted(glob.glob(name) or glob.glob(name.replace("[", "[[]"))) or [name]


def folders(name: str) -> list[str]:
    return list(filter(os.path.isdir, matches(name))) or [name]


def one_match(name: str) -> str:
    if len(found := matches(name)) > 1:
        raise argparse.ArgumentTypeError(f"{name} matches {len(found)} files, and one is needed")
    return found[0]


MANY: dict[str, Any] = {"action": "extend", "type": matches, "default": []}
"""The argparse options for a flag that takes a path or a wildcard and may be repeated."""


def add_output_argument(parser: argparse.ArgumentParser) -> None:
    about = "the file to write, or a folder to get one file per profile (default: current folder)"
    parser.add_argument("-o", "--output", default="", metavar="FILE|DIR/", help=about)


def show_made(paths: Iterable[str], asked_for: str) -> None:
    """Print each output path, except the path that the user gave with -o."""
    for path in paths:
        if path != asked_for:
            terminal.show(path)


def source(name: str) -> str | IO[bytes]:
    if name != "-":
        return name
    if sys.stdin.isatty():
        raise tracesym.UsageError("stdin is a terminal; name a file, or pipe one in")
    return sys.stdin.buffer


def destination(name: str, inputs: Iterable[str] = (), is_text: bool = False) -> str | IO[bytes]:
    """Return the path or stream to write to. Raise an error if it is one of the `inputs`."""
    if name == "-":
        if sys.stdout.isatty() and not is_text:
            raise tracesym.UsageError("stdout is a terminal and the output is binary; use -o FILE")
        refuse_to_replace(name, inputs)
        return sys.stdout.buffer
    if is_folder(name):
        raise tracesym.OutputError(f"{name}: cannot write: it names a folder, and a file is needed")
    refuse_to_replace(name, inputs)
    return name


def refuse_to_replace(output: str, inputs: Iterable[str]) -> None:
    """Raise an error if the output is also an input, even through a redirected stdin or stdout."""
    target = sys.stdout if output == "-" else output
    for source in inputs:
        if os.path.isdir(source):
            refuse_to_replace(output, map(str, hprof_files_in(source)))
        elif _is_same_regular_file(sys.stdin if source == "-" else source, target):
            raise tracesym.OutputError(f"{output}: is an input, which will not be overwritten")


def refuse_to_replace_symbols(output: str, coverage: tracesym.Coverage) -> None:
    """Raise an error if the output would overwrite a symbol file or R8 mapping file in use."""
    files = [use.file for use in coverage.mappings]
    files += [row.file for row in coverage.libraries if row.file]
    refuse_to_replace(output, (part for file in files for part in (file, file.partition("!")[0])))


def is_stdout(name: str) -> bool:
    with suppress(OSError, ValueError):
        return name == "-" or is_same_file(name, sys.stdout.fileno())
    return False


def _is_same_regular_file(*files: str | IO[str]) -> bool:
    with suppress(OSError, ValueError):
        one, other = (file if isinstance(file, str) else file.fileno() for file in files)
        return stat.S_ISREG(os.stat(one).st_mode) and is_same_file(one, other)
    return False


def is_folder(name: str) -> bool:
    return name.endswith(("/", os.sep)) or os.path.isdir(name)


def split_name(trace: str) -> tuple[str, str]:
    """Return a trace's file stem and extension, ignoring archive and compression suffixes."""
    name = _WRAPPER_SUFFIXES.sub("", os.path.basename(trace))
    return ("trace", ".pftrace") if trace == "-" else os.path.splitext(name)


def beside(trace: str, name: str) -> str:
    return os.path.join(os.path.dirname(trace), name)


class Folder:
    """An output folder, which turns names from a trace into safe and distinct file paths."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._taken: set[str] = set()

    def new_file(self, name: str, extension: str) -> str:
        try:
            os.makedirs(self._path or ".", exist_ok=True)
        except OSError as error:
            message = f"{self._path}: cannot make the folder: {error.strerror}"
            raise tracesym.OutputError(message) from error
        safe = "".join(it if _is_safe(it) else "_" for it in name)
        safe = re.sub(r"\.(?=\.)|^[.-]", "_", safe)
        safe = safe.encode()[:200].decode(errors="ignore")
        safe = _BEFORE_A_WINDOWS_DEVICE.sub("_", safe)
        free = next(variant for variant in _variations(safe) if variant.lower() not in self._taken)
        self._taken.add(free.lower())
        return os.path.join(self._path, free + extension)


def _is_safe(letter: str) -> bool:
    return letter in ".+-" or unicodedata.category(letter)[0] in "LMN"


def _variations(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in range(2, sys.maxsize))


def write_lines(lines: Iterable[str], name: str, is_fitted: bool) -> None:
    if name == "-":
        for line in lines:
            terminal.show(terminal.fitted(line) if is_fitted else line)
        return
    with writing(name) as output:
        output.writelines(f"{terminal.printable(line)}\n".encode() for line in lines)
