"""Interpreting a pprof file in the same way as pprof itself does."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ragged, only_entries
from tracesym.model.frame_table import FrameTable, Naming
from tracesym.model.frames import AddressKind, Library, Line, Lines, Mapping, is_breakpad_id
from tracesym.model.line_columns import FUNCTION, SYSTEM_NAME, LineColumns
from tracesym.model.notices import Notice
from tracesym.model.profile import Locations, Profile, ProfileMapping, is_kernel
from tracesym.objects.demangle import demangle, shorten
from tracesym.profiles.draft import Draft, Sites

_MANGLED_STARTS = "_Z", "_R", "__Z", "__R"
_BEFORE_PARAMETERS = re.compile(r"(?:\(anonymous namespace\)|operator\(\)|[^(])*+")


def draft_of(profile: Profile) -> Draft:
    """Wrap a pprof profile in a Draft, marking its unnamed addresses for symbol lookup."""
    locations = Locations.of(profile.locations)
    mappings = list(map(_as_recorded, locations.mappings))
    shifts = [(it.file_offset - it.start) % 2**64 if it else 0 for it in locations.mappings]
    offsets = locations.addresses + np.array(shifts, np.uint64)[locations.mapping_rows]
    nowhere = np.zeros(len(locations), int)
    frames = FrameTable(mappings, [Naming()], locations.mapping_rows, offsets, nowhere)
    is_bare = ~locations.lines.are_present & frames.by_mapping(bool).astype(bool)
    return Draft(profile, Sites(frames, is_bare, np.zeros(len(locations), bool)))


def as_pprof_shows(profile: Profile) -> Profile:
    """Demangle function names, and then remove the frames that match pprof's `drop_frames`."""
    locations = Locations.of(profile.locations)
    profile = replace(profile, locations=replace(locations, lines=_demangled(locations.lines)))
    return _pruned(profile) if profile.drop_frames else profile


def _as_recorded(mapping: ProfileMapping | None) -> Mapping | None:
    """Convert a pprof mapping to a trace's Mapping, or to None if it is unsafe to symbolize."""
    if mapping is None or not (mapping.path or mapping.build_id) or is_kernel(mapping):
        return None
    build_id = mapping.build_id.encode()
    if not is_breakpad_id(build_id):
        build_id = b""
        with suppress(ValueError):
            build_id = bytes.fromhex(mapping.build_id)
    library = Library(mapping.path, build_id)
    if not mapping.start and not mapping.file_offset:
        return Mapping(library, address_kind=AddressKind.VADDR)  # pprof assumes this too.
    place = mapping.start, mapping.limit, mapping.file_offset
    return Mapping(library, *place, address_kind=AddressKind.FILE_OFFSET)


def _demangled(lines: LineColumns) -> LineColumns:
    """Demangle pprof function names, except any that already differs from its `system_name`."""
    names, system_names = lines.cells[:, FUNCTION], lines.cells[:, SYSTEM_NAME]
    is_mangled = np.array([text.startswith(_MANGLED_STARTS) for text in lines.texts], bool)
    is_due = np.where(names == 0, system_names != 0, (names == system_names) & is_mangled[names])
    return lines.changed(_readable) if is_due.any() else lines


def _readable(lines: Lines) -> Lines:
    def name_of(line: Line) -> str:
        if line.function not in ("", line.system_name):
            return line.function
        # macOS puts one more underscore before every symbol.
        mangled = line.system_name[1:] if line.system_name.startswith("__") else line.system_name
        return line.system_name if (name := demangle(mangled)) == mangled else name

    return tuple(line._replace(function=name_of(line)) for line in lines)


def _pruned(profile: Profile) -> Profile:
    """Drop frames that match pprof's `drop_frames`, with callees, unless all callers match too."""
    import re2  # re2 has Go's syntax, and no pattern from a file can make it slow.

    options = re2.Options()
    options.log_errors = False
    try:
        drop, keep = (re2.compile(it, options) for it in (profile.drop_frames, profile.keep_frames))
    except re2.error:
        message = "Its drop_frames or keep_frames pattern is invalid, so no frame is dropped."
        return replace(profile, notices=(*profile.notices, Notice("drop-frames-unread", message)))

    def is_dropped(function: str) -> bool:
        # Before matching, pprof also removes template arguments and the return type.
        names = {
            _BEFORE_PARAMETERS.findall(it.removeprefix("."))[0]
            for it in (function, shorten(function))
        }
        is_kept = profile.keep_frames and any(map(keep.fullmatch, names))
        return bool(function and any(map(drop.fullmatch, names)) and not is_kept)

    locations = Locations.of(profile.locations)
    dropped = set(filter(is_dropped, locations.lines.texts))

    def outer_lines(lines: Lines) -> Lines:
        """Drop the outermost `drop_frames` match and its inlinees, unless no line would remain."""
        hits = [depth for depth, line in enumerate(lines) if line.function in dropped]
        return (lines[hits[-1] + 1 :] or lines) if hits else lines

    is_text_dropped = np.array([text in dropped for text in locations.lines.texts], bool)
    has_match = locations.lines.have(is_text_dropped[locations.lines.cells[:, FUNCTION]])
    goes_whole = is_text_dropped[locations.lines.outermost()[:, FUNCTION]]
    locations = replace(locations, lines=locations.lines.changed(outer_lines))
    return replace(profile, locations=locations, stacks=_cut(profile.stacks, has_match, goes_whole))


def _cut(stacks: Ragged, has_match: NDArray[np.bool_], goes_whole: NDArray[np.bool_]) -> Ragged:
    """Cut the leaf end off each stack, at the outermost match that has a non-matching caller."""
    owners, depths = np.repeat(np.arange(len(stacks)), stacks.lengths), stacks.depths
    is_match = has_match[stacks.entries]
    outermost_ordinary, first_kept = np.full(len(stacks), -1), np.zeros(len(stacks), np.int64)
    np.maximum.at(outermost_ordinary, owners[~is_match], depths[~is_match])
    is_cut = is_match & (depths < outermost_ordinary[owners])
    np.maximum.at(first_kept, owners[is_cut], (depths + goes_whole[stacks.entries])[is_cut])
    return only_entries(stacks, depths >= first_kept[owners])
