"""Evaluating the DWARF expressions in unwind tables, which only stubs and signal frames have."""

import operator
from collections.abc import Callable

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor

_UINT64 = 0xFFFFFFFFFFFFFFFF
_MOST_STEPS = 1000
_BINARY: dict[int, Callable[[int, int], int]] = {
    0x1A: operator.and_,
    0x1B: lambda a, b: abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1),
    0x1C: operator.sub,
    0x1D: lambda a, b: (a & _UINT64) % (b & _UINT64),
    0x1E: operator.mul,
    0x21: operator.or_,
    0x22: operator.add,
    0x24: lambda a, b: a << min(b & _UINT64, 64),
    0x25: lambda a, b: (a & _UINT64) >> min(b & _UINT64, 64),
    0x26: lambda a, b: a >> min(b & _UINT64, 64),
    0x27: operator.xor,
    0x29: operator.eq,
    0x2A: operator.ge,
    0x2B: operator.gt,
    0x2C: operator.le,
    0x2D: operator.lt,
    0x2E: operator.ne,
}
"""The DW_OP operations on two signed numbers, by opcode."""
_UNARY: dict[int, Callable[[int], int]] = {0x19: abs, 0x1F: operator.neg, 0x20: operator.invert}


def evaluate(
    expression: bytes, stack: list[int], register: Callable[[int], int], word: Callable[[int], int]
) -> int:
    """Return an expression's value. `word` reads 8 bytes of memory. Raises MalformedError."""
    cursor = Cursor(expression)
    try:
        for _ in range(_MOST_STEPS):
            if cursor.position == cursor.end:
                return stack[-1] & _UINT64
            opcode = cursor.byte()
            if 0x70 <= opcode <= 0x8F or opcode == 0x92:  # breg0 to breg31, bregx
                number = cursor.varint() if opcode == 0x92 else opcode - 0x70
                stack.append(register(number) + cursor.signed_varint())
            elif opcode in (0x06, 0x94):  # deref, deref_size
                size = 8 if opcode == 0x06 else cursor.byte()
                stack.append(word(stack.pop() & _UINT64) % (1 << 8 * size))
            else:
                _compute(opcode, cursor, stack)
    except (IndexError, ZeroDivisionError) as error:
        raise MalformedError("an expression is invalid") from error
    raise MalformedError("an expression does not end")


def _compute(opcode: int, cursor: Cursor, stack: list[int]) -> None:
    if opcode in _BINARY:
        second, first = _signed(stack.pop(), 8), _signed(stack.pop(), 8)
        stack.append(int(_BINARY[opcode](first, second)))
    elif opcode in _UNARY:
        stack.append(_UNARY[opcode](_signed(stack.pop(), 8)))
    elif 0x30 <= opcode <= 0x4F:  # lit0 to lit31
        stack.append(opcode - 0x30)
    elif 0x08 <= opcode <= 0x0F:  # const1u to const8s
        value = cursor.fixed(size := 1 << (opcode - 0x08) // 2)
        stack.append(_signed(value, size) if opcode % 2 else value)
    elif opcode in (0x10, 0x11):  # constu, consts
        stack.append(cursor.varint() if opcode == 0x10 else cursor.signed_varint())
    elif opcode == 0x23:  # plus_uconst
        stack[-1] += cursor.varint()
    elif opcode in (0x12, 0x14, 0x15):  # dup, over, pick
        stack.append(stack[-1 - (cursor.byte() if opcode == 0x15 else opcode == 0x14)])
    elif opcode == 0x13:  # drop
        stack.pop()
    elif opcode in (0x16, 0x17):  # swap, rot
        top = stack.pop()
        stack.insert(-1 if opcode == 0x16 else -2, top)
    elif opcode in (0x28, 0x2F):  # bra, skip
        distance = _signed(cursor.fixed(2), 2)
        if opcode == 0x2F or stack.pop() & _UINT64:
            cursor.seek((cursor.position + distance) & _UINT64)
    elif opcode != 0x96:  # nop
        raise MalformedError(f"the operation {opcode:#x} is unknown")


def _signed(value: int, size: int) -> int:
    half = 1 << 8 * size - 1
    return (value + half) % (2 * half) - half
