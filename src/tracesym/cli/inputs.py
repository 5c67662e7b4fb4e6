"""The input of a command that works on profiles: a trace, or a pprof file."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence

import tracesym
from tracesym.cli import exit_codes, paths, selection_options, summary, symbol_options, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    symbol_options.add_arguments(parser)
    selection_options.add_arguments(parser)


def add_row_count(parser: argparse.ArgumentParser) -> None:
    about = "how many to show (default: 20)"
    parser.add_argument("-n", type=symbol_options.positive, default=20, help=about)


class Input:
    def __init__(self, name: str, arguments: argparse.Namespace) -> None:
        self.name = name
        self.content = symbol_options.read(name, arguments)
        self._arguments = arguments
        self._sample_type = getattr(arguments, "sample_type", None)
        self._named_percents: list[float] = []
        has_symbols = arguments.symbols or arguments.mapping or arguments.source_map
        if has_symbols and isinstance(self.content, tracesym.PprofFile):
            summary.warn(f"{name} is a pprof file, so it keeps the names that it has.")

    def profile(self) -> tracesym.Profile:
        return self._used(self.content.profile(**self._arguments.choices))

    def profiles(self) -> Iterator[tracesym.Profile]:
        """Those that have the sample type, if one is asked for."""
        refusals, count = [], 0
        for profile in self.content.profiles(**self._arguments.choices):
            try:
                profile = self._used(profile)
            except tracesym.UsageError as refusal:
                refusals.append(str(refusal))
                continue
            count += 1
            yield profile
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

    def conclude(self, **overrides: object) -> int:
        """Give the warnings and the summary of what was selected, and return the exit code."""
        content, arguments = self.content, self._arguments
        choices = arguments.choices | overrides
        if isinstance(content, tracesym.PprofFile):
            self._used(content.profile(**arguments.choices))
            return summary.gate(min(self._named_percents, default=100), arguments)
        summary.warn_of(content.trace.notices)
        coverage = content.coverage_of(**choices) if choices else content.coverage
        least_named = min(self._named_percents, default=None)
        return summary.conclude_coverage(coverage, arguments, least_named)

    def _used(self, profile: tracesym.Profile) -> tracesym.Profile:
        """The gate judges each profile that is written or reported on. An empty one passes."""
        profile = tracesym.select(profile, sample_type=self._sample_type)
        if self._arguments.min_coverage is not None and len(profile.stacks.entries):
            self._named_percents.append(profile.named_percent())
        return profile


def conclude_all(inputs: Sequence[Input]) -> int:
    """A failed gate outranks symbols that matched nothing."""
    codes = []
    for source in inputs:
        if len(inputs) > 1 and isinstance(source.content, tracesym.Symbolized):
            terminal.say(f"{source.name}:")
        codes.append(source.conclude())
    return min(filter(None, codes), default=exit_codes.DONE)
