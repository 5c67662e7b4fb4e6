"""Write a flame graph as one HTML file that works offline."""

import argparse
import os

import tracesym
from tracesym.cli import inputs, paths, selection_options, summary, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    inputs.add_input(parser)
    about = "the file to write (default: the trace's name with .html, in the current folder)"
    add("-o", "--output", default="", metavar="FILE.html", help=about)
    about = "a baseline trace or pprof file to compare with; what grew is red, what shrank is blue"
    add("--base", type=paths.one_match, metavar="OLD", help=about)
    selection_options.add_sample_type(parser)
    add("--json", action="store_true", help="print the output's path as JSON")
    selection_options.add_runtime_frames(parser)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.choices.get("dump") == "all":  # The page offers every dump anyway.
        del arguments.choices["dump"]
    sides = [inputs.Input(name, arguments) for name in (arguments.trace, arguments.base) if name]
    output = arguments.output
    if not output or paths.is_folder(output):
        output = paths.Folder(output).new_file(paths.split_name(arguments.trace)[0], ".html")
    with terminal.progress_bar() as progress:
        progress("Drawing", 0, 0)
        notices = tracesym.write_flamegraph(
            sides[0].content,
            paths.destination(output, [side.name for side in sides], is_text=True),
            base=sides[1].content if arguments.base else None,
            sample_type=arguments.sample_type,
            runtime_frames=arguments.runtime_frames,
            title=_title(arguments.trace, arguments.base or ""),
            base_title=_title(arguments.base or "", arguments.trace),
            **arguments.choices,
        )
    summary.warn_of(notices)
    code = inputs.conclude_all(sides)
    if arguments.json and output != "-":
        terminal.show_json({"output": output})
    else:
        paths.show_made([output], arguments.output)
    return code


def _title(path: str, other: str) -> str:
    """Return a file's name, prefixed with its folder's name if `other` has the same file name."""
    folder, name = os.path.split(os.path.abspath(path))
    return f"{os.path.basename(folder)}/{name}" if name == os.path.basename(other) else name
