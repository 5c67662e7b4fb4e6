"""Mach-O files, thin or universal. A `.dSYM` bundle is a folder that holds one."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

from tracesym.base.errors import Reason, SymbolFileError
from tracesym.model.lookups import Answer, Request
from tracesym.model.symbol_files import Description
from tracesym.objects.addresses import to_vaddrs
from tracesym.objects.build_id import is_same_build
from tracesym.objects.macho.images import THIN_MAGICS, UNIVERSAL_MAGICS, images_in
from tracesym.objects.mapped import mapped

MAGICS: tuple[bytes, ...] = (*THIN_MAGICS, *UNIVERSAL_MAGICS)
TAKES_ANY_SYMBOLIZER = True
addresses_of = to_vaddrs


def build_ids(file: IO[bytes]) -> list[bytes]:
    return [image.uuid for image in images_in(file)]


def describe(path: Path) -> list[Description]:
    with mapped(path) as (file, _):
        if images := images_in(file):
            return [Description(image.uuid, image.richness, image.layout) for image in images]
    raise SymbolFileError("it holds no little-endian Mach-O image", cause=Reason.UNSUPPORTED)


def lookup(request: Request, path: Path) -> Sequence[Answer]:
    from tracesym.objects.macho.answers import answers

    with mapped(path) as (file, content):
        if len(images := images_in(file)) > 1:
            images = [it for it in images if is_same_build(it.uuid, request.library.build_id)]
        if not images:
            message = "only a UUID can say which of its architectures is meant"
            raise SymbolFileError(message, cause=Reason.UNSUPPORTED)
        return answers(images[0], content, request.vaddrs)
