"""Unwinding a sample's registers and copy of the stack into return addresses."""

from array import array
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.id_map import IdMap
from tracesym.core.unwind_expressions import evaluate
from tracesym.core.unwind_rules import REGISTER_COUNT, NoRules, Rules, Saved, Where


class Cpu(NamedTuple):
    """The DWARF numbers of an architecture's registers."""

    pc: int
    stack_pointer: int
    frame_pointer: int
    link_register: int | None
    of_perf_bits: tuple[int, ...]
    """The number of the register that each bit of perf's mask stands for, or -1."""


ARM64_LINK_REGISTER = 30
X86_64 = Cpu(16, 7, 6, None, (0, 3, 2, 1, 4, 5, 6, 7, 16, *[-1] * 7, *range(8, 16)))
ARM64 = Cpu(32, 31, 29, ARM64_LINK_REGISTER, tuple(range(33)))


class Ending(IntEnum):
    """Why unwinding stopped."""

    WHOLE, COPY_ENDED, LOST, DAMAGED, SWITCHED = range(5)


_WHOLE, _COPY_ENDED, _LOST, _DAMAGED, _SWITCHED = Ending
_GOES_ON = len(Ending)
_UNDEFINED, _AT_OFFSET, _IS_OFFSET, _IN_REGISTER, _AT_EXPRESSION, _IS_EXPRESSION = Where
_UINT64, _ONE = 0xFFFFFFFFFFFFFFFF, 1
_REGISTER_COUNT = REGISTER_COUNT
_MOST_FRAMES = 1 << 13
"""perf copies at most 64 KB of a stack, and a frame takes at least 8 bytes."""
_LARGEST_STACK_BYTES = 8 << 20


