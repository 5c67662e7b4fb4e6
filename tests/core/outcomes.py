"""As a script: prints a digest of what each parser makes of its seeds, whole and damaged."""

import hashlib
import io
import random
import sys
import tempfile
from pathlib import Path

import tracesym
from tools.fuzz_targets import TARGETS, with_odd_field
from tracesym.core import is_compiled

# The longest varints, and the largest numbers of four and eight bytes, are where C would wrap.
EXTREMES = (
    b"\xff" * 9 + b"\x01",
    b"\x80" * 9 + b"\x01",
    b"\xff" * 4,
    b"\xff" * 8,
    b"\xfe" + b"\xff" * 7,
)


def damaged(seeds, schema, generator):
    yield from seeds
    for _ in range(60):
        data = bytearray(generator.choice(seeds))
        if schema and generator.random() < 0.5:
            yield with_odd_field(bytes(data), schema, generator)
            continue
        start, end = max(0, data.find(b"clang version")), len(data)
        for _ in range(generator.randint(1, 3)):
            patch = generator.choice([*EXTREMES, *(generator.randbytes(1) for _ in range(9))])
            place = generator.randrange(generator.choice([0, start]), end)
            data[place : place + len(patch)] = patch
        yield bytes(data)


def of_symbols(data):
    # On Windows, the file cannot be deleted while an exception still refers to its memory map.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "l.so")).write_bytes(data)
        request = tracesym.Request(tracesym.Library("l.so", b""), path, range(0x1000, 0x2000, 8))
        return repr(tracesym.BuiltinSymbolizer().resolve(request)).encode()


def of_input(data):
    content, output = tracesym.read(data), io.BytesIO()
    for profile in content.profiles():
        tracesym.write_pprof(profile, output)
        output.write(repr(tracesym.top(profile)).encode())
    return output.getvalue()


def of_preview(data):
    return repr(list(TARGETS["preview"].run(data, Path()))).encode()


if __name__ == "__main__":
    print(is_compiled())
    name, generator = sys.argv[1], random.Random(0)
    outcome_of = {"dwarf": of_symbols, "preview": of_preview}.get(name, of_input)
    with tempfile.TemporaryDirectory() as scratch:
        seeds = TARGETS[name].seeds(Path(scratch))
    for data in damaged(seeds, TARGETS[name].schema, generator):
        try:
            print(hashlib.sha256(outcome_of(data)).hexdigest())
        except tracesym.TracesymError as error:
            print(ascii(error))
