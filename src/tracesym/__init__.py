"""Symbolize Perfetto profile traces and export them.

    trace = tracesym.load("trace.pb")
    result = tracesym.symbolize(trace, ["app/build"])
    tracesym.write_pprof(result.heap(), "heap.pb.gz")

The names in `__all__` are the public API. The modules are private.
"""

import importlib
import typing

__version__ = "0.2.0"

if typing.TYPE_CHECKING:
    from tracesym.api import *  # noqa: F403
else:
    # The library is imported on first use, so that `tracesym --help` does not wait for numpy.
    def __getattr__(name):
        if name == "__all__" or name[0].isalpha():
            api = importlib.import_module("tracesym.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'tracesym' has no attribute {name!r}")

    def __dir__():
        return [*__getattr__("__all__"), "__version__"]
