"""The input of a command that works on profiles: a trace, or a pprof file."""

from __future__ import annotations

import argparse
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import tracesym
from tracesym.base.phrases import Arguments, Phrase, listed, spelled
from tracesym.cli import exit_codes, paths, selection_options, summary, symbol_options, terminal

ANY_RECORDING = "a Perfetto trace, or a perf.data or .hprof file; use - for stdin"
_ANY_INPUT = (
    "a Perfetto trace, folded stacks, or a perf.data, .hprof or pprof file; use - for stdin"
)
_FILTERS = "focus", "ignore", "hide", "kernel"


def add_input(
    parser: argparse.ArgumentParser, name: str = "trace", about: str = _ANY_INPUT
) -> None:
    parser.add_argument(name, type=paths.one_match, metavar=name.upper(), help=about)


def add_arguments(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    symbol_options.add_common(parser, without)
    selection_options.add_arguments(parser, without)
    symbol_options.add_rare(parser, without)


def add_row_count(parser: argparse.ArgumentParser, what: str = "rows") -> None:
    about = f"how many {what} to show (default: 20)"
    parser.add_argument("-n", type=symbol_options.positive, default=20, help=about)


def filters_in(arguments: argparse.Namespace) -> str:
    filters = {key: arguments.choices[key] for key in _FILTERS if key in arguments.choices}
    return spelled(Phrase(Arguments(filters)))


class Input:
    def __init__(self, name: str | list[str], arguments: argparse.Namespace) -> None:
        self.name = name if isinstance(name, str) else listed(name)
        self.content = symbol_options.read(name, arguments)
        self._arguments = arguments
        self._sample_type = getattr(arguments, "sample_type", None)
        self._named_percents: list[float] = []
        self._notices: dict[tracesym.Notice, None] = {}
        self.filters = filters_in(arguments)

    def profile(self, may_be_empty: bool = False) -> tracesym.Profile:
        return self._used(self.content.profile(**self._arguments.choices), may_be_empty)

    def profiles(self) -> Iterator[tracesym.Profile]:
        """Yield each selected profile, skipping any that lacks the requested sample type."""
        refusals, count = [], 0
        for profile in self.content.profiles(**self._arguments.choices):
            try:
                profile = self._used(profile)
            except tracesym.UsageError as refusal:
                refusals.append(str(refusal))
                continue
            count += 1
            yield profile
            del profile  # Free this profile before the next one is built.
        if not count:
            raise tracesym.UsageError("; ".join(refusals))

    def outputs(self, output: str, extension: str) -> Iterator[tuple[tracesym.Profile, str]]:
        """Yield (profile, output path): one pair for an output file, or all for a folder."""
        if output and not paths.is_folder(output):
            yield self.profile(), output
            return
        folder, stem = paths.Folder(output), paths.split_name(self.name)[0]
        for profile in self.profiles():
            path = folder.new_file(f"{stem}.{profile.name}", extension)
            yield profile, path
            del profile

    def conclude(self, notices: Iterable[tracesym.Notice] | None = None, **overrides: Any) -> int:
        """Print the warnings and how many selected frames are named, and return the exit code.

        The warnings are `notices`, or by default the notices of the profiles that were built.
        """
        content, arguments = self.content, self._arguments
        choices = arguments.choices | overrides
        summary.warn_of(self._notices if notices is None else notices)
        if arguments.min_coverage is not None and not self._named_percents:
            for profile in content.profiles(**choices):
                self._measure(profile)
        least_named = min(self._named_percents, default=100)
        if isinstance(content, tracesym.PprofFile):
            self._sum_up_symbols(content.bare_coverage)
            return summary.gate(least_named, arguments)
        coverage = content.coverage_of(**choices) if choices else content.coverage
        return summary.conclude_coverage(coverage, arguments, least_named)

    def _sum_up_symbols(self, coverage: tracesym.Coverage | None) -> None:
        """Report how a pprof file was symbolized. Unused symbol files only cause a warning."""
        if coverage and any(row.file for row in coverage.libraries):
            summary.summarize(coverage)
        elif self._arguments.symbols and coverage:
            if any(not (it.library.is_system or it.named_addresses) for it in coverage.libraries):
                summary.warn(f"no symbol file matches the unnamed addresses in {self.name}.")
        elif self._arguments.symbols:
            summary.warn(f"{self.name} is a finished profile, so it keeps the names that it has.")
        if self._arguments.mapping:
            summary.warn(
                f"{self.name} is a finished profile, so it keeps the Java names that it has."
            )

    def _used(self, profile: tracesym.Profile, may_be_empty: bool = False) -> tracesym.Profile:
        profile = tracesym.select(profile, sample_type=self._sample_type)
        if self.filters and not len(profile.stacks) and not may_be_empty:
            raise tracesym.UsageError(f"{self.name}: no sample is left after {self.filters}")
        self._notices |= dict.fromkeys(profile.notices)
        if getattr(self._arguments, "no_charge", False) and profile.kind is not tracesym.Kind.HEAP:
            summary.warn(f"--no-charge has no effect on {self.name}, which is not a native heap.")
        self._measure(profile)
        return profile

    def _measure(self, profile: tracesym.Profile) -> None:
        """Record a profile's share of named frames for --min-coverage. An empty profile passes."""
        if self._arguments.min_coverage is not None and len(profile.stacks.entries):
            self._named_percents.append(profile.named_percent())


def conclude_all(inputs: Sequence[Input]) -> int:
    """Print each input's symbol coverage but no notices. Return the lowest non-zero exit code."""
    codes = []
    for source in inputs:
        if (
            len(inputs) > 1
            and isinstance(source.content, tracesym.Symbolized)
            and source.content.coverage.libraries
        ):
            terminal.tell(f"{source.name}:")
        codes.append(source.conclude(notices=()))
    return min(filter(None, codes), default=exit_codes.DONE)
