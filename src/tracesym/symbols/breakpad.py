"""The symbolizer for Breakpad files, which is used for them whichever one was chosen."""

from collections.abc import Sequence

from tracesym.model.lookups import Answer, Request
from tracesym.objects.breakpad import BreakpadFile
from tracesym.objects.elf.lookup import BuiltinSymbolizer
from tracesym.objects.mapped import mapped


class BreakpadSymbolizer:
    version = BuiltinSymbolizer.version

    def resolve(self, request: Request) -> Sequence[Answer]:
        assert request.file
        with mapped(request.file) as (_, content):
            return [Answer(lines) for lines in BreakpadFile(content).lookup(request.vaddrs)]
