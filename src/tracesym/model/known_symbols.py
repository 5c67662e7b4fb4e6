"""The symbols that a recording already holds."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tracesym.model.frames import Frame, Library, Line, Lines, is_poorer
from tracesym.model.renames import Renames


@dataclass
class KnownSymbols:
    by_frame: dict[Frame, Lines] = field(default_factory=dict)
    by_address: dict[tuple[int, Library, int], Lines] = field(default_factory=dict)
    """By machine, library and rel_pc."""
    renames: dict[str, Renames] = field(default_factory=dict)
    """By package."""

    def at_address(self, frame: Frame) -> Lines:
        if not self.by_address or (mapping := frame.mapping) is None:
            return ()
        return self.by_address.get((mapping.machine_id, mapping.library, frame.rel_pc), ())

    def of_frames(self, frames: Iterable[Frame]) -> dict[Frame, Lines]:
        """The address decides, as in the Perfetto UI, unless the frame's own lines say more."""
        known = {}
        for frame in frames if self.by_frame or self.by_address else ():
            at_address, own = self.at_address(frame), self.by_frame.get(frame, ())
            differs = at_address and without_details(own) != at_address
            if differs and not is_poorer(at_address, than=own):
                known[frame] = at_address
            elif own:
                known[frame] = own
        return known


def without_details(lines: Lines) -> Lines:
    """The lines with only what is kept by address."""
    return tuple(Line(line.function, line.file, line.line) for line in lines)
