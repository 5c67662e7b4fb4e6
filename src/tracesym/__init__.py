"""Symbolize Perfetto profile traces and export them.

    trace = tracesym.load("trace.pb")
    result = tracesym.symbolize(trace, ["app/build"])
    tracesym.write_pprof(result.heap(), "heap.pb.gz")

The names in `__all__` are the public API. The modules are private.
"""

import importlib
import typing

__version__ = "0.1.0"

if typing.TYPE_CHECKING:
    from tracesym.api.exporting import *  # noqa: F403
    from tracesym.api.loading import *  # noqa: F403
    from tracesym.api.reporting import *  # noqa: F403
    from tracesym.api.symbolizing import *  # noqa: F403
else:
    # The library is imported on first use, so that `tracesym --help` does not wait for numpy.
    def __getattr__(name):
        from tracesym.api import PARTS

        parts = (importlib.import_module(f"tracesym.api.{part}") for part in PARTS)
        if name == "__all__":
            return sorted(public for part in parts for public in part.__all__)
        for part in () if name.startswith("_") else parts:
            if name in part.__all__:
                return getattr(part, name)
        raise AttributeError(f"module 'tracesym' has no attribute {name!r}")

    def __dir__():
        return [*__getattr__("__all__"), "__version__"]
