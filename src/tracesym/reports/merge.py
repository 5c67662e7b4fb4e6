"""The `merge` report, which adds up many traces into one profile."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Unpack, cast

from tracesym.base.errors import InputError, TracesymError
from tracesym.base.files import StrPath
from tracesym.base.phrases import Arguments, Phrase, on_one_line
from tracesym.base.pool import worker_pool
from tracesym.base.threads import in_order, job_count, limited_to
from tracesym.inputs.formats import read_input
from tracesym.java.choice import MapReport
from tracesym.java.map_files import MapArgument, MapFile
from tracesym.model.labels import Label, without_ids
from tracesym.model.lookups import Symbolizer
from tracesym.model.notices import Notice
from tracesym.model.profile import Profile
from tracesym.model.recorded_files import Findings
from tracesym.profiles.draft import Draft
from tracesym.profiles.finish import finish, with_symbols
from tracesym.profiles.plans import only_plan
from tracesym.profiles.pprof_files import as_pprof_shows, draft_of
from tracesym.profiles.selection import (
    FINISHING,
    Choices,
    check,
    only,
    part_of,
    unmatched_selectors,
)
from tracesym.profiles.sum import ProfileSum
from tracesym.symbols.coverage import Coverage
from tracesym.symbols.local_files import FileOptions, LocalFiles
from tracesym.symbols.session import Session, SymbolOptions, Symbols
from tracesym.symbols.table import SymbolTable

_LARGEST_BATCH = 32
_MOST_LOCAL_BATCHES, _MOST_BATCHES_ON_A_CLUSTER = 16, 128

_RUN_LEFT_OUT = Notice(
    "run-left-out",
    "An input was left out of the merge: it is unreadable, or lacks the selected time.",
    "Check that run, which may have hung or crashed.",
    invalidates_totals=True,
)


class MergeOptions(SymbolOptions, Choices, total=False):
    pass


class Skipped(NamedTuple):
    """An input that `merge` left out: its path (`source`), and the `reason` in words."""

    source: str
    reason: str


@dataclass(frozen=True)
class Merged:
    """The result of `merge`: the sum of many recordings.

    profile, count: the summed profile, and the number of inputs that it includes.
    skipped: the inputs that were left out.
    coverage, notices: how many frames are named, and the problems with the included recordings.
    """

    profile: Profile
    count: int
    skipped: tuple[Skipped, ...]
    coverage: Coverage
    notices: tuple[Notice, ...]


class _Input(NamedTuple):
    name: str
    path: str
    """The input's absolute path, since a worker may have another working directory."""


class _Subtotal(NamedTuple):
    sums: list[tuple[Draft, list[str]]]
    """(summed profile, names of its inputs), for each combination of heap and sample types."""
    skipped: list[Skipped]
    notices: list[Notice]
    maps: MapReport
    unmatched: list[set[Notice]]
    """For each input, warnings about the `process` or `thread` options that match nothing in it."""
    findings: Findings


def merge(
    paths: StrPath | Iterable[StrPath],
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    executor: Executor | None = None,
    label_source: bool = False,
    **options: Unpack[MergeOptions],
) -> Merged:
    """Add up traces and pprof files. An input that is unusable, or of another kind, is skipped.

    The `executor` (by default, local processes) only reads the inputs. The calling process then
    resolves each address once. `options` are the keywords of `symbolize` and `Symbolized.profile`.
    """
    choices: Choices = {k: options.pop(k) for k in Choices.__annotations__ if k in options}  # type: ignore[assignment, misc]
    check(choices)  # Raise an error for an invalid choice here, rather than skip every trace.
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    inputs = [_Input(os.fspath(path), os.path.abspath(path)) for path in paths]
    with limited_to(options.get("jobs")):
        jobs = job_count()
    total, count, skipped, notices = ProfileSum(), 0, [], list[Notice]()
    maps, heap, unmatched = MapReport(), "", list[set[Notice]]()
    with Session(symbolizer, symbols, options) as session:
        add_up = partial(
            _add_up,
            maps=session.r8_maps,
            file_options=session.file_options,
            choices=choices,
            label_source=label_source,
        )
        for subtotal in _subtotals(add_up, inputs, executor, jobs):
            skipped += subtotal.skipped
            notices += subtotal.notices
            maps.add(subtotal.maps)
            session.files.findings.adopt(subtotal.findings)
            unmatched += subtotal.unmatched
            for draft, sources in subtotal.sums:
                its_heap = _heap_of(draft.profile)
                try:
                    if heap and its_heap not in ("", heap):
                        raise InputError(f"its heap is {its_heap}, not {heap}")
                    total.add_draft(draft)
                    heap = heap or its_heap
                    count += len(sources)
                except InputError as error:
                    skipped += [Skipped(source, str(error)) for source in sources]
            session.progress("Reading traces", count + len(skipped), len(inputs))
        if not count:
            first = (f" {skipped[0].source}: ", skipped[0].reason) if skipped else ()
            raise InputError(Phrase(f"none of the {len(inputs)} inputs can be merged.", *first))
        draft, coverage = with_symbols(total.draft(), session, maps)
    if draft.profile.drop_frames and draft.sites.are_frames.any():
        # drop_frames matches function names, so apply it again after symbolizing.
        draft = draft._replace(profile=as_pprof_shows(draft.profile))
    total = ProfileSum()  # Summing again merges the locations that symbolizing made equal.
    finished = finish(draft, choices)
    missed = list(_missed_selectors(unmatched))
    left_out = {_RUN_LEFT_OUT}.intersection(notices)
    total.add(replace(finished, notices=(*finished.notices, *missed, *left_out)))
    notices += [it for it in finished.notices if it not in draft.profile.notices] + missed
    return Merged(total.profile(), count, tuple(skipped), coverage, tuple(notices))


