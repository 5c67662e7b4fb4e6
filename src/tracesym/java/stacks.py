"""The two ways in which a Java frame's name depends on its neighbours in a stack."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tracesym.core.ragged import Ints, Ragged
from tracesym.java.deobfuscator import Deobfuscator
from tracesym.model.frames import Frame
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location

_SUFFIXES = ("", " [jit]", " [interp]", " [aot]", " [common-frame]", " [common-frame-interp]")
_NATIVE, _JIT, _INTERP, _AOT, _RUNTIME, _RUNTIME_INTERP, _TRAMPOLINE = range(7)
_BY_EXTENSION = {_INTERP: ("dex", "vdex", "jar", "apk"), _AOT: ("oat", "odex")}
_INTERPRETERS = ("nterp_", "Nterp", "ExecuteNterp", "ExecuteSwitchImpl", "_ZN3art11interpreter")


def fold_outlines(
    stacks: Ragged, frames: list[Frame], deobfuscator: Deobfuscator
) -> tuple[Ragged, list[tuple[Frame, int | None]]]:
    """Drop R8's outlines. The new stacks index frames, each with the line to credit it to."""
    if not (outlines := deobfuscator.outlines):
        return stacks, [(frame, None) for frame in frames]
    calls: Numbering[tuple[Frame, int | None]] = Numbering()
    folded_stacks = []
    for stack in stacks:
        folded: list[tuple[Frame, int | None]] = []
        for frame in map(frames.__getitem__, stack):
            callee, line = folded[-1][0] if folded else None, None
            if callee in outlines and (line := deobfuscator.line_in_caller(callee, frame)):
                folded.pop()
            folded.append((frame, line))
        folded_stacks.append([calls[call] for call in folded])
    return Ragged.from_lists(folded_stacks), list(calls)


def with_art_suffixes(
    stacks: Ragged, locations: Sequence[Location], frames: Sequence[Frame | None]
) -> Sequence[Location]:
    """Perfetto's, which tell how ART ran each frame. `stacks` are renumbered to match."""
    roles = np.array(list(map(_role, frames, locations)), np.int32)
    if not roles.any():
        return locations
    for _, block in stacks.blocks():
        block.entries[:] = block.entries * len(_SUFFIXES) + _suffixes(block, roles[block.entries])
    suffixed = []
    for number in stacks.compact(len(locations) * len(_SUFFIXES)).tolist():
        location, suffix = locations[number // len(_SUFFIXES)], _SUFFIXES[number % len(_SUFFIXES)]
        lines = [line._replace(function=line.function + suffix) for line in location.lines]
        suffixed.append(location._replace(lines=tuple(lines)))
    return suffixed


def split_suffix(function: str) -> tuple[str, str]:
    """A pprof file has nowhere to keep ART's suffix but in the name."""
    name, bracket, rest = function.rpartition(" [")
    return (name, bracket + rest) if bracket and bracket + rest in _SUFFIXES else (function, "")


def _suffixes(stacks: Ragged, roles: Ints) -> Ints:
    """Stacks run leaf first, so an entry's callers are those after it."""
    positions = np.arange(len(roles))
    roots = np.repeat(stacks.offsets[1:] - 1, stacks.lengths)
    # What a trampoline calls gets no suffix, so in a run of them only every other one counts.
    others = np.where(roles != _TRAMPOLINE, positions, len(roles))
    run_ends = np.minimum(np.minimum.accumulate(others[::-1])[::-1] - 1, roots)
    is_trampoline = (roles == _TRAMPOLINE) & ((run_ends - positions) % 2 == 0)
    is_called_by_one = np.append(is_trampoline[1:], False) & (positions < roots)
    is_managed = (roles >= _JIT) & (roles <= _AOT)
    managed_so_far = np.cumsum(is_managed | is_called_by_one)
    is_in_managed_stack = managed_so_far[roots] > managed_so_far
    suffixes = np.where(is_trampoline, _RUNTIME, roles * (is_managed | is_in_managed_stack))
    return np.where(is_called_by_one, _NATIVE, suffixes)


def _role(frame: Frame | None, location: Location) -> int:
    if frame is None:
        return _NATIVE
    if frame.name == "art_jni_trampoline":
        return _TRAMPOLINE
    role = _role_of_path(frame.mapping.library.path) if frame.mapping else _NATIVE
    if role == _INTERP and location.lines and not frame.name:
        return _NATIVE  # A library inside the APK: the device would have named Java code.
    is_interpreter = role == _RUNTIME and frame.name.startswith(_INTERPRETERS)
    return _RUNTIME_INTERP if is_interpreter else role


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
