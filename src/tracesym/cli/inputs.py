"""The input of a command that works on profiles: a trace, or a pprof file."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence

import tracesym
from tracesym.cli import exit_codes, paths, selection_options, summary, symbol_options, terminal

_FOR_PPROF_TOO = ("process", "thread", "heap", "names")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    symbol_options.add_arguments(parser)
    selection_options.add_arguments(parser)


class Input:
    def __init__(self, name: str, arguments: argparse.Namespace) -> None:
        self.name = name
        self.choices = selection_options.choices(arguments)
        self._arguments = arguments
        self._sample_type = getattr(arguments, "sample_type", None)
        self.content = content = symbol_options.read(name, arguments)
        if isinstance(content, tracesym.Symbolized):
            return
        if misfits := self.choices.keys() - _FOR_PPROF_TOO:
            flag = selection_options.flag_of(min(misfits))
            raise tracesym.UsageError(f"{name}: is a pprof file, to which {flag} does not apply")
        if arguments.symbols or arguments.mapping or arguments.source_map:
            summary.warn(f"{name} is a pprof file, so it keeps the names that it has.")
        self.content, self.choices = tracesym.select(content, **self.choices), {}

    def profile(self) -> tracesym.Profile:
        content = self.content
        whole = (
            content if isinstance(content, tracesym.Profile) else content.profile(**self.choices)
        )
        return tracesym.select(whole, sample_type=self._sample_type)

    def profiles(self) -> Iterator[tracesym.Profile]:
        """Those that have the sample type, if one is asked for."""
        content, refusals, count = self.content, [], 0
        for each in (
            [content] if isinstance(content, tracesym.Profile) else content.profiles(**self.choices)
        ):
            try:
                each = tracesym.select(each, sample_type=self._sample_type)
            except tracesym.UsageError as refusal:
                refusals.append(str(refusal))
                continue
            count += 1
            yield each
        if not count:
            raise tracesym.UsageError("; ".join(refusals))

    def outputs(self, output: str, extension: str) -> Iterator[tuple[tracesym.Profile, str]]:
        """The one profile for a file; otherwise each profile, with a path of its own."""
        if output and not paths.is_folder(output):
            yield self.profile(), output
            return
        folder, stem = paths.Folder(output), paths.split_name(self.name)[0]
        for profile in self.profiles():
            path = folder.new_file(f"{stem}.{profile.name}", extension)
            yield profile, path

    def conclude(self) -> int:
        """Give the warnings and the summary, and return the exit code."""
        if isinstance(self.content, tracesym.Symbolized):
            return summary.conclude(self.content, self._arguments)
        if self._arguments.min_coverage is None:
            return exit_codes.DONE
        return summary.gate(self.content.named_percent(), self._arguments)


def conclude_all(inputs: Sequence[Input]) -> int:
    """A failed gate outranks symbols that matched nothing."""
    codes = []
    for each in inputs:
        if len(inputs) > 1 and isinstance(each.content, tracesym.Symbolized):
            terminal.say(f"{each.name}:")
        codes.append(each.conclude())
    return min(filter(None, codes), default=exit_codes.DONE)
