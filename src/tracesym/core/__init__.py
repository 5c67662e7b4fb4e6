"""The hot loops, which take and return bytes and columns of numbers.

The modules are plain Python. A `.pxd` file beside a module gives its C types, and the build
compiles the pair with Cython. Without a C compiler, the source runs uncompiled. Three rules keep
the compiled and uncompiled forms in agreement:

- File content is read through a `Cursor`, which raises MalformedError at the end of the data.
- C integers wrap and Python's do not, so a sum that may exceed 64 bits is masked.
- Columns are indexed as memoryviews, whose items are Python integers and not numpy integers.
"""

import os
import sys
import warnings
from importlib.machinery import EXTENSION_SUFFIXES, FileFinder, SourceFileLoader
from pathlib import Path

_FOLDER = Path(__file__).parent


def is_compiled() -> bool:
    from tracesym.core import cursor

    return cursor.__file__.endswith(tuple(EXTENSION_SUFFIXES))


def _is_stale() -> bool:
    """Return whether the compiled modules are out of date. Only a checkout has `.pxd` files."""
    declarations = list(_FOLDER.rglob("*.pxd"))
    extensions = [path.with_suffix(EXTENSION_SUFFIXES[0]) for path in declarations]
    if not any(map(Path.exists, extensions)):
        return False
    sources = declarations + [path.with_suffix(".py") for path in declarations]
    built = min(path.stat().st_mtime if path.exists() else 0 for path in extensions)
    return any(path.stat().st_mtime > built for path in sources)


def _pass_over_extensions() -> None:
    for package in _FOLDER.rglob("__init__.py"):
        folder = str(package.parent)
        sys.path_importer_cache[folder] = FileFinder(folder, (SourceFileLoader, [".py"]))


if os.environ.get("TRACESYM_UNCOMPILED"):
    _pass_over_extensions()
elif _is_stale():
    _pass_over_extensions()
    warnings.warn(
        f"{_FOLDER} was edited after it was compiled, so it runs uncompiled. "
        "Compile it again with: pip install -e .",
        stacklevel=1,
    )
