"""The results of `read` and `symbolize`, from which profiles are built."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Unpack

import numpy as np

from tracesym.base.files import Destination
from tracesym.java.choice import MapReport
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.profile import Locations, Profile, require_profile
from tracesym.model.trace import Trace, shares_of
from tracesym.profiles.draft import Draft
from tracesym.profiles.finish import finish, with_symbols
from tracesym.profiles.pprof_files import as_pprof_shows, draft_of
from tracesym.profiles.selection import Choices, part_of
from tracesym.symbols.coverage import Coverage
from tracesym.symbols.session import Session
from tracesym.symbols.table import SymbolTable

_NO_PACKAGES = Notice(
    "no-packages-list",
    "Perfetto will show the Java names only if packages_list is recorded: it cannot tell which "
    "package some frames belong to. tracesym's own reports do show the names.",
    "Add the data source android.packages_list to the config.",
)


class Symbolized:
    """A `trace`, and the `table` of symbols for its frames. `symbolize` and `read` return this."""

    def __init__(self, trace: Trace, table: SymbolTable) -> None:
        self.trace = trace
        self.table = table

    @property
    def coverage(self) -> Coverage:
        """The share of the trace's frames that have a function name, and the symbol files used."""
        return self.table.coverage

    def coverage_of(self, **choices: Unpack[Choices]) -> Coverage:
        """Return the share of frames with a function name, in the profiles `choices` select."""
        from tracesym.profiles.plans import plan_profiles

        plans = plan_profiles(self.table, choices)
        dumps = dict.fromkeys(dump for plan in plans for dump in plan.dumps)
        sampled = [stacks for plan in plans for stacks in plan.sampled_stacks]
        return self.table.coverage_by(shares_of(self.trace, dumps, sampled))

    def write(
        self,
        destination: Destination,
        *,
        packets: Literal["both", "module", "frame"] = "both",
        symbols_only: bool = False,
        bundle: bool = False,
    ) -> list[Notice]:
        """Write the decompressed Perfetto trace, then the symbols that the trace does not hold yet.

        A path is written atomically, and may be the trace's own path. A trace from an archive is
        always written as a bundle: a tar of the trace and its ModuleSymbols.
        Return notices about anything that will keep Perfetto from showing some of the names.
        """
        from tracesym.outputs.perfetto.append import write_symbolized

        write_symbolized(self.table, destination, packets, symbols_only, bundle)
        return [_NO_PACKAGES] if self.table.java.needs_packages_list else []

    def profiles(self, **choices: Unpack[Choices]) -> Iterator[Profile]:
        """Yield each selected profile, building it on demand. There is always at least one."""
        from tracesym.profiles.plans import plan_profiles

        return (finish(plan.draft(), choices) for plan in plan_profiles(self.table, choices))

    def profile(self, **choices: Unpack[Choices]) -> Profile:
        """Return the selected profile. If several match, a UsageError says how to choose.

        kind: the kind of profile: `heap`, `cpu`, `java-heap`, `event` or `slices`.
        process, thread: the name, glob or id of a process or thread, or a list of them.
        during: `startup`, `jank`, or a glob of slice names, or a list of them.
        heap, event: a heap's name, or the event that triggered the samples, such as `cpu-clock`.
        dump: `last`, `all`, or a dump's number, counted from 1 for each process and heap.
        since: the number of a dump to subtract from the chosen dump.
        tree: how to arrange Java objects: by shortest `paths` from a root, or by `dominators`.
        start, end: the time range to use, in seconds from the trace's start.
        names: `short` drops parameters and template arguments from function names.
        annotations: whether ART's frames get a suffix such as ` [jit]`. The default is True.
        all_error_marks: keep an `ERROR` root even on a complete callstack, as traceconv does.
        focus, ignore: regular expressions; keep only, or drop, the samples with a matching frame.
        hide: regular expressions; drop the frames that match.
        kernel: if False, drop the kernel's frames.
        """
        from tracesym.profiles.plans import only_profile

        return only_profile(self.table, choices)

    def heap(self, **choices: Unpack[Choices]) -> Profile:
        """Return `profile(kind="heap")`, which by default holds the last dump of every process."""
        return self.profile(**choices | {"kind": Kind.HEAP})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PprofFile(Profile):
    """A loaded pprof file. Like Symbolized, it has `profile`, `profiles` and `heap` methods.

    These methods select samples by their pprof labels, such as the process name.
    """

    bare_coverage: Coverage | None = None
    """How well the pprof file's unnamed addresses were symbolized, or None if it had none."""

    def profiles(self, **choices: Unpack[Choices]) -> Iterator[Profile]:
        """Yield the pprof file's only profile, narrowed to the samples that `choices` select."""
        return iter([self.profile(**choices)])

    def profile(self, **choices: Unpack[Choices]) -> Profile:
        """Return the samples of a `process`, `thread` or `heap`, as Symbolized.profile does.

        `names` and the frame filters, such as `focus` and `hide`, also apply.
        """
        return part_of(self, choices)

    def heap(self, **choices: Unpack[Choices]) -> Profile:
        """Return the samples that `choices` select. Raise an error if this is no heap profile."""
        return self.profile(**choices | {"kind": Kind.HEAP})


def pprof_file(profile: Profile, session: Session) -> PprofFile:
    """Symbolize a pprof file's unnamed addresses, then demangle and prune frames as pprof does."""
    coverage = None
    if (draft := draft_of(profile)).sites.are_frames.any():
        (profile, _), coverage = with_symbols(draft, session, MapReport())
        coverage = _counting_named(coverage, draft)
    else:
        locations = Locations.of(profile.locations)
        lines = session.source_map.apply_to_all(locations.lines)
        profile = replace(profile, locations=replace(locations, lines=lines))
    profile = replace(profile, notices=profile.notices + session.source_map.notices())
    return PprofFile(**vars(as_pprof_shows(profile)), bare_coverage=coverage)


def _counting_named(coverage: Coverage, draft: Draft) -> Coverage:
    """Add the addresses that the pprof file already named to each library's symbol statistics."""
    frames = draft.sites.frames.take(np.flatnonzero(~draft.sites.are_frames))
    named = Counter(frame.mapping.library for frame in frames if frame.mapping)
    rows = []
    for row in coverage.libraries:
        total, with_name = (n + named[row.library] for n in (row.addresses, row.named_addresses))
        rows.append(replace(row, addresses=total, named_addresses=with_name))
    return replace(coverage, libraries=tuple(rows))


def profile_of(source: Symbolized | Profile, choices: Choices) -> Profile:
    if isinstance(source, Symbolized):
        return source.profile(**choices)
    require_profile(source)
    return part_of(source, choices)
