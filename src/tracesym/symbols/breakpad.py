"""The symbolizer for Breakpad files, which is used for them whichever one was chosen."""

from collections.abc import Sequence

from tracesym.formats.breakpad import BreakpadFile
from tracesym.formats.mapped import mapped
from tracesym.symbols.builtin import BuiltinSymbolizer
from tracesym.symbols.symbolizer import Answer, Request


class BreakpadSymbolizer:
    version = BuiltinSymbolizer.version

    def resolve(self, request: Request) -> Sequence[Answer]:
        assert request.file
        with mapped(request.file) as (_, content):
            return [Answer(lines) for lines in BreakpadFile(content).lookup(request.vaddrs)]
