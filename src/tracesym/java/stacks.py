"""Java frame names that depend on neighbouring frames: R8 outlines and ART's suffixes."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from tracesym.core.ragged import Ints, Ragged
from tracesym.java.deobfuscator import Deobfuscator
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import Lines
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Locations

_SUFFIXES = ("", " [jit]", " [interp]", " [aot]", " [common-frame]", " [common-frame-interp]")
_NATIVE, _JIT, _INTERP, _AOT, _RUNTIME, _RUNTIME_INTERP, _TRAMPOLINE = range(7)
_BY_EXTENSION = {_INTERP: ("dex", "vdex", "jar", "apk"), _AOT: ("oat", "odex")}
_INTERPRETERS = ("nterp_", "Nterp", "ExecuteNterp", "ExecuteSwitchImpl", "_ZN3art11interpreter")


def fold_outlines(
    stacks: Ragged, table: FrameTable, deobfuscator: Deobfuscator
) -> tuple[Ragged, Ints, dict[int, int | None]]:
    """Remove the frames of R8 outlines, and credit their lines to their callers.

    Return stacks of call numbers, each call's frame index, and each call's credited line or None.
    """
    if not (outlines := deobfuscator.outlines):
        return stacks, np.arange(len(table)), {}
    calls: Numbering[tuple[int, int | None]] = Numbering()
    frames, folded_stacks = list(table), []
    for stack in stacks:
        folded: list[tuple[int, int | None]] = []
        for entry in stack:
            callee, line = frames[folded[-1][0]] if folded else None, None
            if callee in outlines and (line := deobfuscator.line_in_caller(callee, frames[entry])):
                folded.pop()
            folded.append((entry, line))
        folded_stacks.append([calls[call] for call in folded])
    credited = {place: line for (_, line), place in calls.items()}
    return Ragged.from_lists(folded_stacks), np.array([entry for entry, _ in calls], int), credited


def with_art_suffixes(stacks: Ragged, locations: Locations, frames: FrameTable) -> Locations:
    """Add Perfetto's suffixes, such as ` [jit]`, to ART frames. Renumber `stacks` in place."""
    if not (roles := _roles(frames, locations)).any():
        return locations
    for _, block in stacks.blocks():
        block.entries[:] = block.entries * len(_SUFFIXES) + _suffixes(block, roles[block.entries])
    rows, suffixes = np.divmod(stacks.compact(len(locations) * len(_SUFFIXES)), len(_SUFFIXES))
    suffixed = locations.take(rows)
    lines = suffixed.lines
    for number, suffix in enumerate(_SUFFIXES):
        if suffix and len(rows := np.flatnonzero(suffixes == number)):
            lines = lines.replaced(rows, lines.take(rows).changed(partial(_suffixed, suffix)))
    return replace(suffixed, lines=lines)


def _suffixed(suffix: str, lines: Lines) -> Lines:
    return tuple(line._replace(function=line.function + suffix) for line in lines)


def split_suffix(function: str) -> tuple[str, str]:
    """Split a function name from its ART suffix, which a pprof file stores as part of the name."""
    name, bracket, rest = function.rpartition(" [")
    return (name, bracket + rest) if bracket and bracket + rest in _SUFFIXES else (function, "")


def _suffixes(stacks: Ragged, roles: Ints) -> Ints:
    """Return each stack entry's index into _SUFFIXES. An entry's callers come after the entry."""
    positions = np.arange(len(roles))
    roots = np.repeat(stacks.offsets[1:] - 1, stacks.lengths)
    # A trampoline's callee gets no suffix, so only every other trampoline in a run counts.
    others = np.where(roles != _TRAMPOLINE, positions, len(roles))
    run_ends = np.minimum(np.minimum.accumulate(others[::-1])[::-1] - 1, roots)
    is_trampoline = (roles == _TRAMPOLINE) & ((run_ends - positions) % 2 == 0)
    is_called_by_one = np.append(is_trampoline[1:], False) & (positions < roots)
    is_managed = (roles >= _JIT) & (roles <= _AOT)
    managed_so_far = np.cumsum(is_managed | is_called_by_one)
    is_in_managed_stack = managed_so_far[roots] > managed_so_far
    suffixes = np.where(is_trampoline, _RUNTIME, roles * (is_managed | is_in_managed_stack))
    return np.where(is_called_by_one, _NATIVE, suffixes)


def _roles(frames: FrameTable, locations: Locations) -> Ints:
    roles = frames.by_mapping(
        lambda mapping: _role_of_path(mapping.library.path) if mapping else _NATIVE
    )
    roles = roles.astype(np.int32)
    # An APK frame that only a symbol file names is native, since the device names Java frames.
    roles[(roles == _INTERP) & ~frames.are_named & locations.lines.are_present] = _NATIVE
    is_interpreter = frames.by_naming(lambda naming: naming.name.startswith(_INTERPRETERS))
    roles[(roles == _RUNTIME) & is_interpreter] = _RUNTIME_INTERP
    roles[frames.by_naming(lambda naming: naming.name == "art_jni_trampoline")] = _TRAMPOLINE
    return roles


@lru_cache(maxsize=1 << 12)
def _role_of_path(path: str) -> int:
    if path.startswith(("/memfd:jit-cache", "/memfd:jit-zygote-cache")):
        return _JIT
    if path.rpartition("/")[2].startswith(("libart.so", "libartd.so")):
        return _RUNTIME
    _, dot, extension = path.rpartition(".")
    for role, extensions in _BY_EXTENSION.items():
        if dot and extension.startswith(extensions):
            return role
    return _NATIVE
