"""Print a crash log with its native frames named and its Java frames retraced."""

from __future__ import annotations

import argparse
import sys

import tracesym
from tracesym.cli import native_frames, paths, symbol_options, terminal

_INDENT = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "a log, a tombstone, an ANR dump or a sanitizer's report (default: stdin)"
    add("log", type=paths.one_match, metavar="FILE", nargs="?", default="-", help=about)
    add("--json", action="store_true", help="print only the frames, as JSON")
    symbol_options.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    commentary = native_frames.Commentary(arguments)
    frames: list[tracesym.NativeFrame] = []
    java_frames: list[tracesym.JavaFrame] = []
    for part in tracesym.stack(paths.source(arguments.log), **symbol_options.keywords(arguments)):
        if arguments.json:
            frames += part.frames
            java_frames += part.java_frames
        else:
            sys.stdout.buffer.writelines(_annotated(*line) for line in part.text)
            sys.stdout.buffer.flush()
        commentary.add(part)
    if arguments.json:
        terminal.show_json(
            native_frames.describe(frames) | native_frames.describe_java(java_frames)
        )
    return commentary.conclude()


def _annotated(line: bytes, frame: tracesym.NativeFrame | None) -> bytes:
    if not frame or not frame.lines:
        return line
    text = line.rstrip(b"\r\n")
    end, indent = line[len(text) :] or b"\n", b" " * (max(text.find(b"#"), 0) + _INDENT)
    return end.join([text, *(indent + call.encode() for call in native_frames.calls(frame)), b""])
