"""Finding the library behind a mapping that names only its APK."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tracesym.base.errors import SymbolFileError
from tracesym.model.frames import Frame, Library
from tracesym.objects.apk import stored_libraries
from tracesym.symbols.by_name import fits


def within_apk(frames: Sequence[Frame], apks: Sequence[Path]) -> dict[Frame, Frame]:
    """For frames whose mapping is a bare APK: the same place in the library at that offset."""
    libraries = []
    for apk in apks:
        with suppress(SymbolFileError):
            libraries += stored_libraries(apk)
    moved = {}
    for frame in frames:
        mapping = frame.mapping
        assert mapping
        offset = mapping.start_offset + frame.rel_pc - mapping.load_bias
        fitting = {}
        for each in libraries:
            if 0 <= offset - each.offset < each.size and mapping.start_offset in (0, each.offset):
                library = Library(f"{mapping.library.path}!{each.name}", each.build_id)
                inner = mapping._replace(library=library, start_offset=each.offset)
                if fits(inner, each.layout):
                    rel_pc = offset - each.offset + mapping.load_bias
                    fitting[library] = frame._replace(mapping=inner, rel_pc=rel_pc)
        if len(fitting) == 1:
            (moved[frame],) = fitting.values()
    return moved
