"""Reading folded stacks, as async-profiler, py-spy, stackcollapse and `to-folded` write them."""

import re
from array import array
from functools import partial

import numpy as np

from tracesym.base import limits
from tracesym.base.containers import HEAD_BYTES, Member, Stream
from tracesym.base.errors import InputError, MalformedError
from tracesym.base.text import decoded, decoded_lines
from tracesym.core.ragged import Ragged
from tracesym.inputs.origin import Opened
from tracesym.model.frames import KERNEL_PATH, Line
from tracesym.model.numbering import Numbering
from tracesym.model.profile import SAMPLE_COUNT, Location, Profile, ProfileMapping

_COUNT = re.compile(r"(-?\d{1,18})(?:\.0*)?")
_FITTING_LINE = re.compile(r"(?!\s*\w+\s*[:=]\s*[-\d.]+\s*$).*[ \t]-?[\d.]+\s*")
"""Matches a line that ends in a number, unless it is a setting such as `duration_ms: 1000`."""
_COMMENT = re.compile(r"#(?![^\s;]+(;.*)?\s+\d+\s*$)")
"""Matches a line that starts with `#`, unless it is a stack with a root such as `#main`."""
_TWO_COUNTS = re.compile(r"\s\d+\s+\d+\s*$")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_WITH_SOURCE = re.compile(r"(.+) \(([^()]+(?=:)|[^()]+\.py|<[^()]+>)(?::(\d{1,9}))?\)")
"""py-spy writes a frame as `function (file:line)`."""
_WITH_KIND = re.compile(r"(.+)_\[([01ijkw])\]")
"""async-profiler and stackcollapse can mark a frame as compiled, inlined or of the kernel."""
_ADDRESS = re.compile(r"(\S+)\+0x([0-9a-f]{1,16})")
_KERNEL = ProfileMapping(KERNEL_PATH, has_functions=True)
_PIECE_BYTES = 1 << 20


def recognizes(first: Member) -> bool:
    text = decoded(first.head)
    lines = text.splitlines()
    unfinished = lines.pop() if lines and len(first.head) == HEAD_BYTES else ""
    lines = list(filter(_is_data, lines))
    if _CONTROL.search(text) or not all(map(_FITTING_LINE.fullmatch, lines)):
        return False
    return bool(lines) or ";" in unfinished


def read(opened: Opened) -> Profile:
    stream = opened.only_member().stream
    try:
        profile = _profile(stream)
    except MalformedError as error:
        cause = (
            f"cut short or damaged: {stream.fault}"
            if stream.fault
            else f"not folded stacks: {error}"
        )
        raise InputError.about(opened.origin.name, cause) from error
    if stream.fault:
        raise InputError.about(opened.origin.name, f"cut short or damaged: {stream.fault}")
    return profile


def _is_data(line: str) -> bool:
    return bool(line.strip()) and not _COMMENT.match(line)


def _profile(stream: Stream) -> Profile:
    names: Numbering[str] = Numbering()
    entries, lengths, counts = array("i"), array("q"), array("q")
    has_two_counts = True
    for number, line in enumerate(decoded_lines(iter(partial(stream.read, _PIECE_BYTES), b"")), 1):
        if not _is_data(line):
            continue
        *stack, count = line.rsplit(None, 1)
        if not (whole := _COUNT.fullmatch(count)):
            raise MalformedError(f"line {number:,} is not a stack and a whole number")
        # py-spy writes a line with only a count, for the samples that have no frame.
        frames = stack[0].removesuffix(";").split(";") if stack else []
        if len(frames) > limits.STACK_FRAMES:
            raise MalformedError(
                f"line {number:,} is past the limit of {limits.STACK_FRAMES:,} frames"
            )
        has_two_counts = has_two_counts and bool(_TWO_COUNTS.search(line))
        entries.extend(map(names.__getitem__, map(str.strip, reversed(frames))))
        lengths.append(len(frames))
        counts.append(int(whole[1]))
    if not counts:
        raise MalformedError("it has no stack")
    if has_two_counts and len(counts) > 1:
        raise MalformedError("its lines have two counts; pass the two original files to `diff`")
    if sum(map(abs, counts)) > limits.TOTAL_COUNT:
        raise MalformedError("its counts add up to more than the limit of 2^62")
    locations = list(map(_location, names))
    return Profile(
        name="profile",
        sample_types=(SAMPLE_COUNT,),
        default_sample_type=SAMPLE_COUNT.name,
        mappings=list(dict.fromkeys(it.mapping for it in locations if it.mapping)),
        locations=locations,
        stacks=Ragged.from_lengths(np.array(lengths), np.array(entries, np.int32)),
        values=np.array(counts, np.int64).reshape(-1, 1),
        label_sets=[()],
        label_rows=np.zeros(len(counts), np.int32),
    )


def _location(frame: str) -> Location:
    if frame in ("", "[unknown]"):
        return Location(None, 0, ())
    if match := _ADDRESS.fullmatch(frame):
        mapping = ProfileMapping(match[1], limit=2**64 - 1)
        return Location(None if match[1] == "[anonymous]" else mapping, int(match[2], 16), ())
    if match := _WITH_KIND.fullmatch(frame):
        return Location(_KERNEL if match[2] == "k" else None, 0, (Line(match[1]),))
    if match := _WITH_SOURCE.fullmatch(frame):
        return Location(None, 0, (Line(match[1], match[2], int(match[3] or 0)),))
    return Location(None, 0, (Line(frame),))
