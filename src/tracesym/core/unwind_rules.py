"""The rules that recover a caller's registers at one address of a function.

The CFA, or canonical frame address, is the value that the stack pointer had in the caller.
"""

from enum import IntEnum

REGISTER_COUNT = 33
"""Registers have DWARF's numbers. Higher numbers are vector registers, which no rule needs."""


class Where(IntEnum):
    """Where a register's value is. `AT` means that the value is in memory at that address."""

    UNDEFINED, AT_OFFSET, IS_OFFSET, IN_REGISTER, AT_EXPRESSION, IS_EXPRESSION = range(6)


class Saved:
    """The rule for one register. `value` is an offset from the CFA, or a register's number.

    In the rule for the CFA itself, `value` is an offset from `register`.
    """

    def __init__(self, register: int, where: int, value: int = 0, expression: bytes = b"") -> None:
        self.register, self.where, self.value, self.expression = register, where, value, expression


class Rules:
    """The rules at one address. A register that is not in `saved` keeps its value."""

    def __init__(
        self, cfa: Saved, saved: list[Saved], return_register: int, is_signal_frame: bool = False
    ) -> None:
        self.cfa, self.saved, self.return_register = cfa, saved, return_register
        self.is_signal_frame = is_signal_frame


class NoRules(IntEnum):
    """Why an address has no Rules."""

    NO_TABLE, NO_FILE, DAMAGED = range(3)
    GENERATED = 3
    """The code has no file, such as code that a JIT compiled."""
    SWITCHES_STACKS = 4
    """The function's caller is on another stack, though its table says otherwise."""