class Unwinder:
    """Appends each frame to `frames` as a SampleReader does: 2 * its index in `addresses`."""

    def __init__(
        self,
        cpu: Cpu,
        addresses: IdMap,
        address_mask: int,
        find_rules: Callable[[int, int], Rules | NoRules],
    ) -> None:
        """`find_rules` takes a memory map's number and an address, and is asked once for each."""
        self._pc, self._sp, self._fp, link_register, self._of_perf_bits = cpu
        self._has_link_register = link_register is not None
        self._addresses, self._address_mask, self._find_rules = addresses, address_mask, find_rules
        self._places = IdMap()
        self._rules: list[Rules | NoRules] = []
        self._registers = np.zeros(REGISTER_COUNT, np.uint64).data
        self._restored = np.zeros(REGISTER_COUNT, np.uint64).data
        self._known = 0
        """One bit for each register whose value is known."""
        self._stack_start = self._copy_start = 0
        """The address of the first copied byte of the stack, and its position in `_copy`."""
        self._copy = Cursor(b"")
        self._ending: int = _GOES_ON
        self._is_sp_a_guess = False
        self.frames = array("i")
        self.missing_map = 0
        """The first memory map on the last stack whose file was not found, or 0."""

    def enter(self, bounds: "array[int]", maps: "array[int]") -> None:
        """Set the address space. `maps[i]` is the number of the map that ends at `bounds[i]`."""
        self._bounds, self._maps = memoryview(bounds[:]), memoryview(maps[:])

    def unwind(self, raw: bytes, register_mask: int, skips_leaf: bool) -> int:
        """Unwind `raw`, which has perf's registers, a size and the stack. Return an Ending."""
        self._load(raw, register_mask)
        is_interrupted = True
        for depth in range(_MOST_FRAMES):
            pc = self._registers[self._pc] & self._address_mask
            if not pc:
                return _WHOLE if depth else _LOST
            # A return address may be past the end of the function that made the call.
            address = pc if is_interrupted else pc - 1
            number = self._map_at(address)
            if depth and not number:
                return _LOST
            found = self._rules_at(number, address)
            rules = found if isinstance(found, Rules) else None
            is_signal_frame = rules is not None and rules.is_signal_frame
            if depth or not skips_leaf:
                self.frames.append(2 * self._addresses.number(pc if is_signal_frame else address))
            if rules is not None and not self._needs_guessed_sp(rules):
                self._follow_rules(rules, is_interrupted)
            elif found is NoRules.DAMAGED:
                return _DAMAGED
            elif found is NoRules.SWITCHES_STACKS:
                return _SWITCHED
            else:
                if found is NoRules.NO_FILE and not self.missing_map:
                    self.missing_map = number
                self._follow_frame_pointer(rules is not None or found is NoRules.NO_TABLE)
            if self._ending != _GOES_ON:
                return self._ending
            is_interrupted = is_signal_frame
        return _LOST

    def _load(self, raw: bytes, register_mask: int) -> None:
        self._copy = Cursor(raw)
        self._known = self.missing_map = 0
        for bit in range(64):
            if register_mask >> bit & 1:
                value = self._copy.fixed(8)
                register = self._of_perf_bits[bit] if bit < len(self._of_perf_bits) else -1
                if register >= 0:
                    self._registers[register] = value
                    self._known |= _ONE << register
        self._copy.skip(8)
        self._copy_start, self._stack_start = self._copy.position, self._registers[self._sp]
        self._ending, self._is_sp_a_guess = _GOES_ON, False

    def _map_at(self, address: int) -> int:
        low, high = 0, len(self._bounds)
        while low < high:
            middle = (low + high) // 2
            if self._bounds[middle] <= address:
                low = middle + 1
            else:
                high = middle
        return self._maps[low]

    def _rules_at(self, number: int, address: int) -> Rules | NoRules:
        place = self._places.number(number << 32 | self._addresses.number(address))
        if place == len(self._rules):
            self._rules.append(self._find_rules(number, address))
        return self._rules[place]

    def _needs_guessed_sp(self, rules: Rules) -> bool:
        return self._is_sp_a_guess and rules.cfa.register == self._sp

    def _follow_rules(self, rules: Rules, is_interrupted: bool) -> None:
        cfa, restored, undefined = self._cfa(rules.cfa), 0, 0
        if self._ending != _GOES_ON:
            return
        for saved in rules.saved:
            if self._is_popped(saved, cfa, is_interrupted):
                continue
            self._restored[saved.register] = self._value(saved, cfa)
            if self._ending == _GOES_ON and saved.where != _UNDEFINED:
                restored |= _ONE << saved.register
            elif saved.register == rules.return_register:
                self._stop(_WHOLE)
                return
            else:
                undefined |= _ONE << saved.register
                self._ending = _GOES_ON
        sp = self._restored[self._sp] if restored >> self._sp & 1 else cfa
        if not restored >> rules.return_register & 1:
            if not (is_interrupted and self._has_link_register):
                self._stop(_LOST)
            self.register(rules.return_register)
        # Only a signal handler may run on another stack, and only a leaf may have no frame.
        if not rules.is_signal_frame and sp < self._registers[self._sp] + (not is_interrupted):
            self._stop(_LOST)
        for register in range(_REGISTER_COUNT):
            if restored >> register & 1:
                self._registers[register] = self._restored[register]
        self._known = (self._known | restored | _ONE << self._sp) & ~undefined
        self._registers[self._pc] = self._registers[rules.return_register]
        self._registers[self._sp], self._is_sp_a_guess = sp, False

    def _is_popped(self, saved: Saved, cfa: int, is_interrupted: bool) -> bool:
        """An epilogue's rules may still place a register on the stack after it was popped."""
        is_below = (cfa + saved.value) & _UINT64 < self._registers[self._sp]
        return is_interrupted and saved.where == _AT_OFFSET and is_below

    def _cfa(self, rule: Saved) -> int:
        if rule.where == _IS_EXPRESSION:
            return self._evaluated(rule.expression, [])
        return (self.register(rule.register) + rule.value) & _UINT64

    def _value(self, saved: Saved, cfa: int) -> int:
        if saved.where == _AT_OFFSET:
            return self.word((cfa + saved.value) & _UINT64)
        if saved.where == _IS_OFFSET:
            return (cfa + saved.value) & _UINT64
        if saved.where == _IN_REGISTER:
            return self.register(saved.value)
        if saved.where == _UNDEFINED:
            return 0
        value = self._evaluated(saved.expression, [cfa])
        return self.word(value) if saved.where == _AT_EXPRESSION else value

    def _evaluated(self, expression: bytes, stack: list[int]) -> int:
        try:
            return evaluate(expression, stack, self.register, self.word)
        except MalformedError:
            self._stop(_DAMAGED)
            return 0

    def _follow_frame_pointer(self, may_be_outermost: bool) -> None:
        """Read the caller's frame pointer and the return address, which a function saves together.

        arm64 may save them anywhere in its frame, so they do not give the caller's stack pointer.
        """
        fp = self.register(self._fp)
        if not fp and may_be_outermost:  # The ABI clears the frame pointer in the outermost frame.
            self._stop(_WHOLE)
        if fp < self._registers[self._sp] or fp % 8:
            self._stop(_LOST)
        self._registers[self._fp] = self.word(fp)
        self._registers[self._pc] = self.word((fp + 8) & _UINT64)
        if not self._registers[self._pc] and self._registers[self._fp]:
            self._stop(_LOST)
        self._registers[self._sp] = (fp + 16) & _UINT64
        self._known = _ONE << self._fp | _ONE << self._sp | _ONE << self._pc
        self._is_sp_a_guess = self._has_link_register

    def register(self, number: int) -> int:
        """Return a register's value in the current frame. If it has none, unwinding stops."""
        if number < _REGISTER_COUNT and self._known >> number & 1:
            return self._registers[number]
        self._stop(_LOST)
        return 0

    def word(self, address: int) -> int:
        """Read 8 bytes of the stack. If they were not copied, unwinding stops."""
        offset, size = (address - self._stack_start) & _UINT64, self._copy.end - self._copy_start
        if size >= 8 and offset <= size - 8:
            self._copy.seek(self._copy_start + offset)
            return self._copy.fixed(8)
        self._stop(_COPY_ENDED if size and offset < _LARGEST_STACK_BYTES else _LOST)
        return 0

    def _stop(self, ending: int) -> None:
        """End the stack. The first cause is the one that counts."""
        if self._ending == _GOES_ON:
            self._ending = ending
