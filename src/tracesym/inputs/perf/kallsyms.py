"""The kernel's list of its symbols, as /proc/kallsyms gives it."""

import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tracesym.core.ragged import Ints
from tracesym.model.frames import text_of

_NAME = re.compile(rb"(\S*)(?:[\t ]+\[(\S+)\])?")
_FUNCTION_KINDS = list(b"TtWw")
_DIGITS = np.full(256, 0xFF, np.uint8)
_DIGITS[list(b"0123456789abcdef")] = range(16)


class Kallsyms:
    """Each line has an address, a letter for its kind, a name, and perhaps a `[module]`.

    A function ends where the next symbol starts. Of several at one address, the last counts.
    """

    def __init__(self, text: bytes) -> None:
        self._text = text = b"\n" + text.replace(b"\r", b"") + b"\n"
        self._width = width = 8 if re.search(rb"\n[0-9a-f]{8} ", text[:4096]) else 16
        letters = np.frombuffer(text + bytes(width + 3), np.uint8)
        lines = np.flatnonzero(letters == ord("\n")) + 1
        heads = sliding_window_view(letters, width + 3)[lines]
        digits = _DIGITS[heads[:, :width]]
        packed = np.ascontiguousarray(digits[:, ::2] << 4 | digits[:, 1::2])
        starts = packed.view(f">u{width // 2}").ravel().astype(np.uint64)
        # Without privileges, every address reads as 0.
        rows = np.flatnonzero(
            (digits < 16).all(axis=1) & (heads[:, width] == ord(" ")) & (starts > 0)
        )
        is_function = np.isin(heads[:, width + 1], _FUNCTION_KINDS)
        rows = rows[np.lexsort((is_function[rows], starts[rows]))]
        self._starts, self._are_functions = starts[rows], is_function[rows]
        self._name_offsets = lines[rows] + width + 3

    def __bool__(self) -> bool:
        return bool(len(self._starts))

    def address_of(self, name: str) -> int | None:
        """Return the address of a symbol of the kernel's own image."""
        places = np.flatnonzero(self._name_offsets == self._text.find(f" {name}\n".encode()) + 1)
        return int(self._starts[places[0]]) if len(places) else None

    def module_start(self, module: str) -> int | None:
        ends = [it.start() for it in re.finditer(re.escape(f"[{module}]\n".encode()), self._text)]
        offsets = [self._text.rfind(b"\n", 0, end) + self._width + 4 for end in ends]
        starts = self._starts[np.isin(self._name_offsets, offsets) & self._are_functions]
        return int(starts[0]) if len(starts) else None

    def names_at(self, addresses: Ints, module: str | None = None) -> list[str]:
        """Name each address. With `module`, which is "" for the image, use only its functions."""
        places = self._starts.searchsorted(addresses.astype(np.uint64), "right") - 1
        return [self._name(place, module) for place in places.tolist()]

    def _name(self, place: int, module: str | None) -> str:
        # The last symbol has no end, but a module's memory map does.
        has_end = bool(module) or place + 1 < len(self._starts)
        if place < 0 or not has_end or not self._are_functions[place]:
            return ""
        match = _NAME.match(self._text, int(self._name_offsets[place]))
        assert match
        return text_of(match[1]) if module in (None, text_of(match[2] or b"")) else ""
