"""Exports a binary's profile for profile-guided optimization, from a trace or AutoFDO's text."""

from pathlib import Path
from typing import Literal, Unpack

import numpy as np

from tracesym.autofdo.counts import Counts, format_counts, parse_counts, starts_like_counts
from tracesym.autofdo.source_profile import SourceProfile
from tracesym.base.errors import InputError, SymbolFileError, UsageError
from tracesym.base.files import Destination, StrPath, writing
from tracesym.base.phrases import listed
from tracesym.base.text import decoded
from tracesym.inputs.formats import read_input
from tracesym.inputs.origin import Origin, Source
from tracesym.model.frames import Mapping
from tracesym.model.kinds import Kind
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace
from tracesym.objects import elf
from tracesym.objects.addresses import to_vaddrs
from tracesym.objects.formats import SymbolFile, inspect
from tracesym.profiles.filters import PATTERNS
from tracesym.profiles.plans import only_profile
from tracesym.profiles.selection import Choices, only, part_of
from tracesym.symbols.table import SymbolTable


def write_autofdo(
    source: Source | Trace | Profile,
    binary: StrPath,
    destination: Destination,
    *,
    format: Literal["llvm", "autofdo"] = "llvm",
    **choices: Unpack[Choices],
) -> None:
    """Write a profile for `clang -fprofile-sample-use`. `format="autofdo"` writes AutoFDO's text.

    `source` is AutoFDO's text format, or CPU samples. Only samples with a leaf in `binary` count.
    """
    if format not in ("llvm", "autofdo"):
        raise UsageError(f"format must be llvm or autofdo, not {format!r}")
    try:
        file = max(inspect(Path(binary), str(binary)), key=lambda found: found.richness)
        if file.format is not elf or not (file.layout and file.layout.code):
            raise SymbolFileError("not an ELF program or library")
        counts = _counts(source, file, choices)
        is_raw = format == "autofdo"
        lines = format_counts(counts) if is_raw else SourceProfile(counts, file.path).text()
    except SymbolFileError as error:
        raise InputError(f"{binary}: {error}") from error
    with writing(destination) as output:
        output.writelines(f"{line}\n".encode() for line in lines)


def _counts(source: Source | Trace | Profile, file: SymbolFile, choices: Choices) -> Counts:
    if not isinstance(source, Trace | Profile):
        with (origin := Origin(source)).opened() as stream:
            if starts_like_counts(head := stream.read(64)):
                text = decoded(head + stream.read())
                return _counts_for(file, parse_counts(text, origin.name))
        source = read_input(origin)
    if isinstance(source, Trace):
        needs_names = only(choices, PATTERNS)
        table = SymbolTable(source, "builtin" if needs_names else None, file.path)
        return _leaf_counts(only_profile(table, choices | {"kind": Kind.CPU}), file)
    return _leaf_counts(part_of(source, choices), file)


def _counts_for(file: SymbolFile, blocks: list[Counts]) -> Counts:
    """Sum the AutoFDO counts for one binary. simpleperf pads or truncates build ids to 20 bytes."""
    ids, name = (file.build_id, file.build_id[:20].ljust(20, b"\0")), Path(file.origin).name
    total, has_any = Counts(), False
    for block in blocks:
        has_our_name = Path(block.path).name in ("", name)
        is_ours = block.build_id in ids if any(block.build_id) else has_our_name
        if is_ours or (len(blocks) == 1 and not any(block.build_id)):
            has_any = True
            for section, counts in zip(total.sections, block.sections, strict=True):
                section.update(counts)
    if not has_any:
        raise _wrong_build(file, [f"{block.build_id.hex()} ({block.path})" for block in blocks])
    return total


def _leaf_counts(profile: Profile, file: SymbolFile) -> Counts:
    assert file.layout
    mappings, name = profile.mappings, Path(file.origin).name
    ours = {mapping for mapping in mappings if mapping.build_id == file.build_id.hex() != ""}
    if not ours:
        alike = [mapping for mapping in mappings if mapping.library.name == name] or mappings
        if alike and not any(mapping.build_id for mapping in alike):
            raise SymbolFileError(
                "the recording has no build id to check it by. Link with -Wl,--build-id, and give "
                "`perf record` --buildid-mmap"
            )
        raise _wrong_build(file, [f"{mapping.build_id} ({mapping.path})" for mapping in alike])
    is_running = np.array([status != "suspended" for status in profile.labelled("status")], bool)
    rows = np.flatnonzero(is_running[profile.label_rows] & (profile.stacks.lengths > 0))
    totals = np.zeros(len(profile.locations), np.int64)
    leaves = profile.stacks.entries[profile.stacks.offsets[rows]]
    np.add.at(totals, leaves, profile.column("samples")[rows])
    counts = Counts()
    for location, total in zip(profile.locations, totals.tolist(), strict=True):
        if total > 0 and (mapping := location.mapping) and mapping in ours:
            assumed = Mapping(mapping.library, mapping.start, mapping.limit, mapping.file_offset)
            recorded = mapping.recorded or assumed
            (vaddr,) = to_vaddrs([location.rel_pc], recorded, file.layout)
            if vaddr is not None:
                counts.addresses[(file.layout.file_offset_at(vaddr),)] += total
    return counts


def _wrong_build(file: SymbolFile, wanted: list[str]) -> SymbolFileError:
    has = f"build id {file.build_id.hex()}" if file.build_id else "no build id"
    return SymbolFileError(
        f"it has {has}, but the counts are for {listed(wanted)}. Pass the unstripped file of the "
        "build that was recorded, made with -g -fdebug-info-for-profiling -Wl,--build-id"
    )
