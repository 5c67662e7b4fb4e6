"""Code addresses as a trace records them, and the source lines they stand for."""

from enum import Enum, auto
from typing import NamedTuple, TypeAlias

_SYSTEM_PLACES = (
    "/system/", "/system_ext/", "/apex/", "/vendor/", "/product/", "/odm/", "/bionic/",
    "/data/dalvik-cache/", "/data/misc/apexdata/",
    "/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/[vdso]", "/[kernel", "[vdso]",
)  # fmt: skip
KERNEL_PATH = "[kernel.kallsyms]"
"""As perf and simpleperf name it."""
_MODULES = (".ko", ".ko.gz", ".ko.xz", ".ko.zst")
_MEMORY_PLACES = ("/memfd:", "/[", "/dev/", "/anon", "//anon", "[")


def is_breakpad_id(build_id: bytes) -> bool:
    return len(build_id) == 33 and build_id.isalnum()


def build_id_text(build_id: bytes) -> str:
    return build_id.decode() if is_breakpad_id(build_id) else build_id.hex()


def is_kernel_path(path: str) -> bool:
    """As Perfetto, and as perf and simpleperf, name the kernel and its modules."""
    return path == "/kernel" or path.startswith(KERNEL_PATH) or path.endswith(_MODULES)


def is_system_path(path: str) -> bool:
    return is_kernel_path(path) or path.startswith(_SYSTEM_PLACES)


class Library(NamedTuple):
    """One build of a library or program, wherever it was loaded.

    path: where it was on the device, such as `/data/app/.../base.apk!libgame.so`.
    build_id: empty if the file had none.
    """

    path: str
    build_id: bytes

    @property
    def name(self) -> str:
        """The file's name, without its folder, its APK or the kernel's ` (deleted)`."""
        name = self.path.removesuffix(" (deleted)").replace("!", "/").rpartition("/")[2]
        # ART names a dex file in memory `[anon:dalvik-classes.dex extracted ... /base.apk]`.
        return name if "[" in name else name.removesuffix("]")

    @property
    def build_id_text(self) -> str:
        """The build id as Perfetto shows it: hex, except that Chrome's is text already."""
        return build_id_text(self.build_id)

    @property
    def has_breakpad_id(self) -> bool:
        """Whether the id is in the short form that Chrome and Breakpad use."""
        return is_breakpad_id(self.build_id)

    @property
    def is_system(self) -> bool:
        """Whether it belongs to the operating system rather than the app."""
        return is_system_path(self.path)

    @property
    def is_pseudo(self) -> bool:
        """Whether it only stands for the kernel, or for a stack that could not be unwound."""
        return self.path == "/ERROR" or is_kernel_path(self.path)

    @property
    def is_anonymous(self) -> bool:
        """Whether it is memory with no file behind it, such as a JIT's."""
        is_memory = not self.path or self.path.startswith(_MEMORY_PLACES)
        return is_memory and not self.build_id and not is_kernel_path(self.path)


class AddressKind(Enum):
    """What the `rel_pc` of a mapping's frames is."""

    BIASED_OFFSET = auto()
    """A file offset plus the load bias that the profiler found, as in a Perfetto trace."""
    FILE_OFFSET = auto()
    """A file offset, for which no load bias was recorded."""
    VADDR = auto()
    """The file's own address, as in a tombstone."""
    KERNEL_IMAGE = auto()
    """An address in memory. The mapping starts where the code of the kernel's image does."""
    KERNEL_TEXT = auto()
    """An address in memory. The mapping starts at `.text`, which on arm64 follows a header."""


class Mapping(NamedTuple):
    """A library's code as one process had it in memory.

    library, start, end: which build it is, and the addresses that it was loaded between.
    exact_offset: the file offset of `start`. Android 10 does not record it.
    start_offset: the file offset of the ELF header, which is not 0 inside an APK.
    load_bias: an ELF address less its offset in the file, as the profiler found it.
    machine_id: 0, unless the trace is of several machines.
    address_kind: how the addresses of its frames are to be read.
    """

    library: Library
    start: int = 0
    end: int = 0
    exact_offset: int | None = None
    start_offset: int = 0
    load_bias: int = 0
    machine_id: int = 0
    address_kind: AddressKind = AddressKind.BIASED_OFFSET

    @property
    def file_offset(self) -> int | None:
        """The offset of `start` within the ELF file, if the trace says."""
        if self.exact_offset is None or self.exact_offset < self.start_offset:
            return None
        return self.exact_offset - self.start_offset


class Frame(NamedTuple):
    """One entry of a callstack. Equal frames are the same frame, in any part of a trace.

    mapping, rel_pc: the code that it is in, if any, and its address in that code's file.
    name: the name found on the device, still mangled. Often empty.
    file, line: set only by writers that symbolize as they record.
    """

    mapping: Mapping | None
    rel_pc: int
    name: str = ""
    file: str = ""
    line: int = 0


class Line(NamedTuple):
    """A place in a function. Empty text and 0 mean unknown.

    function, system_name: its readable name, and the one that the linker knows.
    file, line, column: where it is in the source. Only pprof files have columns.
    start_line: the line on which the function is declared.
    discriminator: tells apart several pieces of code that one line gave.
    """

    function: str
    file: str = ""
    line: int = 0
    system_name: str = ""
    start_line: int = 0
    discriminator: int = 0
    column: int = 0


Lines: TypeAlias = tuple[Line, ...]
"""An address's functions: the innermost inlined one first, the real one last."""


def is_poorer(lines: Lines, than: Lines) -> bool:
    """Whether one answer is a bare name, as from a symbol table, and the other says more."""
    is_bare = len(lines) == 1 and not lines[0].line
    return is_bare and (len(than) > 1 or any(line.line for line in than))


def choose_lines(new: Lines, old: Lines) -> Lines:
    """What a frame has already, only an answer as good replaces."""
    return old if not new or is_poorer(new, than=old) else new


def text_of(raw: bytes) -> str:
    """A name from a trace or a binary as text."""
    return raw.decode(errors="replace")
