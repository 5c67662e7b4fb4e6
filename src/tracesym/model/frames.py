"""Code addresses as a trace records them, and the source lines they stand for."""

from typing import NamedTuple, TypeAlias

_SYSTEM_PLACES = (
    *("/system/", "/system_ext/", "/apex/", "/vendor/", "/product/", "/odm/", "/bionic/"),
    *(
        "/data/dalvik-cache/",
        "/data/misc/apexdata/",
        "/lib/",
        "/lib64/",
        "/usr/lib/",
        "/usr/lib64/",
    ),
    *("/[vdso]", "/[kernel"),
)
_MEMORY_PLACES = ("/memfd:", "/[", "/dev/", "/anon", "//anon")


class Library(NamedTuple):
    """One build of a library or program, wherever it was loaded."""

    path: str
    """The path on the device, such as `/data/app/.../base.apk!libgame.so`."""
    build_id: bytes
    """Empty if the file had none."""

    @property
    def name(self) -> str:
        """The file's name, without its folder, its APK or the kernel's ` (deleted)`."""
        return self.path.removesuffix(" (deleted)").replace("!", "/").rpartition("/")[2]

    @property
    def build_id_text(self) -> str:
        """The build id as Perfetto shows it: hex, except that Chrome's is text already."""
        return self.build_id.decode() if self.has_breakpad_id else self.build_id.hex()

    @property
    def has_breakpad_id(self) -> bool:
        return len(self.build_id) == 33 and self.build_id.isalnum()

    @property
    def is_system(self) -> bool:
        """Whether it belongs to the operating system rather than the app."""
        return self.path == "/kernel" or self.path.startswith(_SYSTEM_PLACES)

    @property
    def is_anonymous(self) -> bool:
        """Whether it is memory with no file behind it, such as a JIT's."""
        return not self.build_id and (not self.path or self.path.startswith(_MEMORY_PLACES))


class Mapping(NamedTuple):
    """A library's code as one process had it in memory."""

    library: Library
    start: int = 0
    end: int = 0
    exact_offset: int | None = None
    """The file offset of `start`. Android 10 does not record it."""
    start_offset: int = 0
    """The file offset of the ELF header, which is not 0 inside an APK."""
    load_bias: int = 0
    machine_id: int = 0

    @property
    def file_offset(self) -> int | None:
        """The offset of `start` within the ELF file, if the trace says."""
        if self.exact_offset is None or self.exact_offset < self.start_offset:
            return None
        return self.exact_offset - self.start_offset


class Frame(NamedTuple):
    """One entry of a callstack. Equal frames are the same frame, in any part of a trace."""

    mapping: Mapping | None
    rel_pc: int
    name: str = ""
    """The name found on the device, still mangled. Often empty."""
    file: str = ""
    """With `line`, set only by writers that symbolize as they record."""
    line: int = 0


class Line(NamedTuple):
    """A place in a function. Empty text and 0 mean unknown."""

    function: str
    file: str = ""
    line: int = 0
    system_name: str = ""
    """The function's name as the linker knows it."""
    start_line: int = 0
    discriminator: int = 0
    column: int = 0
    """Only pprof files have these."""


Lines: TypeAlias = tuple[Line, ...]
"""An address's functions: the innermost inlined one first, the real one last."""


def is_poorer(lines: Lines, than: Lines) -> bool:
    """Whether one answer is a bare name, as from a symbol table, and the other says more."""
    is_bare = len(lines) == 1 and not lines[0].line
    return is_bare and (len(than) > 1 or any(line.line for line in than))


def text_of(raw: bytes) -> str:
    """A name from a trace or a binary as text."""
    return raw.decode(errors="replace")
