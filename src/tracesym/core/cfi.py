"""Call frame information: the tables in `.eh_frame` and `.debug_frame` of a 64-bit ELF file.

A CIE holds what many functions share. An FDE holds a program that gives one function's rules.
"""

from array import array

import numpy as np

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Buffer, Cursor
from tracesym.core.unwind_rules import REGISTER_COUNT, Rules, Saved, Where

_UINT64 = 0xFFFFFFFFFFFFFFFF
_FORM, _IS_SIGNED, _BASE, _FROM_ITSELF = 0x0F, 0x08, 0x70, 0x10
_MOST_REMEMBERED = 64


class Cie:
    def __init__(self, cursor: Cursor) -> None:
        version, augmentation = cursor.byte(), cursor.string()
        if version not in (1, 3, 4) or augmentation[:1] not in (b"", b"z", b"S"):
            raise MalformedError("a CIE is of an unknown version or augmentation")
        cursor.skip(2 if version == 4 else 0)
        self.code_alignment, self.data_alignment = cursor.varint(), cursor.signed_varint()
        self.return_register = cursor.byte() if version == 1 else cursor.varint()
        self.has_data, self.is_signal_frame = b"z" in augmentation, b"S" in augmentation
        self.encoding = 0
        data = Cursor(cursor.take(cursor.varint()) if self.has_data else b"")
        for letter in augmentation.decode("latin-1"):
            if letter == "R":
                self.encoding = data.byte()
            elif letter == "P":
                _number(data, data.byte())
            elif letter == "L":
                data.skip(1)
        self.instructions = cursor.take(cursor.end - cursor.position)


class CfiSection:
    """An index of a section's FDEs. `.eh_frame_hdr` is unused: it is wrong in some files."""

    def __init__(self, content: Buffer, vaddr: int, is_eh_frame: bool) -> None:
        self._content, self._vaddr, self._is_eh_frame = content, vaddr, is_eh_frame
        self._cies: dict[int, Cie] = {}
        self._start = self._size = 0
        """The addresses of the FDE that was read last."""
        self.is_damaged = False
        fdes = np.array(self._scan(), np.uint64).reshape(-1, 3)
        self._starts, self._sizes, self._offsets = fdes[np.argsort(fdes[:, 0])].T.copy()

    def rules_at(self, vaddr: int) -> Rules | None:
        """Return the rules at an address, or None if no FDE covers it. Raises MalformedError."""
        row = int(self._starts.searchsorted(np.uint64(vaddr), "right")) - 1
        if row < 0 or vaddr - int(self._starts[row]) >= int(self._sizes[row]):
            return None
        cursor = Cursor(self._content, int(self._offsets[row]))
        cie = self._fde(cursor, _enter(cursor))
        assert cie is not None
        cursor.skip(cursor.varint() if cie.has_data else 0)
        return _Program(cie, vaddr - self._start).rules(cursor)

    def _scan(self) -> "array[int]":
        """Return the first address, the size and the offset of each FDE."""
        cursor, fdes = Cursor(self._content), array("Q")
        section_end = cursor.end
        while section_end - cursor.position >= 4:
            offset = cursor.position
            try:
                id_size = _enter(cursor)
                # A linker points the FDE of a function that it discarded at address 0.
                if cursor.position < cursor.end and self._fde(cursor, id_size) and self._start:
                    fdes.extend((self._start, self._size, offset))
            except MalformedError:
                self.is_damaged = True
            cursor.widen(section_end)
        return fdes

    def _fde(self, cursor: Cursor, id_size: int) -> Cie | None:
        """Read an FDE's addresses, and return its CIE. Return None if the entry is a CIE."""
        id_offset = cursor.position
        cie_id = cursor.fixed(id_size)
        if cie_id == (0 if self._is_eh_frame else _UINT64 >> (64 - 8 * id_size)):
            return None
        cie = self._cie((id_offset - cie_id) & _UINT64 if self._is_eh_frame else cie_id)
        if cie.encoding & _BASE > _FROM_ITSELF:
            raise MalformedError("an FDE's address has an unknown base")
        base = self._vaddr + cursor.position if cie.encoding & _FROM_ITSELF else 0
        self._start = (base + _number(cursor, cie.encoding)) & _UINT64
        self._size = _number(cursor, cie.encoding)
        return cie

    def _cie(self, offset: int) -> Cie:
        if offset not in self._cies:
            cursor = Cursor(self._content)
            cursor.seek(offset)
            cursor.skip(_enter(cursor))
            self._cies[offset] = Cie(cursor)
        return self._cies[offset]


def _enter(cursor: Cursor) -> int:
    """Narrow the cursor to the entry that starts at it. Return the size of the entry's id."""
    length, id_size = cursor.initial_length()
    cursor.narrow(cursor.after(length))
    return id_size


def _number(cursor: Cursor, encoding: int) -> int:
    """Read a number in one of the DW_EH_PE forms, as 64-bit two's complement."""
    form = encoding & _FORM & ~_IS_SIGNED
    if form == 1:
        return cursor.signed_varint() if encoding & _IS_SIGNED else cursor.varint()
    if form > 4:
        raise MalformedError("an address has an unknown form")
    size = 2 << (form - 2) if form else 8
    value = cursor.fixed(size)
    if encoding & _IS_SIGNED and size < 8 and value >> (8 * size - 1):
        value |= _UINT64 << 8 * size
    return value & _UINT64


