"""Stand in for Perfetto's traceconv, with its own command line."""

from __future__ import annotations

import argparse
import os
import random
import tempfile
import time
from collections.abc import Sequence
from typing import IO, Any, NoReturn

import tracesym
from tracesym.base.pool import default_jobs
from tracesym.cli import paths, summary, symbol_options, terminal
from tracesym.cli.guard import guarded

_FAILED = 1
_KIND_FLAGS = {"heap": "--alloc", "cpu": "--perf", "java-heap": "--java-heap"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_FAILED, f"{self.format_usage()}{self.prog}: error: {message}\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="tracesym traceconv", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("mode", help=", ".join(_MODES))
    add("input", nargs="?", default="-")
    add("output", nargs="?")
    add("-v", "--version", action="version", version=f"tracesym {tracesym.__version__}")
    add("--verbose", action="store_true", help="list the files that were rejected")
    add = parser.add_argument_group("profile").add_argument
    for kind, flag in _KIND_FLAGS.items():
        add(flag, dest="kind", action="store_const", const=kind)
    add("--pid", type=int)
    add("--timestamps", type=lambda text: {int(time) for time in text.split(",")}, metavar="T1,T2")
    add("--output-dir", metavar="DIR")
    add("--no-annotations", action="store_true")
    add = parser.add_argument_group("bundle").add_argument
    add("--symbol-paths", default="", metavar="A,B")
    add("--no-auto-symbol-paths", action="store_true")
    add("--proguard-map", action="append", default=[], type=symbol_options.package_and_file)
    add("--no-auto-proguard-maps", action="store_true")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments, unknown = parser.parse_known_intermixed_args(argv)
    if arguments.mode not in _MODES:
        parser.error(
            f"the mode {arguments.mode} is not replaced: tracesym has {', '.join(_MODES)}. "
            "For the others, such as json, text and systrace, use Perfetto's own traceconv."
        )
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    for_profiles = arguments.pid, arguments.timestamps, arguments.output_dir
    if not arguments.mode.endswith("profile") and for_profiles != (None, None, None):
        parser.error("--pid, --timestamps and --output-dir go with the profile modes only")

    def run() -> int:
        _MODES[arguments.mode](arguments)
        return 0

    return guarded(run, failure_code=_FAILED)


def _symbolize(arguments: argparse.Namespace) -> None:
    from tracesym.cli.traceconv import packets

    places = [os.environ[name] for name in ["BREAKPAD_SYMBOL_DIR"] if os.environ.get(name)]
    if not places and not os.environ.get("PERFETTO_BINARY_PATH"):
        raise tracesym.UsageError("set PERFETTO_BINARY_PATH or BREAKPAD_SYMBOL_DIR")
    destination = _destination(arguments)
    result = _symbolized(arguments, places or _binary_path(), [])
    packets.write_module_symbols(result, destination)


def _deobfuscate(arguments: argparse.Namespace) -> None:
    from tracesym.cli.traceconv import packets

    if not (maps := symbol_options.proguard_maps()):
        raise tracesym.UsageError("set PERFETTO_PROGUARD_MAP to PACKAGE=FILE")
    try:
        trace = tracesym.load(paths.source(arguments.input))
    except tracesym.InputError:  # traceconv never reads it, so scripts may pass anything.
        trace = None
    summary.warn_of(packets.write_maps(maps, trace, _destination(arguments)))


def _profile(arguments: argparse.Namespace) -> None:
    from tracesym.cli.traceconv import profiles

    if arguments.output:
        raise tracesym.UsageError("profile takes no output file; use --output-dir")
    maps = symbol_options.proguard_maps()
    result = _symbolized(arguments, _binary_path(), [entry for entry in maps if _is_usable(entry)])
    held = [kind for kind in result.trace.kinds if kind in _KIND_FLAGS]
    kind = "java-heap" if arguments.mode == "java_heap_profile" else arguments.kind
    if not kind and len(held) != 1:
        flags = " or ".join(_KIND_FLAGS[kind] for kind in held)
        cause = f"several kinds of profile; choose with {flags}" if held else "no profile"
        raise tracesym.UsageError(f"{result.trace.name}: holds {cause}")
    kind = kind or held[0]
    place = arguments.output_dir or _new_folder("perf" if kind == "cpu" else "heap")
    folder, has_written = paths.Folder(place), False
    selection = arguments.pid or None, arguments.timestamps or (), not arguments.no_annotations
    for name, profile in profiles.named_profiles(result, kind, *selection):
        profiles.write_plain_pprof(profile, folder.new_file(name, ".pb"))
        has_written = True
    if has_written:  # Perfetto's scripts take the last word that names such a folder.
        terminal.show(f"Wrote profiles to {place}")


def _bundle(arguments: argparse.Namespace) -> None:
    from tracesym.cli.traceconv import packets

    if arguments.input == "-" or arguments.output in (None, "-"):
        raise tracesym.UsageError("bundle needs the paths of a trace and of the output")
    places = [*symbol_options.existing(arguments.symbol_paths.split(","), "--symbol-paths")]
    symbols: list[object] = [*places, *symbol_options.binary_path()]
    if not arguments.no_auto_symbol_paths:
        symbols += packets.discovered_symbols(with_folders=True)
    maps = arguments.proguard_map
    if not arguments.no_auto_proguard_maps:
        maps = [*maps, *symbol_options.proguard_maps(), *packets.discovered_maps()]
    packets.write_any_bundle(_symbolized(arguments, symbols, maps), arguments.output)
    terminal.show(f"Wrote {arguments.output}.")


def _decompress_packets(arguments: argparse.Namespace) -> None:
    from tracesym.cli.traceconv import packets

    notices = packets.write_decompressed(paths.source(arguments.input), _destination(arguments))
    summary.warn_of(notices)


_MODES = {
    "symbolize": _symbolize,
    "deobfuscate": _deobfuscate,
    "profile": _profile,
    "java_heap_profile": _profile,
    "bundle": _bundle,
    "decompress_packets": _decompress_packets,
}


def _symbolized(
    arguments: argparse.Namespace, symbols: Sequence[Any], maps: Sequence[Any]
) -> tracesym.Symbolized:
    trace = tracesym.load(paths.source(arguments.input))
    result = tracesym.symbolize(trace, symbols, mappings=maps, cache=True, jobs=default_jobs())
    summary.warn_of(trace.notices)
    if symbols or maps:
        summary.summarize(result.coverage)
    for row in result.coverage.libraries if arguments.verbose else ():
        for rejection in row.rejected:
            terminal.say(f"{row.library.path}: rejected {rejection.file}: {rejection.reason}")
    return result


def _binary_path() -> list[object]:
    from tracesym.cli.traceconv import packets

    is_find_mode = os.environ.get("PERFETTO_SYMBOLIZER_MODE") == "find"
    own_paths = packets.discovered_symbols(with_folders=False) if is_find_mode else []
    return [*symbol_options.binary_path(), *own_paths]


def _is_usable(entry: tuple[str | None, str]) -> bool:
    from tracesym.cli.traceconv import packets

    if fault := packets.fault_of_map(entry[1]):
        summary.warn(fault)
    return not fault


def _destination(arguments: argparse.Namespace) -> str | IO[bytes]:
    return paths.destination(arguments.output or "-", [arguments.input])


def _new_folder(kind: str) -> str:
    letters = "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=5))
    parent = os.environ.get("TMPDIR") or os.environ.get("TEMP") or tempfile.gettempdir()
    return os.path.join(parent, f"{kind}_profile-{time.strftime('%y%m%d%H%M%S')}{letters}")
