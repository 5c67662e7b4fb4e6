"""Running a line program with numpy, since a large library's has tens of millions of opcodes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import MalformedError

_EXTENDED, _COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE = range(5)
_CONST_ADD_PC, _FIXED_ADVANCE_PC = 8, 9
_END_SEQUENCE, _SET_ADDRESS, _SET_DISCRIMINATOR = 1, 2, 4
_PADDING = bytes(12)

_Ints = NDArray[np.int64]


class Row(NamedTuple):
    file: int
    line: int
    discriminator: int


class Parameters(NamedTuple):
    """What a table's header says of its opcodes."""

    instruction_size: int
    line_base: int
    line_range: int
    operand_counts: bytes
    """Of the standard opcodes, from 1. Every higher opcode is a special one."""


class LineProgram:
    def __init__(self, program: bytes, parameters: Parameters) -> None:
        if not parameters.line_range:
            raise MalformedError("a line table's line range is 0")
        self._parameters = parameters
        self._first_special = len(parameters.operand_counts) + 1
        self._data = np.frombuffer(program + _PADDING, np.uint8)
        self._starts = self._instruction_starts(len(program))
        self._opcodes = self._data.take(self._starts)
        self._extended = self._all(_EXTENDED)
        self._ends = self._all_extended(_END_SEQUENCE)

    def rows(self, vaddrs: list[int], lowest_code_vaddr: int) -> list[Row | None]:
        """The row that covers each of the ascending addresses."""
        rows: list[Row | None] = [None] * len(vaddrs)
        if not len(self._ends):
            return rows
        is_row = (self._opcodes >= self._first_special) | (self._opcodes == _COPY)
        is_row[self._ends] = True
        emitters = np.flatnonzero(is_row[: self._ends[-1] + 1])
        addresses = self._addresses(emitters).view(np.uint64)
        # A row covers the addresses before the next one's, unless it ends its sequence.
        bounds = np.searchsorted(np.array(vaddrs, np.uint64), addresses)
        last_rows = np.searchsorted(emitters, self._ends)
        hits = np.setdiff1d(np.flatnonzero(bounds[1:] > bounds[:-1]), last_rows, assume_unique=True)
        first_rows = np.concatenate(([0], last_rows + 1))[np.searchsorted(last_rows, hits)]
        hits = hits[addresses[first_rows] >= np.uint64(lowest_code_vaddr)]
        at = emitters[hits]
        sequence_starts = _latest(self._ends, at)
        row_starts = np.where(hits > 0, emitters[hits - 1], -1)
        files = self._setting(self._all(_SET_FILE), 1, at, since=sequence_starts, default=1)
        discriminators = self._setting(self._all_extended(_SET_DISCRIMINATOR), 3, at, row_starts, 0)
        columns = (
            bounds[hits],
            bounds[hits + 1],
            files,
            self._lines(at, sequence_starts),
            discriminators,
        )
        # Backwards, so that of sequences that overlap the first holds.
        for first, last, *row in zip(*(column[::-1].tolist() for column in columns), strict=True):
            rows[first:last] = [Row(*row)] * (last - first)
        return rows

    def _instruction_starts(self, size: int) -> _Ints:
        """Which bytes are opcodes.

        Suppose that each byte is one. A byte that no such instruction would span is one for sure,
        and following the instructions from all of those at once finds the few others.
        """
        data = self._data
        nexts = np.arange(1, size + 2)
        small = np.flatnonzero(
            data[: size + 2] < 0x80
        )  # Standard opcodes, and numbers' last bytes.
        opcodes, candidates = data.take(small[:-2]), small[:-2]
        counts = np.frombuffer(
            (b"\0" + self._parameters.operand_counts).ljust(256, b"\0"), np.uint8
        )
        if counts.max() > 1:
            raise MalformedError("a line table has opcodes of an unknown kind")
        has_operand = np.flatnonzero(counts.take(opcodes))
        nexts[candidates[has_operand]] = small[has_operand + 1] + 1
        if self._first_special > _FIXED_ADVANCE_PC:
            fixed = candidates[opcodes == _FIXED_ADVANCE_PC]
            nexts[fixed] = fixed + 3
        extended = candidates[opcodes == _EXTENDED]
        nexts[extended] += 1 + (data.take(extended + 1) & 0x7F)
        np.minimum(nexts, size, out=nexts)

        is_start = np.ones(size + 1, bool)
        is_start[1:] = np.maximum.accumulate(nexts[:-1]) <= np.arange(1, size + 1)
        reached = nexts.take(np.flatnonzero(is_start[:-1] & ~is_start[1:]))
        while len(reached := reached[~is_start.take(reached)]):
            is_start[reached] = True
            reached = nexts.take(reached)
        return np.flatnonzero(is_start[:-1])

    def _all(self, opcode: int) -> _Ints:
        """The numbers of the instructions with a standard opcode."""
        return np.flatnonzero((self._opcodes == opcode) & (opcode < self._first_special))

    def _all_extended(self, opcode: int) -> _Ints:
        starts = self._starts[self._extended]
        sizes = self._data.take(starts + 1)
        if (sizes >= 0x80).any():
            raise MalformedError("a line table has an overlong instruction")
        numbers: _Ints = self._extended[(self._data.take(starts + 2) == opcode) & (sizes > 0)]
        return numbers

    def _addresses(self, at: _Ints) -> _Ints:
        """The address after each of these instructions."""
        instruction_size, _, line_range, _ = self._parameters
        special = (
            np.maximum(np.arange(256) - self._first_special, 0) // line_range * instruction_size
        )
        special[_CONST_ADD_PC] = special[255]
        steps = special.take(self._opcodes)
        advances, fixed = self._all(_ADVANCE_PC), self._all(_FIXED_ADVANCE_PC)
        steps[advances] = self._numbers(advances, 1) * instruction_size
        steps[fixed] = self._little_endian(fixed, 1, np.full(len(fixed), 2))
        # Turn each jump to a given address into a step, so that one running sum gives them all.
        sets = self._all_extended(_SET_ADDRESS)
        targets = self._little_endian(
            sets, 3, self._data.take(self._starts[sets] + 1).astype(int) - 1
        )
        jumps = np.concatenate((sets, self._ends + 1))
        order = np.argsort(2 * jumps + (np.arange(len(jumps)) < len(sets)))
        targets = np.concatenate((targets, np.zeros(len(self._ends), np.int64)))[order]
        walked = np.concatenate(([0], np.cumsum(steps)))
        shifts = np.concatenate(([0], targets - walked[jumps[order]]))
        runs = np.diff(np.searchsorted(at, jumps[order]), prepend=0, append=len(at))
        addresses: _Ints = walked.take(at + 1) + np.repeat(shifts, runs)
        return addresses

    def _lines(self, at: _Ints, sequence_starts: _Ints) -> _Ints:
        _, line_base, line_range, _ = self._parameters
        special = np.arange(256) - self._first_special
        steps = np.where(special >= 0, line_base + special % line_range, 0).take(self._opcodes)
        advances = self._all(_ADVANCE_LINE)
        steps[advances] = self._numbers(advances, 1, is_signed=True)
        walked = np.concatenate(([0], np.cumsum(steps)))
        lines: _Ints = 1 + walked[at + 1] - walked[sequence_starts + 1]
        return lines

    def _setting(self, setters: _Ints, offset: int, at: _Ints, since: _Ints, default: int) -> _Ints:
        """The operand of the latest setter before each instruction, if it came after `since`."""
        latest = _latest(setters, at)
        values = np.full(len(at), default)
        values[latest > since] = self._numbers(latest[latest > since], offset)
        return values

    def _numbers(self, instructions: _Ints, offset: int, is_signed: bool = False) -> _Ints:
        """The LEB128 operand of each instruction."""
        values = np.zeros(len(instructions), np.int64)
        rows, positions = np.arange(len(instructions)), self._starts[instructions] + offset
        for shift in range(0, 64, 7):
            octets = self._data.take(positions, mode="clip").astype(np.int64)
            continues = octets >= 0x80
            digits = octets & 0x7F
            if is_signed:
                digits -= (octets >> 6 == 1) << 7
            values[rows] += digits << shift
            if not continues.any():
                break
            rows, positions = rows[continues], positions[continues] + 1
        return values

    def _little_endian(self, instructions: _Ints, offset: int, sizes: _Ints) -> _Ints:
        places = np.arange(8)
        octets = self._data.take(self._starts[instructions, None] + offset + places)
        values: _Ints = (octets * (places < sizes[:, None])).view("<i8").ravel()
        return values


def _latest(instructions: _Ints, at: _Ints) -> _Ints:
    """For each of `at`, the last of `instructions` before it, or -1."""
    return np.concatenate(([-1], instructions))[np.searchsorted(instructions, at)]
