"""The built-in symbolizer, and finding any symbolizer by its name."""

from collections.abc import Sequence

from tracesym.base.cache import code_version
from tracesym.base.errors import UsageError
from tracesym.model.lookups import Answer, Request, Symbolizer
from tracesym.objects.formats import format_at, owning_up

ENTRY_POINT_GROUP = "tracesym.symbolizers"


class BuiltinSymbolizer:
    """Reads every symbol format that tracesym knows, and answers as llvm-symbolizer does.

    version: changes with tracesym and its demangler, so that an upgrade rebuilds the cache.
    """

    version = code_version()

    def resolve(self, request: Request) -> Sequence[Answer]:
        """One answer for each address, in order."""
        if request.file is None:
            return [Answer()] * len(request.vaddrs)
        with owning_up():
            return format_at(request.file).lookup(request, request.file)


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
