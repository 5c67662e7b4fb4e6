"""Line programs that are assembled at random, with the rows that each was meant to give."""

import random

import pytest

from tracesym.core import encode
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.line_program import LineProgram, Parameters

OPERAND_COUNTS = bytes([0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1])
LINE_BASE, LINE_RANGE, FIRST_SPECIAL = -5, 14, 13


def signed(number):
    return (
        bytes([number & 0x7F])
        if -64 <= number < 64
        else bytes([number & 0x7F | 0x80]) + signed(number >> 7)
    )


def random_sequence(generator, address, size, truth):
    """Assemble a sequence and run it at once, noting each address's row in `truth`."""
    code = b"\0\x09\x02" + address.to_bytes(8, "little")
    file, line, discriminator, rows = 1, 1, 0, []
    for _ in range(generator.randrange(1, 60)):
        opcode = generator.choice([*range(13), *generator.choices(range(13, 256), k=6)])
        number = generator.choice([0, 1, 2, 4, 5, 9, 127, 128, 300])
        code += bytes([opcode])
        if opcode == 0:
            discriminator, operand = number, encode.varint(number)
            code += bytes([1 + len(operand), 4]) + operand
        elif opcode == 3:
            line += (step := number * generator.choice([-1, 1, 9999]))
            code += signed(step)
        elif opcode == 9:
            code += number.to_bytes(2, "little")
        elif opcode in (2, 4, 5, 12):
            code += encode.varint(number)
        file = number if opcode == 4 else file
        address += {2: number * size, 8: (255 - FIRST_SPECIAL) // LINE_RANGE * size, 9: number}.get(
            opcode, 0
        )
        if opcode >= FIRST_SPECIAL:
            address += (opcode - FIRST_SPECIAL) // LINE_RANGE * size
            line += LINE_BASE + (opcode - FIRST_SPECIAL) % LINE_RANGE
        if opcode >= FIRST_SPECIAL or opcode == 1:
            rows.append((address, (file, line % 2**32, discriminator)))
            discriminator = 0
    for (start, row), (end, _) in zip(rows, [*rows[1:], (address, None)], strict=False):
        truth |= dict.fromkeys(range(start, end), row)
    return code + b"\0\x01\x01"


@pytest.mark.parametrize("seed", range(20))
def test_random_programs(seed):
    generator, truth = random.Random(seed), {}
    size = generator.choice([1, 4])
    starts = generator.sample(range(100_000, 900_000, 100_000), 6)
    code = b"".join(random_sequence(generator, start, size, truth) for start in starts)
    code += random_sequence(generator, 0, size, {})  # Discarded by the linker.
    vaddrs = sorted({start + offset for start in (0, *starts) for offset in range(0, 6000, 3)})
    parameters = Parameters(size, LINE_BASE, LINE_RANGE, OPERAND_COUNTS)
    rows = LineProgram(parameters, Addresses(vaddrs, 100_000)).run(Cursor(code))
    columns = zip(rows.is_found, rows.files, rows.lines, rows.discriminators, strict=True)
    found = [tuple(row) if is_found else None for is_found, *row in columns]
    assert found == [truth.get(vaddr) for vaddr in vaddrs]
