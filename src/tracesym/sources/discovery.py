"""Finding the folders where build tools and operating systems leave symbols."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tracesym.base.errors import SymbolFileError
from tracesym.model.frames import Library
from tracesym.objects.build_id import is_same_build
from tracesym.objects.formats import format_at
from tracesym.objects.mapped import mapped
from tracesym.sources.candidates import Candidate

_SYSTEM_DEBUG_FOLDER = Path("/usr/lib/debug")
_INTERMEDIATES = ("cxx", "cmake", "merged_native_libs")
_GRADLE_OUTPUTS = [f"intermediates/{name}" for name in _INTERMEDIATES] + ["outputs"]
_NOT_MODULES = {"build", "node_modules", "src"}
_BESIDE_ANDROID = ("build/*/", "node_modules/*/android/build", "node_modules/@*/*/android/build")
"""Globs for Flutter's and React Native's build folders, relative to the parent of `android`."""
_DEEPEST_MODULE = 6


def usual_folders() -> list[Path]:
    """Return the usual symbol folders that exist, with the current project's folders first."""
    folders = [build / output for build in gradle_build_folders() for output in _GRADLE_OUTPUTS]
    if product := os.environ.get("ANDROID_PRODUCT_OUT"):
        folders.append(Path(product, "symbols"))
    folders += _SYSTEM_DEBUG_FOLDER, Path(os.path.expanduser("~/.debug"))
    return [folder for folder in folders if os.path.isdir(folder)]


def gradle_build_folders() -> Iterator[Path]:
    """Yield each module's `build` folder in the Gradle project around the working directory."""
    around = [place for folder in (Path.cwd(), *Path.cwd().parents) for place in _roots_in(folder)]
    roots = [root for script in ("settings", "build") for root in around if _has(root, script)]
    return _build_folders(roots[0]) if roots else iter(())


def build_folders_under(place: Path) -> Iterator[Path]:
    """Yield the possible Gradle build folders for a project, a module or a build folder."""
    yield from (place, place / "build")
    yield from sorted(place.glob("*/build")) + sorted(place.glob("build/*/"))
    for root in _roots_in(place):
        if _has(root, "settings") or _has(root, "build"):
            yield from _build_folders(root)


def _roots_in(folder: Path) -> tuple[Path, Path]:
    """Return where a Gradle project may be: `folder`, or `android` in Flutter and React Native."""
    return folder, folder / "android"


def _build_folders(root: Path) -> Iterator[Path]:
    for folder, children, _ in os.walk(root):
        if "build" in children:
            yield Path(folder, "build")
        is_deepest = len(Path(folder).parts) - len(root.parts) >= _DEEPEST_MODULE
        modules = (name for name in children if name not in _NOT_MODULES and name[0] != ".")
        children[:] = [] if is_deepest else sorted(modules)
    if root.name == "android":
        for pattern in _BESIDE_ANDROID:
            yield from sorted(root.parent.glob(pattern))


def _has(folder: Path, script: str) -> bool:
    return any(os.path.isfile(folder / f"{script}.gradle{kind}") for kind in ("", ".kts"))


class RecordedPaths:
    """A symbol source that looks for each library at the path it had when it was recorded."""

    def find(self, libraries: Sequence[Library]) -> Iterable[Candidate]:
        for library in libraries:
            # On Windows, a path that starts with two slashes names another machine.
            if library.build_id and not library.path.startswith(("//", "/\\")):
                try:
                    with mapped(path := Path(library.path)) as (file, _):
                        build_ids = format_at(path).build_ids(file)
                except SymbolFileError:
                    continue
                if any(is_same_build(found, library.build_id) for found in build_ids):
                    yield Candidate(library, path)
