"""Compiles each module of the core that has a `.pxd` file. With no C compiler, none is."""

import os
import shutil
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import BaseError, CCompilerError

SHARED = "tracesym.core._cython"
"""Cython's own support code, which would otherwise be compiled into every module."""

DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # Annotations are mypy's. The C types are in the .pxd files.
    "boundscheck": True,
    "nonecheck": True,
    "initializedcheck": False,
    "auto_pickle": False,
    "binding": False,
    "show_performance_hints": False,
}


class Fresh(build_py):
    """setuptools reuses build/lib, where modules that an upgrade deleted would otherwise remain."""

    def run(self) -> None:
        shutil.rmtree(Path(self.build_lib, "tracesym"), ignore_errors=True)
        super().run()


class AllOrNone(build_ext):
    """The modules call each other in C, so a compiled one cannot work beside one that is not."""

    def run(self) -> None:
        self.parallel = os.cpu_count()
        try:
            super().run()
        except (BaseError, CCompilerError, OSError) as error:
            if os.environ.get("TRACESYM_MUST_COMPILE"):
                raise
            self.warn(f"tracesym's core will run uncompiled: {error}")
            for extension in self.extensions:
                Path(self.get_ext_fullpath(extension.name)).unlink(missing_ok=True)
            self.extensions.clear()

    def build_extensions(self) -> None:
        for extension in self.extensions if self.compiler.compiler_type == "unix" else ():
            if "CFLAGS" not in os.environ:
                extension.extra_compile_args = ["-O2", "-g0"]  # Twice as quick to compile.
        super().build_extensions()


modules = [
    Extension(".".join(path.with_suffix("").parts[1:]), [str(path.with_suffix(".py"))])
    for path in sorted(Path("src").rglob("*.pxd"))
]
setup(
    cmdclass={"build_ext": AllOrNone, "build_py": Fresh},
    ext_modules=cythonize(
        [Extension(SHARED, ["src/tracesym/core/_cython.c"]), *modules],
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED,
        quiet=True,
        nthreads=os.cpu_count() if sys.platform == "linux" else 0,  # Elsewhere it cannot fork.
    ),
)
