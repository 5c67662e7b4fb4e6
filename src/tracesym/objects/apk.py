"""The native libraries that Android maps straight out of an APK."""

import io
import struct
import zipfile
from pathlib import Path
from typing import NamedTuple

from tracesym.base.errors import MalformedError
from tracesym.model.symbol_files import Layout
from tracesym.objects.elf.file import Elf
from tracesym.objects.mapped import mapped

_LOCAL_HEADER = struct.Struct("<26xHH")


class StoredLibrary(NamedTuple):
    name: str
    offset: int
    size: int
    build_id: bytes
    layout: Layout


def stored_libraries(path: Path) -> list[StoredLibrary]:
    """Return the uncompressed `.so` files in an APK. Raises SymbolFileError."""
    libraries = []
    with mapped(path) as (file, content):
        try:
            entries = zipfile.ZipFile(file).infolist()
        except (zipfile.BadZipFile, NotImplementedError) as error:
            raise MalformedError(error) from error
        for entry in entries:
            if entry.compress_type == zipfile.ZIP_STORED and entry.filename.endswith(".so"):
                extras = _LOCAL_HEADER.unpack_from(content, entry.header_offset)
                offset = entry.header_offset + _LOCAL_HEADER.size + sum(extras)
                data = content[offset : offset + entry.file_size]
                elf = Elf(io.BytesIO(data), data)
                name = entry.filename.rpartition("/")[2]
                libraries.append(StoredLibrary(name, offset, len(data), elf.build_id, elf.layout))
    return libraries
