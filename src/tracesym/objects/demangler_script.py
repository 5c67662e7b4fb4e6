"""The demangler's subprocess. It imports little, because a lookup waits for it to start."""

import faulthandler
import sys
from contextlib import suppress

import pycxxfilt

_SECONDS = 0.5
_MEMORY_BYTES = 256 << 20


def _serve(longest: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # The hard limit is already lower.
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    for line in sys.stdin.buffer:
        faulthandler.dump_traceback_later(_SECONDS, exit=True)
        name = ""
        with suppress(ValueError):
            name = pycxxfilt.demangle(line.decode().rstrip("\n")) or ""
        faulthandler.cancel_dump_traceback_later()
        if len(name) > longest:
            return
        sys.stdout.buffer.write(f"{name}\n".encode())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