class _Program:
    """Runs DW_CFA instructions until they pass the address `wanted` bytes into the function."""

    def __init__(self, cie: Cie, wanted: int) -> None:
        self._cie, self._wanted, self._location = cie, wanted, 0
        self._cfa = Saved(REGISTER_COUNT, Where.UNDEFINED)
        self._saved: dict[int, Saved] = {}
        self._initial: dict[int, Saved] = {}
        self._remembered: list[tuple[Saved, dict[int, Saved]]] = []

    def rules(self, instructions: Cursor) -> Rules:
        self._run(Cursor(self._cie.instructions))
        self._initial = self._saved.copy()
        self._run(instructions)
        saved = [it for it in self._saved.values() if it.register < REGISTER_COUNT]
        if self._cie.return_register >= REGISTER_COUNT:
            raise MalformedError("the return address is in an unknown register")
        return Rules(self._cfa, saved, self._cie.return_register, self._cie.is_signal_frame)

    def _run(self, cursor: Cursor) -> None:
        while cursor.position < cursor.end and self._location <= self._wanted:
            opcode = cursor.byte()
            if opcode >> 6 == 1:  # advance_loc
                self._advance(opcode & 0x3F)
            elif opcode >> 6 == 2:  # offset
                self._save(opcode & 0x3F, Where.AT_OFFSET, self._factored(cursor.varint()))
            elif opcode >> 6 == 3:  # restore
                self._restore(opcode & 0x3F)
            elif 0x02 <= opcode <= 0x04:  # advance_loc1, advance_loc2, advance_loc4
                self._advance(cursor.fixed(1 << (opcode - 0x02)))
            elif opcode in (0x0C, 0x0D, 0x0E, 0x0F, 0x12, 0x13):
                self._define_cfa(opcode, cursor)
            elif opcode == 0x0A and len(self._remembered) < _MOST_REMEMBERED:  # remember_state
                self._remembered.append((self._cfa, self._saved.copy()))
            elif opcode == 0x0B and self._remembered:  # restore_state
                self._cfa, self._saved = self._remembered.pop()
            elif opcode == 0x2E:  # GNU_args_size
                cursor.varint()
            elif opcode not in (0x00, 0x2C, 0x2D):  # nop, and two marks of arm64's signing.
                self._define_register(opcode, cursor.varint(), cursor)

    def _define_cfa(self, opcode: int, cursor: Cursor) -> None:
        if opcode == 0x0F:  # def_cfa_expression
            self._cfa = Saved(0, Where.IS_EXPRESSION, 0, cursor.take(cursor.varint()))
            return
        register, offset = self._cfa.register, self._cfa.value
        if opcode in (0x0C, 0x0D, 0x12):  # def_cfa, def_cfa_register, def_cfa_sf
            register = cursor.varint()
        if opcode in (0x0C, 0x0E):  # def_cfa, def_cfa_offset
            offset = cursor.varint()
        elif opcode in (0x12, 0x13):  # def_cfa_sf, def_cfa_offset_sf
            offset = self._factored(cursor.signed_varint())
        self._cfa = Saved(register, Where.IS_OFFSET, offset)

    def _define_register(self, opcode: int, register: int, cursor: Cursor) -> None:
        if opcode in (0x05, 0x14):  # offset_extended, val_offset
            where = Where.AT_OFFSET if opcode == 0x05 else Where.IS_OFFSET
            self._save(register, where, self._factored(cursor.varint()))
        elif opcode in (0x11, 0x15):  # offset_extended_sf, val_offset_sf
            where = Where.AT_OFFSET if opcode == 0x11 else Where.IS_OFFSET
            self._save(register, where, self._factored(cursor.signed_varint()))
        elif opcode in (0x10, 0x16):  # expression, val_expression
            where = Where.AT_EXPRESSION if opcode == 0x10 else Where.IS_EXPRESSION
            self._saved[register] = Saved(register, where, 0, cursor.take(cursor.varint()))
        elif opcode == 0x06:  # restore_extended
            self._restore(register)
        elif opcode == 0x07:  # undefined
            self._save(register, Where.UNDEFINED, 0)
        elif opcode == 0x08:  # same_value
            self._saved.pop(register, None)
        elif opcode == 0x09:  # register
            self._save(register, Where.IN_REGISTER, cursor.varint())
        else:
            raise MalformedError(f"the call frame instruction {opcode:#x} is unknown or misplaced")

    def _advance(self, count: int) -> None:
        self._location = (self._location + count * self._cie.code_alignment) & _UINT64

    def _factored(self, count: int) -> int:
        return (count * self._cie.data_alignment) & _UINT64

    def _save(self, register: int, where: int, value: int) -> None:
        self._saved[register] = Saved(register, where, value)

    def _restore(self, register: int) -> None:
        self._saved.pop(register, None)
        if register in self._initial:
            self._saved[register] = self._initial[register]
