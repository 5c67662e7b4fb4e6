"""Look up the function and source line of addresses in a binary."""

from __future__ import annotations

import argparse
import re

import tracesym
from tracesym.cli import native_frames, paths, symbol_options, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "a binary or symbol file, or a build id in hex to look for among the symbols"
    add("target", type=paths.one_match, metavar="FILE|BUILD_ID", help=about)
    about = "a hex address within the file, as `objdump -d` shows it"
    add("addresses", metavar="ADDRESS", nargs="+", type=_address, help=about)
    add("--json", action="store_true", help="print the result as JSON")
    symbol_options.add_arguments(parser, without=["--mapping", "--match-by-name"])


def run(arguments: argparse.Namespace) -> int:
    options = symbol_options.keywords(arguments)
    found = tracesym.addr(arguments.target, arguments.addresses, **options)
    if arguments.json:
        terminal.show_json(native_frames.describe(found.frames))
    else:
        for frame in found.frames:
            terminal.show(f"{frame.pc:#x}")
            for call in list(native_frames.calls(frame)) or [f"no name ({frame.reason})"]:
                terminal.show(f"  {call}")
    (commentary := native_frames.Commentary(arguments)).add(found)
    return commentary.conclude()


def _address(text: str) -> int:
    text = text.strip("\ufeff\r\t ")  # A list of addresses may have been saved on Windows.
    if not re.fullmatch(r"(0x)?[0-9a-f]{1,16}", text, re.IGNORECASE):
        raise argparse.ArgumentTypeError(f"{text!r} is not an address in hex")
    return int(text, 16)
