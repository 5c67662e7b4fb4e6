"""Telling a visitor of new mappings, frames and callstacks."""

from tracesym.inputs.perfetto.visitor import ProfileVisitor
from tracesym.model.frames import Mapping
from tracesym.model.stack_table import Tables


class Announcer:
    def __init__(self, tables: Tables, visitor: ProfileVisitor) -> None:
        self._tables = tables
        self._visitor = visitor
        self._mappings: set[Mapping] = set()
        self._frame_count = 0
        self._stack_count = 0

    def catch_up(self) -> None:
        tables, visitor = self._tables, self._visitor
        if overrides(visitor, "on_mapping") or overrides(visitor, "on_frame"):
            for frame in tables.frames[self._frame_count :]:
                if frame.mapping and frame.mapping not in self._mappings:
                    self._mappings.add(frame.mapping)
                    visitor.on_mapping(frame.mapping)
                visitor.on_frame(frame)
        if overrides(visitor, "on_callstack"):
            for index in range(self._stack_count, len(tables.stacks)):
                visitor.on_callstack(tables.callstack(index))
        self._frame_count, self._stack_count = len(tables.frames), len(tables.stacks)


def overrides(visitor: ProfileVisitor, hook: str) -> bool:
    """Making objects for a hook that ignores them would cost more than the whole read."""
    return getattr(getattr(visitor, hook), "__func__", None) is not getattr(ProfileVisitor, hook)
