"""The two ways in which a Java frame's name depends on its neighbours in a stack."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tracesym.java.deobfuscator import Deobfuscator
from tracesym.model.frames import Frame, Lines
from tracesym.model.numbering import Numbering
from tracesym.model.ragged import Ints, Ragged

_SUFFIXES = ("", " [jit]", " [interp]", " [aot]", " [common-frame]", " [common-frame-interp]")
_NATIVE, _JIT, _INTERP, _AOT, _RUNTIME, _RUNTIME_INTERP, _TRAMPOLINE = range(7)
_BY_EXTENSION = {
    _INTERP: ("dex", "vdex", "jar", "apk"),
    _AOT: ("oat", "odex"),
}
_INTERPRETER_PREFIXES = (
    "nterp_",
    "Nterp",
    "ExecuteNterp",
    "ExecuteSwitchImpl",
    "_ZN3art11interpreter",
)


class Sites(NamedTuple):
    """Stacks whose entries index both lists. One frame may stand in them more than once."""

    stacks: Ragged
    frames: list[Frame]
    lines: list[Lines]


def fold_outlines(sites: Sites, deobfuscator: Deobfuscator) -> Sites:
    """Drop R8's outlines, and credit their code to the line of the caller that it came from."""
    if not (outlines := deobfuscator.outlines):
        return sites
    variants: Numbering[tuple[int, int | None]] = Numbering()
    stacks = []
    for stack in sites.stacks:
        folded: list[tuple[int, int | None]] = []
        for entry in stack:
            callee = sites.frames[folded[-1][0]] if folded else None
            line = None
            if callee in outlines and (
                line := deobfuscator.line_in_caller(callee, sites.frames[entry])
            ):
                folded.pop()
            folded.append((entry, line))
        stacks.append([variants[each] for each in folded])
    return Sites(
        Ragged.from_lists(stacks),
        [sites.frames[entry] for entry, _ in variants],
        [deobfuscator.lines(sites.frames[e], n) if n else sites.lines[e] for e, n in variants],
    )


def annotate(sites: Sites) -> Sites:
    """Add the suffixes by which Perfetto tells how ART ran each frame."""
    roles = np.array(list(map(_role, sites.frames, sites.lines)), np.int32)
    if not roles.any():
        return sites
    for _, block in sites.stacks.blocks():
        block.entries[:] = block.entries * len(_SUFFIXES) + _suffixes(block, roles[block.entries])
    used = sites.stacks.compact(len(sites.frames) * len(_SUFFIXES))
    variants = [divmod(number, len(_SUFFIXES)) for number in used.tolist()]
    return Sites(
        sites.stacks,
        [sites.frames[entry] for entry, _ in variants],
        [
            tuple(
                line._replace(function=line.function + _SUFFIXES[n]) for line in sites.lines[entry]
            )
            for entry, n in variants
        ],
    )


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


def _role(frame: Frame, lines: Lines) -> int:
    if frame.name == "art_jni_trampoline":
        return _TRAMPOLINE
    role = _role_of_path(frame.mapping.library.path) if frame.mapping else _NATIVE
    if role == _INTERP and lines and not frame.name:
        return _NATIVE  # A library inside the APK: the device would have named Java code.
    is_interpreter = role == _RUNTIME and frame.name.startswith(_INTERPRETER_PREFIXES)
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
