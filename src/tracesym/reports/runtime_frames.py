"""Hiding the frames of the Android runtime (ART) that only carry a call between Java methods.

The rule is simpleperf's, but here methods that were compiled ahead of time count as Java too.
"""

import re
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ragged, only_entries, picked
from tracesym.model.line_columns import FUNCTION
from tracesym.model.profile import Locations, Profile

_Flags: TypeAlias = NDArray[np.bool_]
_RUNTIME = re.compile(r"/libartd?\.so$")
_JAVA_CODE = re.compile(r"\.(dex|vdex|odex|oat|jar|apk)\b(?!.*\.so$)|jit-.*cache|JIT .*cache")
_JAVA_METHOD = re.compile(r"[^.:()]+\.[^.:()]")
"""Tells a Java method's name from that of a native function that was mapped from an APK."""
_TRAMPOLINE = re.compile(r"\w*jni_trampoline\b")


def as_reported(profile: Profile, runtime_frames: bool) -> Profile:
    """Unless `runtime_frames`, drop each run of ART's frames next to a Java method."""
    paths = [mapping.path for mapping in profile.mappings]
    if runtime_frames or not any(map(_JAVA_CODE.search, paths)):
        return profile
    locations = Locations.of(profile.locations)
    is_trampoline = _named(locations, _TRAMPOLINE)
    is_runtime = _in_mappings(locations, _RUNTIME) | is_trampoline
    is_java = _in_mappings(locations, _JAVA_CODE) & _named(locations, _JAVA_METHOD) & ~is_runtime
    roles = is_runtime, is_trampoline, is_java
    blocks = (_without_runs(block, *roles) for _, block in profile.stacks.blocks())
    stacks = Ragged.joined(blocks)
    return replace(profile, stacks=stacks, locations=locations.take(stacks.compact(len(locations))))


def _in_mappings(locations: Locations, pattern: re.Pattern[str]) -> _Flags:
    are_hit = [bool(mapping and pattern.search(mapping.path)) for mapping in locations.mappings]
    return np.array(are_hit, bool).take(locations.mapping_rows)


def _named(locations: Locations, pattern: re.Pattern[str]) -> _Flags:
    lines = locations.lines
    names = picked(lines.texts, lines.cells[:, FUNCTION])
    return lines.have(np.fromiter(map(bool, map(pattern.match, names)), bool, len(names)))


def _without_runs(
    stacks: Ragged, is_runtime: _Flags, is_trampoline: _Flags, is_java: _Flags
) -> Ragged:
    follows, in_java = stacks.depths > 0, is_java[stacks.entries]
    # A trampoline's callee is a native method, such as Thread.sleep's, even if it is in ART.
    in_trampoline = is_trampoline[stacks.entries]
    is_native_method = np.roll(in_trampoline & follows, -1) & ~in_trampoline
    in_runtime = is_runtime[stacks.entries] & ~is_native_method
    runs = np.cumsum(~(in_runtime & np.roll(in_runtime, 1) & follows))
    touches_java = (np.roll(in_java, 1) & follows) | np.roll(in_java & follows, -1)
    is_hidden = np.bincount(runs, in_runtime & touches_java).astype(bool)
    return only_entries(stacks, ~is_hidden[runs])
