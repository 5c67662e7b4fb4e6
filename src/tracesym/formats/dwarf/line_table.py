"""Running a unit's line program to find the line of each address."""

from bisect import bisect_left
from typing import NamedTuple

from tracesym.formats.dwarf.encoding import Format, initial_length, sleb, uleb, unsigned
from tracesym.formats.dwarf.source_paths import SourcePaths
from tracesym.formats.dwarf.units import Unit

_COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE, _SET_COLUMN, _NEGATE_STMT = range(1, 7)
_CONST_ADD_PC, _FIXED_ADVANCE_PC = 8, 9
_END_SEQUENCE, _SET_ADDRESS, _SET_DISCRIMINATOR = 1, 2, 4
_BEYOND_ALL = 1 << 80


class Row(NamedTuple):
    file: int
    line: int
    discriminator: int


class LineTable:
    def __init__(self, unit: Unit) -> None:
        section, offset = unit.units.section("line"), unit.root.values["stmt_list"]
        size, offset_size, position = initial_length(section.read(offset, 12), 0)
        data = self._data = section.read(offset, size)
        version, position = unsigned(data, position, 2)
        if not 2 <= version <= 5:
            raise ValueError(f"unknown line table version {version}")
        header_size, position = unsigned(data, position + 2 * (version == 5), offset_size)
        self._program_start = position + header_size
        self._instruction_size = data[position]
        position += 3 if version >= 4 else 2
        line_base, line_range, self._first_special = data[position : position + 3]
        line_base -= 256 * (line_base > 127)
        self._operand_counts = data[position + 2 : position + 2 + self._first_special]
        steps = [divmod(op - self._first_special, line_range) for op in range(256)]
        self._address_steps = [address * self._instruction_size for address, _ in steps]
        self._line_steps = [line_base + line for _, line in steps]
        position += 2 + self._first_special
        table_format = Format(version, unit.format.address_size, offset_size)
        self.paths = SourcePaths(unit, data, position, table_format)

    def rows(self, vaddrs: list[int], lowest_code_vaddr: int) -> list[Row | None]:
        """The row that covers each of the ascending addresses."""
        rows: list[Row | None] = [None] * len(vaddrs)
        position, vaddrs = self._program_start, [*vaddrs, _BEYOND_ALL]
        while position < len(self._data):
            position = self._run_sequence(position, vaddrs, lowest_code_vaddr, rows)
        return rows

    def _run_sequence(
        self, position: int, vaddrs: list[int], lowest_code_vaddr: int, rows: list[Row | None]
    ) -> int:
        """Run the program to the end of a sequence, filling in the rows that it covers."""
        data, first_special = self._data, self._first_special
        address_steps, line_steps = self._address_steps, self._line_steps
        address, file, line, discriminator = 0, 1, 1, 0
        previous = None
        wanted, wanted_index = -1, 0  # So the first row finds the first address of interest.
        is_last = False
        while not is_last:
            opcode = data[position]
            position += 1
            if opcode >= first_special:
                address += address_steps[opcode]
                line += line_steps[opcode]
            elif opcode == _SET_COLUMN and data[position] < 0x80:
                position += 1
                continue
            elif opcode == _NEGATE_STMT:
                continue
            elif opcode == _ADVANCE_LINE:
                step, position = sleb(data, position)
                line += step
                continue
            elif opcode == _SET_FILE:
                file, position = uleb(data, position)
                continue
            elif opcode == 0:
                size, start = uleb(data, position)
                position, extended = start + size, data[start]
                if extended == _SET_DISCRIMINATOR:
                    discriminator = uleb(data, start + 1)[0]
                elif extended == _SET_ADDRESS:
                    address = unsigned(data, start + 1, size - 1)[0]
                if not (is_last := extended == _END_SEQUENCE):
                    continue
            elif opcode != _COPY:
                step, position = self._address_step(opcode, position)
                address += step
                continue

            # A new row begins, so the previous one covers every address before it.
            while wanted < address:
                if previous is None:
                    is_live = address >= lowest_code_vaddr
                    wanted_index = bisect_left(vaddrs, address) if is_live else -1
                else:
                    rows[wanted_index] = rows[wanted_index] or Row(*previous)
                    wanted_index += 1
                wanted = vaddrs[wanted_index]
                if address > _BEYOND_ALL:
                    raise ValueError("a line table runs past all addresses")
            previous = file, line, discriminator
            discriminator = 0
        return position

    def _address_step(self, opcode: int, position: int) -> tuple[int, int]:
        """Run one of the rarer standard opcodes."""
        if opcode == _CONST_ADD_PC:
            return self._address_steps[255], position
        if opcode == _FIXED_ADVANCE_PC:
            return unsigned(self._data, position, 2)
        operand = 0
        for _ in range(self._operand_counts[opcode]):
            operand, position = uleb(self._data, position)
        return operand * self._instruction_size * (opcode == _ADVANCE_PC), position
