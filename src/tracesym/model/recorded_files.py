"""The files that a perf.data reader needs while it reads, and what it learns about them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from tracesym.core.ragged import Ints
from tracesym.core.unwind_rules import NoRules, Rules
from tracesym.model.frames import Library, Mapping


class RecordedFiles(ABC):
    """Access to the user's files. Readers come before symbol search, so they are given this."""

    def __init__(self, may_discover: bool) -> None:
        self.may_discover = may_discover
        """Whether files that the user did not name may be read."""
        self.used: set[Path] = set()
        """The JIT maps, kallsyms copies and binaries that the reader has used."""
        self.proven: dict[Library, Path] = {}
        """The file of each library that has no build id, but is known by its inode."""
        self.unlisted: set[Library] = set()
        """The libraries whose build ids perf did not record."""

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
