"""Symbolizers by name: ours, and those that other packages register."""

from tracesym.base.errors import UsageError
from tracesym.model.lookups import Symbolizer
from tracesym.objects.elf.lookup import BuiltinSymbolizer

ENTRY_POINT_GROUP = "tracesym.symbolizers"


def symbolizer_named(name: str) -> Symbolizer:
    if name == "builtin":
        return BuiltinSymbolizer()
    if name == "llvm":
        from tracesym.symbols.llvm import LlvmSymbolizer

        return LlvmSymbolizer()
    from importlib.metadata import entry_points

    registered = entry_points(group=ENTRY_POINT_GROUP)
    if name not in registered.names:
        names = ", ".join(["builtin", "llvm", *sorted(registered.names)])
        raise UsageError(f"no symbolizer is named {name}; there are: {names}")
    try:
        symbolizer: Symbolizer = registered[name].load()()
    except ImportError as error:
        raise UsageError(f"the symbolizer {name} cannot be loaded: {error}") from error
    return symbolizer
