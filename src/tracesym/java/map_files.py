"""Finding and opening R8 and ProGuard maps."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tracesym.base import containers
from tracesym.base.errors import InputError, reading
from tracesym.base.files import StrPath
from tracesym.base.text import whole_lines
from tracesym.sources.discovery import build_folders_under, gradle_build_folders

_PIECE_BYTES = 1 << 20
_IN_A_BUNDLE = "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map"
_IN_A_BUILD_FOLDER = ("outputs/mapping/*/mapping.txt", "outputs/bundle/*/*.aab")


class MapFile(NamedTuple):
    package: str | None
    """The app that the map is for, or None to infer the app from the trace."""
    path: Path
    is_found: bool = False
    """The map was found by searching, not named by the user, so it may be from another build."""
    is_among_symbols: bool = False


MapArgument: TypeAlias = StrPath | tuple[str | None, StrPath]


def gather_maps(
    named: StrPath | Iterable[MapArgument], places: Iterable[Path], discover: bool
) -> Iterator[MapFile]:
    """Yield the named maps, then maps in `places`, then (if `discover`) the Gradle project's."""
    for entry in [named] if isinstance(named, str | os.PathLike) else named:
        package, path = entry[:2] if isinstance(entry, tuple) else (None, entry)
        if not os.path.exists(path):
            raise InputError(f"{path}: no such mapping file")
        yield entry if isinstance(entry, MapFile) else MapFile(package or None, Path(path))
    for place in places:
        is_map = place.suffix == ".aab" or place.name.endswith("mapping.txt")
        loose = [place] if is_map else [*sorted(place.glob("*.aab")), *place.glob("mapping.txt")]
        found = [MapFile(None, path, is_found=True) for path in loose]
        found += _built_maps(dict.fromkeys(build_folders_under(place)))
        yield from (entry._replace(is_among_symbols=True) for entry in found)
    if discover:
        yield from _built_maps(gradle_build_folders())


def pieces_of_map(path: Path) -> Iterator[bytes]:
    """Yield a map, which may be in an archive, as UTF-8 pieces that each end with a line feed."""

    def is_the_map(names: containers.Names) -> bool:
        return names[-1] == _IN_A_BUNDLE or names[-1].endswith("mapping.txt")

    with reading(path), path.open("rb") as file:
        members = containers.members(file, str(path), is_the_map)
        if (member := next(members, None)) is None:
            raise InputError(f"{path}: holds no R8 or ProGuard map")
        for text in whole_lines(iter(partial(member.stream.read, _PIECE_BYTES), b"")):
            yield text.encode()
        if member.stream.fault:
            raise InputError(f"{path}: damaged: {member.stream.fault}")


def _built_maps(build_folders: Iterable[Path]) -> Iterator[MapFile]:
    for build in build_folders:
        paths = [path for pattern in _IN_A_BUILD_FOLDER for path in sorted(build.glob(pattern))]
        packages = _application_ids(build) if paths else {}
        yield from (MapFile(packages.get(path.parent.name), path, is_found=True) for path in paths)


def _application_ids(build: Path) -> dict[str, str]:
    """Return each build variant's application id, from the metadata beside Gradle's APKs."""
    ids = {}
    for path in build.glob("outputs/apk/**/output-metadata.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            metadata = json.loads(path.read_bytes())
            ids[metadata["variantName"]] = str(metadata["applicationId"])
    return ids
