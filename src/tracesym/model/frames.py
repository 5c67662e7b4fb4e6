"""Code addresses as a trace records them, and the source lines they stand for."""

from enum import Enum, auto
from typing import NamedTuple, TypeAlias

_SYSTEM_PLACES = (
    "/system/", "/system_ext/", "/apex/", "/vendor/", "/product/", "/odm/", "/bionic/",
    "/data/dalvik-cache/", "/data/misc/apexdata/",
    "/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/[vdso]", "/[kernel", "[vdso]",
)  # fmt: skip
KERNEL_PATH = "[kernel.kallsyms]"
"""The path that perf and simpleperf give to the kernel."""
VDSO_PATH = "[vdso]"
_MODULES = (".ko", ".ko.gz", ".ko.xz", ".ko.zst")
_MEMORY_PLACES = ("/memfd:", "/[", "/dev/", "/anon", "//anon", "[")


def is_breakpad_id(build_id: bytes) -> bool:
    return len(build_id) == 33 and build_id.isalnum()


def build_id_text(build_id: bytes) -> str:
    return build_id.decode() if is_breakpad_id(build_id) else build_id.hex()


def is_kernel_path(path: str) -> bool:
    """Return whether a path is the kernel or a kernel module, in Perfetto, perf or simpleperf."""
    return path == "/kernel" or path.startswith(KERNEL_PATH) or path.endswith(_MODULES)


def is_system_path(path: str) -> bool:
    return is_kernel_path(path) or path.startswith(_SYSTEM_PLACES)


class Library(NamedTuple):
    """One build of a library or program, wherever it was loaded.

    path: the file's path on the device, such as `/data/app/.../base.apk!libgame.so`.
    build_id: the file's build id, or empty if the file had none.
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
        """The build id as Perfetto shows it: in hex, except that Chrome's ids are already text."""
        return build_id_text(self.build_id)

    @property
    def has_breakpad_id(self) -> bool:
        """Whether the build id is in the short form that Chrome and Breakpad use."""
        return is_breakpad_id(self.build_id)

    @property
    def is_system(self) -> bool:
        """Whether the library belongs to the operating system rather than the app."""
        return is_system_path(self.path)

    @property
    def is_pseudo(self) -> bool:
        """Whether the library is a placeholder for the kernel, or for a failure to unwind."""
        return self.path == "/ERROR" or is_kernel_path(self.path)

    @property
    def is_anonymous(self) -> bool:
        """Whether the library is memory with no file behind it, such as JIT-compiled code."""
        is_memory = not self.path or self.path.startswith(_MEMORY_PLACES)
        return is_memory and not self.build_id and not is_kernel_path(self.path)


class AddressKind(Enum):
    """The kind of address that the `rel_pc` of a mapping's frames holds."""

    BIASED_OFFSET = auto()
    """A file offset plus the load bias that the profiler found, as in a Perfetto trace."""
    FILE_OFFSET = auto()
    """A file offset, for which no load bias was recorded."""
    VADDR = auto()
    """A virtual address within the ELF file, as in a tombstone."""
    ANDROID_10_PC = auto()
    """A pc in a log of Android 10: a file offset, unless the code starts the ELF file."""
    ANDROID_9_PC = auto()
    """A pc in a log of Android 9: as in Android 10, but it may count from the start of an APK."""
    ANDROID_8_PC = auto()
    """A pc in a log of Android 8 or earlier: usually an offset from where the code is mapped."""
    ANDROID_8_OR_9_PC = auto()
    """A pc in a log that does not say whether it is from Android 9, or from an earlier version."""
    KERNEL_IMAGE = auto()
    """A memory address, in a mapping that starts at the first code of the kernel image."""
    KERNEL_TEXT = auto()
    """A memory address, in a mapping that starts at the kernel's `.text`, after arm64's header."""


OLD_ANDROID_PCS = (
    AddressKind.ANDROID_10_PC, AddressKind.ANDROID_9_PC, AddressKind.ANDROID_8_PC,
    AddressKind.ANDROID_8_OR_9_PC,
)  # fmt: skip


class Mapping(NamedTuple):
    """A library's code as one process had it in memory.

    library, start, end: the build that was loaded, and its address range in the process.
    exact_offset: the file offset of `start`. Android 10 does not record it.
    start_offset: the file offset of the ELF header, which is not 0 inside an APK.
    load_bias: an ELF virtual address minus its file offset, as the profiler found it.
    machine_id: the machine's id, which is 0 unless the trace covers several machines.
    address_kind: how to interpret the `rel_pc` of the mapping's frames.
    architecture: the part of a universal Mach-O file that ran, such as `arm64`, if a log names it.
    """

    library: Library
    start: int = 0
    end: int = 0
    exact_offset: int | None = None
    start_offset: int = 0
    load_bias: int = 0
    machine_id: int = 0
    address_kind: AddressKind = AddressKind.BIASED_OFFSET
    architecture: str = ""

    @property
    def file_offset(self) -> int | None:
        """The offset of `start` within the ELF file, or None if the trace does not record it."""
        if self.exact_offset is None or self.exact_offset < self.start_offset:
            return None
        return self.exact_offset - self.start_offset


class Frame(NamedTuple):
    """One entry of a callstack. Equal frames are the same frame, in any part of a trace.

    mapping, rel_pc: the mapping that holds the code, if any, and the address within its file.
    name: the function name found on the device, still mangled. The name is often empty.
    file, line: the source position, set only by profilers that symbolize as they record.
    """

    mapping: Mapping | None
    rel_pc: int
    name: str = ""
    file: str = ""
    line: int = 0


class Line(NamedTuple):
    """A source position in a function. An empty string or 0 means that a field is unknown.

    function, system_name: the function's readable name, and its linker (mangled) name.
    file, line, column: the position in the source. Only pprof files have columns.
    start_line: the line on which the function is declared.
    discriminator: a number that tells apart several blocks of code compiled from one line.
    """

    function: str
    file: str = ""
    line: int = 0
    system_name: str = ""
    start_line: int = 0
    discriminator: int = 0
    column: int = 0


Lines: TypeAlias = tuple[Line, ...]
"""The functions at one address: the innermost inlined function first, the outer function last."""


def is_poorer(lines: Lines, than: Lines) -> bool:
    """Return whether `lines` is only a function name while `than` has line numbers or inlining."""
    is_bare = len(lines) == 1 and not lines[0].line
    return is_bare and (len(than) > 1 or any(line.line for line in than))


def choose_lines(new: Lines, old: Lines) -> Lines:
    """Return `new`, unless it is empty, or only a name where `old` has lines."""
    return old if not new or is_poorer(new, than=old) else new


def text_of(raw: bytes) -> str:
    """Decode a name from a trace or a binary, replacing any bytes that are not UTF-8."""
    return raw.decode(errors="replace")
