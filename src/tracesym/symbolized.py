"""What reading and symbolizing give, and what can be made of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Unpack

from tracesym.base.files import Destination
from tracesym.java.choice import MapReport
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.profile import Locations, Profile, require_profile
from tracesym.model.trace import Trace, shares_of
from tracesym.outputs.perfetto.append import PacketKinds, write_symbolized
from tracesym.profiles.finish import finish, with_symbols
from tracesym.profiles.plans import only_profile, plan_profiles
from tracesym.profiles.pprof_files import as_pprof_shows, draft_of
from tracesym.profiles.selection import Choices, part_of
from tracesym.symbols.coverage import Coverage
from tracesym.symbols.session import Session
from tracesym.symbols.table import SymbolTable

_NO_PACKAGES = Notice(
    "no-packages-list",
    "Perfetto will show the Java names only if packages_list is recorded: it cannot tell whose "
    "code some frames are. tracesym's own reports show them.",
    "Add the data source android.packages_list to the config.",
)


class Symbolized:
    """A `trace` with its symbol `table`. `symbolize` makes one."""

    def __init__(self, trace: Trace, table: SymbolTable) -> None:
        self.trace = trace
        self.table = table

    @property
    def coverage(self) -> Coverage:
        """Of the whole trace."""
        return self.table.coverage

    def coverage_of(self, **choices: Unpack[Choices]) -> Coverage:
        """Of just the selected profiles."""
        plans = plan_profiles(self.table, choices)
        dumps = dict.fromkeys(dump for plan in plans for dump in plan.dumps)
        sampled = [stacks for plan in plans for stacks in plan.sampled_stacks]
        return self.table.coverage_by(shares_of(self.trace, dumps, sampled))

    def write(
        self,
        destination: Destination,
        *,
        packets: PacketKinds = "both",
        symbols_only: bool = False,
        bundle: bool = False,
    ) -> list[Notice]:
        """Write the trace, unwrapped, and after it the symbols that it does not hold yet.

        A path is written atomically, and may be the trace's own. A trace from an archive is
        always written as a bundle: a tar of the trace and its ModuleSymbols.
        Returns what will keep Perfetto from showing some of the names.
        """
        write_symbolized(self.table, destination, packets, symbols_only, bundle)
        return [_NO_PACKAGES] if self.table.java.needs_packages_list else []

    def profiles(self, **choices: Unpack[Choices]) -> Iterator[Profile]:
        """Each selected profile, made when it is reached. There is at least one."""
        return (finish(plan.draft(), choices) for plan in plan_profiles(self.table, choices))

    def profile(self, **choices: Unpack[Choices]) -> Profile:
        """The one selected profile. If there are several, a UsageError says how to choose.

        kind: `heap`, `cpu`, `java-heap` or `event`.
        process, thread: a name, a glob or an id, or a list of those.
        heap, event: a heap's name, or what triggered the samples, such as `cpu-clock`.
        dump: `last`, `all`, or a number from 1 for each process and heap.
        since: the dump to subtract from the chosen one.
        tree: what a Java heap's objects hang under: their shortest `paths`, or their `dominators`.
        start, end: seconds from the trace's start.
        names: `short` drops parameters and template arguments.
        annotations: whether ART's frames get a suffix such as ` [jit]`. They do by default.
        all_error_marks: keep an `ERROR` root even on a stack that is whole, as traceconv does.
        focus, ignore: regular expressions; keep only, or drop, the samples with such a frame.
        hide, kernel: drop the frames that match a regular expression; if False, the kernel's.
        """
        return only_profile(self.table, choices)

    def heap(self, **choices: Unpack[Choices]) -> Profile:
        """`profile(kind="heap")`: by default, the last dump of every process."""
        return self.profile(**choices | {"kind": Kind.HEAP})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PprofFile(Profile):
    """The Profile that `read` makes of a pprof file. It selects as a Symbolized does, by labels."""

    bare_coverage: Coverage | None = None
    """How well the addresses that had no name in the file are named now, if it had any."""

    def profiles(self, **choices: Unpack[Choices]) -> Iterator[Profile]:
        """Just `profile`."""
        return iter([self.profile(**choices)])

    def profile(self, **choices: Unpack[Choices]) -> Profile:
        """The samples of a `process`, a `thread` or a `heap`, with `names` and the filters."""
        return part_of(self, choices)

    def heap(self, **choices: Unpack[Choices]) -> Profile:
        """`profile`, provided that it is of a heap."""
        return self.profile(**choices | {"kind": Kind.HEAP})


def pprof_file(profile: Profile, session: Session) -> PprofFile:
    """Name the bare addresses of a pprof file, and then read it as pprof does."""
    coverage = None
    if (draft := draft_of(profile)).sites.are_frames.any():
        (profile, _), coverage = with_symbols(draft, session, MapReport())
    else:
        locations = Locations.of(profile.locations)
        lines = session.source_map.apply_to_all(locations.lines)
        profile = replace(profile, locations=replace(locations, lines=lines))
    profile = replace(profile, notices=profile.notices + session.source_map.notices())
    return PprofFile(**vars(as_pprof_shows(profile)), bare_coverage=coverage)


def profile_of(source: Symbolized | Profile, choices: Choices) -> Profile:
    if isinstance(source, Symbolized):
        return source.profile(**choices)
    require_profile(source)
    return part_of(source, choices)
