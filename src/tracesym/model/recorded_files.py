"""The files that a perf.data reader needs while it reads, and what it learns about them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tracesym.core.ragged import Ints
from tracesym.core.unwind_rules import NoRules, Rules
from tracesym.model.frames import Library, Mapping

LIST_BUILD_IDS = (
    "Record with `perf record --buildid-all`. With -z or a pipe, use `--buildid-mmap` instead."
)
REPLACED = " (replaced)"
"""The ending of the path of a file that was replaced while perf recorded."""
KEEP_THE_FILE = (
    "Record again with `--buildid-mmap`, or leave the file as it is until perf has finished."
)


@dataclass
class Findings:
    used: set[Path] = field(default_factory=set)
    """The JIT maps, kallsyms copies and binaries that the reader has used."""
    proven: dict[Library, Path] = field(default_factory=dict)
    """The file of each library that has no build id, but is known by its inode."""
    unlisted: set[Library] = field(default_factory=set)
    """The libraries whose build ids perf did not record, and whose files are not proven."""

    def adopt(self, other: "Findings") -> None:
        """Add another recording's findings. A file must be proven for every recording."""
        self.used |= other.used
        self.unlisted |= other.unlisted
        both = self.proven | other.proven
        self.proven = {library: both[library] for library in both.keys() - self.unlisted}


class RecordedFiles(ABC):
    """The files that a reader may open. Readers cannot import the symbol search."""

    def __init__(self, may_discover: bool) -> None:
        self.may_discover = may_discover
        """Whether files that the user did not name may be read."""
        self.findings = Findings()

    @abstractmethod
    def given(self, is_wanted: Callable[[str], object]) -> list[Path]:
        """Return the files with a wanted name that the user passed, or that are in such folders."""

    @abstractmethod
    def build_id_of(self, file: Path) -> bytes | None:
        """Return a binary's build id, which may be empty, or None if the file cannot be read."""

    @abstractmethod
    def running_vdso_id(self) -> bytes:
        """Return the build id of this machine's vDSO, or b"" if it is unknown."""

    @abstractmethod
    def stub_names(self, mapping: Mapping, rel_pcs: Ints) -> dict[int, str]:
        """Return the name of each address that is in a linker's stub, by the address's index."""

    @abstractmethod
    def rules_at(self, mapping: Mapping, rel_pc: int) -> Rules | NoRules:
        """Return the rules for unwinding a frame, from the file that ran."""
