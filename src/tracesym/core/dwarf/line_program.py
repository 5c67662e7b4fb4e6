# cython: wraparound=False, nonecheck=False
"""The state machine that runs a DWARF line number program (DWARF 5, 6.2.2 and 6.2.5)."""

from array import array
from typing import NamedTuple

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.addresses import Addresses

try:
    import cython
except ImportError:
    from tracesym.core import uncompiled as cython

_LNS_COPY, _LNS_ADVANCE_PC, _LNS_ADVANCE_LINE, _LNS_SET_FILE = 1, 2, 3, 4
_LNS_CONST_ADD_PC, _LNS_FIXED_ADVANCE_PC = 8, 9
_LNE_END_SEQUENCE, _LNE_SET_ADDRESS, _LNE_SET_DISCRIMINATOR = 1, 2, 4

_UINT32, _UINT64 = 0xFFFFFFFF, 0xFFFFFFFFFFFFFFFF


class Parameters(NamedTuple):
    """The fields of a DWARF line table's header that define its opcodes."""

    minimum_instruction_length: int
    line_base: int
    line_range: int
    standard_opcode_lengths: bytes


class Rows:
    """The file, line and discriminator of each requested address, valid only where `is_found`."""

    def __init__(self, count: int) -> None:
        self.is_found = bytearray(count)
        self.files = memoryview(array("Q", bytes(8 * count)))
        self.lines = memoryview(array("Q", bytes(8 * count)))
        self.discriminators = memoryview(array("Q", bytes(8 * count)))


class LineProgram:
    """Runs a DWARF line program to find the requested addresses' lines, without storing a table."""

    def __init__(self, parameters: Parameters, addresses: Addresses) -> None:
        if not parameters.line_range:
            raise MalformedError("a line table's line range is 0")
        self._instruction_length = parameters.minimum_instruction_length
        self._line_base = parameters.line_base & _UINT32
        self._line_range = parameters.line_range
        self._operand_counts = parameters.standard_opcode_lengths
        self._opcode_base = len(parameters.standard_opcode_lengths) + 1
        self._addresses = addresses
        self._rows = Rows(addresses.count)
        self._row_address = self._row_file = self._row_line = self._row_discriminator = 0
        self._next = 0
        """The index of the first requested address at or above the latest line table row."""
        self._address = self._file = self._line = self._discriminator = 0
        self._has_row = self._is_discarded = False
        self._start_sequence()

    def run(self, cursor: Cursor) -> Rows:
        with cython.nogil:
            self._run(cursor)
        return self._rows

    def _run(self, cursor: Cursor) -> None:
        while cursor.position < cursor.end:
            opcode = cursor.data[cursor.position]
            cursor.position += 1
            if opcode >= self._opcode_base:
                self._special(opcode - self._opcode_base)
            elif opcode == 0:
                self._extended(cursor)
            elif opcode == _LNS_COPY:
                self._append_row()
            elif opcode == _LNS_ADVANCE_PC:
                self._advance(cursor.varint() * self._instruction_length)
            elif opcode == _LNS_ADVANCE_LINE:
                self._line = (self._line + cursor.signed_varint()) & _UINT32
            elif opcode == _LNS_SET_FILE:
                self._file = cursor.varint()
            elif opcode == _LNS_CONST_ADD_PC:
                operations = (255 - self._opcode_base) // self._line_range
                self._advance(operations * self._instruction_length)
            elif opcode == _LNS_FIXED_ADVANCE_PC:
                self._advance(cursor.fixed(2))
            else:  # The opcode sets a register that lookups ignore, such as the column.
                for _ in range(self._operand_counts[opcode - 1]):
                    cursor.varint()

    def _special(self, adjusted_opcode: int) -> None:
        self._advance(adjusted_opcode // self._line_range * self._instruction_length)
        self._line = (self._line + self._line_base + adjusted_opcode % self._line_range) & _UINT32
        self._append_row()

    def _extended(self, cursor: Cursor) -> None:
        size = cursor.varint()
        program_end = cursor.narrow(cursor.after(size))
        opcode = cursor.byte() if size else 0
        if opcode == _LNE_END_SEQUENCE:
            self._append_row()
            self._start_sequence()
        elif opcode == _LNE_SET_ADDRESS:
            self._address = cursor.fixed(size - 1 if size <= 8 else 8)
            self._is_discarded |= self._address == _UINT64
        elif opcode == _LNE_SET_DISCRIMINATOR:
            self._discriminator = cursor.varint()
        cursor.widen(program_end)

    def _start_sequence(self) -> None:
        self._address, self._file, self._line, self._discriminator = 0, 1, 1, 0
        self._has_row = self._is_discarded = False

    def _advance(self, size: int) -> None:
        self._address = (self._address + size) & _UINT64

    def _append_row(self) -> None:
        if not self._has_row:
            self._is_discarded |= self._address < self._addresses.lowest_code_vaddr
        if not self._has_row or self._address < self._row_address:
            self._next = self._addresses.first_from(self._address)
        elif not self._is_discarded:
            self._end_row()
        self._has_row = True
        self._row_address, self._row_file, self._row_line = self._address, self._file, self._line
        self._row_discriminator, self._discriminator = self._discriminator, 0

    def _end_row(self) -> None:
        """Give the previous line table row to the addresses it covers, unless they have a row."""
        while self._next < self._addresses.count:
            if self._addresses.vaddrs[self._next] >= self._address:
                break
            if not self._rows.is_found[self._next]:
                self._rows.is_found[self._next] = True
                self._rows.files[self._next] = self._row_file
                self._rows.lines[self._next] = self._row_line
                self._rows.discriminators[self._next] = self._row_discriminator
            self._next += 1
