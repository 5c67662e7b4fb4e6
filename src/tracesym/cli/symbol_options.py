"""The flags that say where to find symbols, and the functions that symbolize an input with them."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Collection
from typing import Any

import tracesym
from tracesym.cli import flag_groups, paths, summary, terminal


def add_arguments(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    add_common(parser, without)
    add_rare(parser, without)


def add_common(parser: argparse.ArgumentParser, without: Collection[str]) -> None:
    parser.set_defaults(mapping=[], min_coverage=None)
    add = flag_groups.group(parser, "symbols", without)
    about = "a symbol file, archive or folder; may be repeated; adds to $PERFETTO_BINARY_PATH"
    add("-s", "--symbols", **paths.MANY, metavar="PATH", help=about)
    about = "an R8 or ProGuard map, or an .aab; may be repeated; adds to $PERFETTO_PROGUARD_MAP"
    add("--mapping", action="extend", type=_map_files, metavar="[PACKAGE=]FILE", help=about)
    about = "exit 1 if under PERCENT of the stack frames have a function name"
    add("--min-coverage", type=_percent, metavar="PERCENT", help=about)


def add_rare(parser: argparse.ArgumentParser, without: Collection[str]) -> None:
    parser.set_defaults(match_by_name=False, debuginfod=[], symbolizer="builtin", source_map=[])
    add = flag_groups.group(parser, "rarely needed", without)
    about = "do not search for symbols in the current Gradle project or the system's debug folders"
    add("--no-discover", action="store_true", help=about)
    about = "match a library that has no build id to the symbol file of the same name"
    add("--match-by-name", action="store_true", help=about)
    about = "download symbols from this debuginfod server (with no URL: from $DEBUGINFOD_URLS)"
    add("--debuginfod", action="append", nargs="?", metavar="URL", help=about)
    about = "the symbolizer to use: builtin (the default), llvm, or a plug-in's name"
    add("--symbolizer", metavar="NAME", help=about)
    about = "replace the prefix OLD of source paths with NEW; may be repeated"
    add("--source-map", action="append", type=_prefix_pair, metavar="OLD=NEW", help=about)
    add("--no-cache", action="store_true", help="do not read or write the cache")
    about = "threads per step, or processes for merge (default: one per core, up to 8)"
    add("-j", "--jobs", type=positive, metavar="N", help=about)


def read(
    name: str | list[str], arguments: argparse.Namespace
) -> tracesym.Symbolized | tracesym.PprofFile:
    """Read a trace and name its frames as the flags say, or read a pprof file."""
    options = keywords(arguments)
    with terminal.progress_bar() as progress:
        source = paths.source(name) if isinstance(name, str) else tuple(name)
        content = tracesym.read(source, progress=progress, **options)
    output = getattr(arguments, "output", "")
    if isinstance(content, tracesym.Symbolized) and output and os.path.isfile(output):
        paths.refuse_to_replace_symbols(output, content.coverage)
    return content


def symbolized(name: str, arguments: argparse.Namespace) -> tracesym.Symbolized:
    if isinstance(content := read(name, arguments), tracesym.PprofFile):
        raise tracesym.InputError(
            f"{name}: is a pprof profile or folded stacks, and this command takes a trace"
        )
    return content


def keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the keyword arguments for `symbolize`, from the flags and the environment."""
    return {
        "symbols": arguments.symbols + binary_path(),
        "symbolizer": arguments.symbolizer,
        "discover": not arguments.no_discover,
        "debuginfod": servers(arguments),
        "match_by_name": arguments.match_by_name,
        "mappings": arguments.mapping + proguard_maps(),
        "source_map": dict(arguments.source_map),
        "cache": not arguments.no_cache,
    }


def servers(arguments: argparse.Namespace) -> str:
    urls = [url or os.environ.get("DEBUGINFOD_URLS", "") for url in arguments.debuginfod]
    if not all(urls):
        raise tracesym.UsageError("--debuginfod needs a URL, since DEBUGINFOD_URLS is not set")
    return " ".join(urls)


def binary_path() -> list[str]:
    """Return the entries of PERFETTO_BINARY_PATH that exist, and warn about the others."""
    value = os.environ.get("PERFETTO_BINARY_PATH", "")
    return existing(value.split(";" if ";" in value else os.pathsep), "PERFETTO_BINARY_PATH")


def existing(places: list[str], listed_in: str) -> list[str]:
    for place in places:
        if place and not os.path.exists(place):
            summary.warn(f"{place}, in {listed_in}, does not exist.")
    return [place for place in places if os.path.exists(place)]


def proguard_maps() -> list[tuple[str | None, str]]:
    """Split PERFETTO_PROGUARD_MAP at colons and semicolons, but not after a drive letter."""
    value = os.environ.get("PERFETTO_PROGUARD_MAP", "")
    entries = re.findall(r"(?:(?:[^:;=]*=)?[A-Za-z]:(?=[\\/]))?[^:;]+", value)
    return [package_and_file(entry) for entry in entries]


def package_and_file(text: str) -> tuple[str | None, str]:
    package, equals, file = text.partition("=")
    return (package or None, file) if equals and not os.path.exists(text) else (None, text)


def _map_files(text: str) -> list[tuple[str | None, str]]:
    package, pattern = package_and_file(text)
    return [(package, file) for file in paths.matches(pattern)]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _prefix_pair(text: str) -> tuple[str, str]:
    old, equals, new = text.partition("=")
    if not old or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not OLD=NEW")
    return old, new


def _percent(text: str) -> float:
    number = text.removesuffix("%")
    if not re.fullmatch(r"\d+(\.\d+)?", number) or float(number) > 100:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 to 100")
    if number == text and 0 < float(number) < 1:
        advice = f"{text} is ambiguous: write {100 * float(number):g} or {text}%"
        raise argparse.ArgumentTypeError(advice)
    return float(number)
