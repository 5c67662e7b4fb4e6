"""Replace Perfetto's traceconv, taking the same arguments."""

from __future__ import annotations

import argparse
import os
import random
import tempfile
import time
from collections.abc import Sequence
from typing import IO, Any, NoReturn

import tracesym
from tracesym.cli import paths, summary, symbol_options, terminal
from tracesym.cli.guard import guarded
from tracesym.cli.symbol_options import package_and_file

_FAILED = 1
_KIND_FLAGS = {"heap": "--alloc", "cpu": "--perf", "java-heap": "--java-heap"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_FAILED, f"{self.format_usage()}{self.prog}: error: {message}\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="tracesym traceconv", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("mode", help=f"what to do: {', '.join(_MODES)}")
    add("input", nargs="?", default="-", help="the trace to read (default: stdin)")
    about = "the file to write (default: stdout); required for bundle, not allowed for profiles"
    add("output", nargs="?", help=about)
    add("--verbose", action="store_true", help="list the symbol files that were rejected, and why")
    version, about = f"tracesym {tracesym.__version__}", "show the version and exit"
    add("-v", "--version", action="version", version=version, help=about)
    add = parser.add_argument_group("profile").add_argument
    about = "the folder to write the pprof files to (default: a new temporary folder)"
    add("--output-dir", metavar="DIR", help=about)
    for kind, flag in _KIND_FLAGS.items():
        about = f"convert the trace's {kind} profiles; needed if it has several kinds"
        add(flag, dest="kind", action="store_const", const=kind, help=about)
    add("--pid", type=int, help="convert only the profiles of this process")
    about = "convert only the heap dumps with these timestamps, in nanoseconds"
    add(
        "--timestamps",
        type=lambda text: set(map(int, text.split(","))),
        metavar="T1,T2",
        help=about,
    )
    about = "do not add suffixes such as [jit] to the names of ART's frames"
    add("--no-annotations", action="store_true", help=about)
    add = parser.add_argument_group("bundle").add_argument
    about = "symbol files, archives or folders to search, separated by commas"
    add("--symbol-paths", default="", metavar="A,B", help=about)
    about = "an R8 or ProGuard map, as FILE or PACKAGE=FILE; may be repeated"
    add("--proguard-map", action="append", default=[], type=package_and_file, help=about)
    about = "do not search the Gradle project, the system's debug folders or the recorded paths"
    add("--no-auto-symbol-paths", action="store_true", help=about)
    about = "do not use the maps in the Gradle project or in $PERFETTO_PROGUARD_MAP"
    add("--no-auto-proguard-maps", action="store_true", help=about)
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
        parser.error("--pid, --timestamps and --output-dir apply only to the profile modes")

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
    except tracesym.InputError:  # traceconv ignores this input, so scripts may pass anything.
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
    if has_written:  # Perfetto's scripts find the output folder by parsing this line.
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
    result = tracesym.symbolize(trace, symbols, mappings=maps, cache=True)
    summary.warn_of(trace.notices)
    if symbols or maps:
        summary.summarize(result.coverage)
    if arguments.verbose:
        for row in result.coverage.libraries:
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