def _missed_selectors(unmatched: list[set[Notice]]) -> Iterator[Notice]:
    """Report process and thread options that match nothing in some of the merged inputs.

    The totals become invalid only if an option matches in no input at all.
    """
    counts = Counter(notice for notices in unmatched for notice in sorted(notices, key=str))
    for notice, count in counts.items():
        in_some = notice.with_prefix(f"In {count} of {len(unmatched)} inputs, ")
        yield notice if count == len(unmatched) else in_some._replace(invalidates_totals=False)


def _subtotals(
    add_up: Callable[[list[_Input]], _Subtotal],
    inputs: list[_Input],
    executor: Executor | None,
    jobs: int,
) -> Iterator[_Subtotal]:
    """Sum the inputs in batches. Yield the sums in input order, so the result is deterministic."""
    size = max(1, min(_LARGEST_BATCH, len(inputs) // (8 * jobs)))
    batches = [inputs[start : start + size] for start in range(0, len(inputs), size)]
    if executor is None and min(jobs, len(batches)) <= 1:
        yield from map(add_up, batches)
        return
    most_under_way = _MOST_BATCHES_ON_A_CLUSTER if executor else _MOST_LOCAL_BATCHES
    try:
        with nullcontext(executor) if executor else worker_pool(min(jobs, len(batches))) as pool:
            yield from in_order((pool.submit(add_up, batch) for batch in batches), most_under_way)
    except Exception as error:  # Each kind of executor raises its own exception types.
        instead = "leave out the cluster or executor, and use " if executor else "use "
        advice = Phrase(f"to read in this process, {instead}", Arguments(jobs=1))
        raise TracesymError(Phrase(f"a worker failed ({error!r}); ", advice)) from error


def _add_up(
    batch: list[_Input],
    maps: list[MapFile],
    file_options: FileOptions,
    choices: Choices,
    label_source: bool,
) -> _Subtotal:
    sums: dict[object, tuple[ProfileSum, list[str]]] = {}
    skipped, notices, report, unmatched = [], [], MapReport(), []
    findings = Findings()
    for name, path in batch:
        try:
            with file_options.opened() as files:
                (profile, sites), its_maps = _read(path, maps, files, choices)
            findings.adopt(files.findings)
        except TracesymError as error:
            skipped.append(Skipped(name, on_one_line(error.detail)))
            if choices.get("during"):
                notices.append(_RUN_LEFT_OUT)
            continue
        unmatched.append(set(profile.notices).intersection(unmatched_selectors(choices, [])))
        if known := profile.provenance:
            count = known.unmatched_count + len(unmatched[-1])
            profile = replace(profile, provenance=known._replace(unmatched_count=count))
        faults = tuple(notice for notice in profile.notices if notice not in unmatched[-1])
        notices += [notice.with_prefix(f"{name}: ") for notice in faults]
        report.add(its_maps)
        source = (Label("source", name),) if label_source else ()
        kind = (profile.sample_types, _heap_of(profile))
        total, names = sums.setdefault(kind, (ProfileSum(), []))
        # Drop pids and tids, or the sum's size would grow with the number of traces.
        label_sets = [without_ids(labels) + source for labels in profile.label_sets]
        total.add_draft(Draft(replace(profile, label_sets=label_sets, notices=faults), sites))
        names.append(name)
    drafts = [(total.draft(), names) for total, names in sums.values()]
    return _Subtotal(drafts, skipped, notices, report, unmatched, findings)


def _read(
    path: str, maps: list[MapFile], files: LocalFiles, choices: Choices
) -> tuple[Draft, MapReport]:
    if isinstance(content := read_input(path, files=files), Profile):
        unfinished = only(choices, choices.keys() - set(FINISHING))
        return draft_of(as_pprof_shows(part_of(content, unfinished))), MapReport()
    table = SymbolTable(content, mappings=cast(list[MapArgument], maps))
    draft = only_plan(table, choices).draft()
    return draft, table.java.report(draft.sites.frames)


def _heap_of(profile: Profile) -> str:
    return ", ".join(sorted({str(heap) for heap in profile.labelled("heap") if heap}))
