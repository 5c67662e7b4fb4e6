"""The input of a command that works on profiles: a trace, or a pprof file."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence

import tracesym
from tracesym.base.phrases import Arguments, Phrase, spelled
from tracesym.cli import exit_codes, paths, selection_options, summary, symbol_options, terminal

_FILTERS = "focus", "ignore", "hide", "kernel"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    symbol_options.add_arguments(parser)
    selection_options.add_arguments(parser)


def add_row_count(parser: argparse.ArgumentParser) -> None:
    about = "how many to show (default: 20)"
    parser.add_argument("-n", type=symbol_options.positive, default=20, help=about)


def filters_in(arguments: argparse.Namespace) -> str:
    filters = {key: arguments.choices[key] for key in _FILTERS if key in arguments.choices}
    return spelled(Phrase(Arguments(filters)))


class Input:
    def __init__(self, name: str, arguments: argparse.Namespace) -> None:
        self.name = name
        self.content = symbol_options.read(name, arguments)
        self._arguments = arguments
        self._sample_type = getattr(arguments, "sample_type", None)
        self._named_percents: list[float] = []
        self._notices: dict[tracesym.Notice, None] | None = None
        """Of the profiles that were made, if any were."""
        self.filters = filters_in(arguments)
        has_symbols = arguments.symbols or arguments.mapping
        if has_symbols and isinstance(self.content, tracesym.PprofFile):
            summary.warn(f"{name} is a pprof file, so it keeps the names that it has.")

    def profile(self, may_be_empty: bool = False) -> tracesym.Profile:
        return self._used(self.content.profile(**self._arguments.choices), may_be_empty)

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
            del profile  # So that two large ones are never held at once.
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
            del profile

    def conclude(self, **overrides: object) -> int:
        """Give the warnings and the summary of what was selected, and return the exit code."""
        content, arguments = self.content, self._arguments
        choices = arguments.choices | overrides
        if isinstance(content, tracesym.PprofFile):
            if self._notices is None:
                self.profile(may_be_empty=True)
            summary.warn_of(self._notices or ())
            return summary.gate(min(self._named_percents, default=100), arguments)
        is_narrowed = self._notices is not None and "process" in choices
        of_trace = () if is_narrowed else content.trace.notices
        summary.warn_of(dict.fromkeys([*of_trace, *(self._notices or ())]))
        coverage = content.coverage_of(**choices) if choices else content.coverage
        least_named = min(self._named_percents, default=None)
        return summary.conclude_coverage(coverage, arguments, least_named)

    def _used(self, profile: tracesym.Profile, may_be_empty: bool = False) -> tracesym.Profile:
        """The gate judges each profile that is written or reported on. An empty one passes."""
        profile = tracesym.select(profile, sample_type=self._sample_type)
        if self.filters and not len(profile.stacks) and not may_be_empty:
            raise tracesym.UsageError(f"{self.name}: no sample is left after {self.filters}")
        self._notices = (self._notices or {}) | dict.fromkeys(profile.notices)
        self._warn_of_unmatched(profile)
        if self._arguments.min_coverage is not None and len(profile.stacks.entries):
            self._named_percents.append(profile.named_percent())
        return profile

    def _warn_of_unmatched(self, profile: tracesym.Profile) -> None:
        """One of several may be a typing error, which would otherwise go unseen."""
        for key in ("process", "thread"):
            patterns = self._arguments.choices.get(key, ())
            for pattern in patterns if len(patterns) > 1 else ():
                try:
                    tracesym.select(profile, **{key: pattern})
                except tracesym.UsageError:
                    summary.warn(
                        f"--{key} {pattern} matches nothing in {profile.name} of {self.name}."
                    )


def conclude_all(inputs: Sequence[Input]) -> int:
    """A failed gate outranks symbols that matched nothing."""
    codes = []
    for source in inputs:
        if len(inputs) > 1 and isinstance(source.content, tracesym.Symbolized):
            terminal.tell(f"{source.name}:")
        codes.append(source.conclude())
    return min(filter(None, codes), default=exit_codes.DONE)


def noun_for(profile: tracesym.Profile) -> str:
    return "class" if profile.kind is tracesym.Kind.JAVA_HEAP else "function"
