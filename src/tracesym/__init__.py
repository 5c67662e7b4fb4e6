"""Symbolize Perfetto profile traces and export them.

    trace = tracesym.load("trace.pb")
    result = tracesym.symbolize(trace, ["app/build"])
    tracesym.write_pprof(result.heap(), "heap.pb.gz")

The names in `__all__` are the public API. The modules are private.
"""

import lazy_loader

__version__ = "0.2.0"

# Each name in `__init__.pyi` is imported on first use, so a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
