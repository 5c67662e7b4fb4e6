"""Mach-O files, thin or universal. A `.dSYM` bundle is a folder that holds a Mach-O file."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

from tracesym.base import magics
from tracesym.base.errors import Reason, SymbolFileError
from tracesym.model.frames import Mapping
from tracesym.model.lookups import Answer, Request
from tracesym.model.symbol_files import Description, Layout
from tracesym.objects import unknown
from tracesym.objects.addresses import to_vaddrs
from tracesym.objects.build_id import is_same_build
from tracesym.objects.macho.answers import answers
from tracesym.objects.macho.images import Image, images_in
from tracesym.objects.mapped import mapped

MAGICS: tuple[bytes, ...] = magics.MACHO
TAKES_ANY_SYMBOLIZER = True


def build_ids(file: IO[bytes]) -> list[bytes]:
    return [image.uuid for image in images_in(file)]


def uuids_by_architecture(path: Path) -> dict[str, bytes]:
    with mapped(path) as (file, _):
        return {image.architecture: image.uuid for image in images_in(file)}


def describe(path: Path) -> list[Description]:
    """Describe each architecture in a Mach-O file. If none is readable, leave it to plug-ins."""
    with mapped(path) as (file, _):
        images = _with_sections(file)
    builds = [Description(image.uuid, image.richness, image.layout) for image in images]
    return builds or unknown.describe(path)


def addresses_of(
    rel_pcs: list[int], mapping: Mapping, layout: Layout | None
) -> Sequence[int | None]:
    return to_vaddrs(rel_pcs, mapping, layout) if layout else rel_pcs


def lookup(request: Request, path: Path) -> Sequence[Answer]:
    with mapped(path) as (file, content):
        if not (images := _with_sections(file)):
            return unknown.lookup(request, path)
        if len(images) > 1:
            images = [it for it in images if is_same_build(it.uuid, request.library.build_id)]
        if not images:
            message = "it holds several architectures, and a matching UUID is needed to choose one"
            raise SymbolFileError(message, cause=Reason.UNSUPPORTED)
        return answers(images[0], content, request.vaddrs)


def _with_sections(file: IO[bytes]) -> list[Image]:
    return [image for image in images_in(file) if image.sections]
