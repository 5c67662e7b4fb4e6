"""The format of a cache record: a pickle, then the buffers of its arrays, each with a checksum.

Loading accepts only the modules and names listed here. The cache folder must still be trusted.
"""

import io
import os
import pickle
import struct
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from isal import isal_zlib

_PART_HEADER = struct.Struct("<QI")
"""The size of a part, and its CRC-32."""
_CRC_START = 1
"""With a start of 0, a file of zeros would pass as a series of valid, empty parts."""
_DATA_MODULES = (
    "tracesym._proto.", "tracesym.base.phrases", "tracesym.core.ragged",
    "tracesym.inputs.origin", "tracesym.inputs.perfetto.", "tracesym.model.",
)  # fmt: skip
_OTHER_NAMES = {
    "_io.BytesIO", "builtins.Ellipsis", "builtins.dict", "builtins.list", "builtins.range",
    "collections.defaultdict", "functools.partial", "numpy.asarray", "numpy.dtype", "numpy.ndarray",
    "numpy._core.multiarray._reconstruct", "numpy._core.multiarray.scalar",
    "numpy._core.numeric._frombuffer", "pathlib.PosixPath", "pathlib.WindowsPath",
    "pathlib._local.PosixPath", "pathlib._local.WindowsPath", "tracesym.core.id_map.id_map_of",
    "tracesym.inputs.perfetto.config.config_text",
}  # fmt: skip


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" in _OTHER_NAMES:
            return super().find_class(module, name)
        if module.startswith(_DATA_MODULES):
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not data")


def parts_of(record: object) -> list[memoryview]:
    """Return a record's pickle and its buffers. Arrays are not copied."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(record, protocol=5, buffer_callback=buffers.append)
    return [memoryview(pickled), *(buffer.raw() for buffer in buffers)]


def write_parts(parts: list[memoryview], stream: IO[bytes]) -> None:
    for part in parts:
        stream.write(_PART_HEADER.pack(len(part), isal_zlib.crc32(part, _CRC_START)))
        stream.write(part)


def read_record(file: io.BufferedReader) -> Any:
    """Return the record in a file, or None if the file is damaged."""
    try:
        pickled, *buffers = _parts_in(file)
        return _DataUnpickler(io.BytesIO(pickled), buffers=buffers).load()
    except (pickle.UnpicklingError, struct.error, ValueError):
        return None


def _parts_in(file: io.BufferedReader) -> Iterator[memoryview]:
    file_size = os.fstat(file.fileno()).st_size
    while header := file.read(_PART_HEADER.size):
        size, checksum = _PART_HEADER.unpack(header)
        part = np.empty(min(size, file_size), np.uint8).data  # numpy asks for huge pages.
        if file.readinto(part) != size or isal_zlib.crc32(part, _CRC_START) != checksum:
            raise pickle.UnpicklingError("a part is damaged")
        yield part
