"""The unwind rules of one build: from its tables, or else from the kind of stub at an address."""

from pathlib import Path

from tracesym.base.errors import MalformedError
from tracesym.core.cfi import CfiSection
from tracesym.core.sections import Section
from tracesym.core.unwind import ARM64, ARM64_LINK_REGISTER, X86_64
from tracesym.core.unwind_rules import NoRules, Rules, Saved, Where
from tracesym.objects.elf.file import open_elf
from tracesym.objects.elf.stubs import STUB_SECTIONS
from tracesym.objects.elf.symbols import ElfSymbols

_GO_STACK_SWITCHES = (
    "runtime.systemstack",
    "runtime.mcall",
    "runtime.morestack",
    "runtime.asmcgocall",
)
_ARM64_SIGNAL_RETURN = bytes.fromhex("681180d2010000d4")
"""The two instructions of the kernel's signal trampoline, which has no unwind table."""
_ARM64_SIGNAL_FRAME = Rules(
    Saved(ARM64.stack_pointer, Where.IS_OFFSET, 0x138),
    [Saved(register, Where.AT_OFFSET, 8 * register) for register in range(ARM64.pc + 1)],
    ARM64.pc,
    is_signal_frame=True,
)
_ARM64_STUB = Rules(Saved(ARM64.stack_pointer, Where.IS_OFFSET, 0), [], ARM64_LINK_REGISTER)
_X86_64_STUB = Rules(
    Saved(X86_64.stack_pointer, Where.IS_OFFSET, 8),
    [Saved(X86_64.pc, Where.AT_OFFSET, 2**64 - 8)],
    X86_64.pc,
)
_ARM64_RESOLVER_BYTES, _X86_64_ENTRY_BYTES, _X86_64_BYTES_BEFORE_PUSH = 32, 16, 11


class UnwindTables:
    def __init__(self) -> None:
        self._sections: list[CfiSection] = []
        self._code: list[tuple[str, int, Section]] = []
        """The name, the address and the content of each section of code."""
        self._is_arm64 = False
        self._go_symbols: ElfSymbols | None = None
        self._found: dict[int, Rules | NoRules] = {}

    def add(self, path: Path) -> None:
        """Add the tables of one of the build's files. Raises SymbolFileError."""
        with open_elf(path) as elf:
            self._is_arm64 = elf.machine == "EM_AARCH64"
            if elf.is_go and elf.has(".symtab"):
                self._go_symbols = ElfSymbols(elf)
            headers = [header for header in elf.headers if header.has_bytes and elf.is_64_bit]
            for name in (".eh_frame", ".debug_frame"):
                if elf.is_64_bit and (section := elf.section(name)).size:
                    vaddr = next((header.vaddr for header in headers if header.name == name), 0)
                    content = section.read(0, section.size)
                    self._sections.append(CfiSection(content, vaddr, name == ".eh_frame"))
            self._code += [(it.name, it.vaddr, elf.section_of(it)) for it in headers if it.is_code]

    def rules_at(self, vaddr: int) -> Rules | NoRules:
        if vaddr not in self._found:
            try:
                self._found[vaddr] = self._looked_up(vaddr)
            except MalformedError:
                self._found[vaddr] = NoRules.DAMAGED
        return self._found[vaddr]

    def _looked_up(self, vaddr: int) -> Rules | NoRules:
        # A return address is looked up one byte early, so round it up to its instruction.
        if self._is_arm64 and self._code_at(vaddr + -vaddr % 4, 8) == _ARM64_SIGNAL_RETURN:
            return _ARM64_SIGNAL_FRAME
        (symbol,) = self._go_symbols.lookup([vaddr]) if self._go_symbols else [None]
        if symbol and symbol.name.removesuffix(".abi0") in _GO_STACK_SWITCHES:
            return NoRules.SWITCHES_STACKS
        for section in self._sections:
            if rules := section.rules_at(vaddr):
                return rules
        if self._is_in_stub(vaddr):
            return _ARM64_STUB if self._is_arm64 else _X86_64_STUB
        if any(section.is_damaged for section in self._sections):
            return NoRules.DAMAGED
        # A separate debug file has neither the code nor `.eh_frame`.
        return NoRules.NO_TABLE if self._code else NoRules.NO_FILE

    def _code_at(self, vaddr: int, size: int) -> bytes:
        pieces = (code.read(vaddr - start, size) for _, start, code in self._code if start <= vaddr)
        return b"".join(pieces)

    def _is_in_stub(self, vaddr: int) -> bool:
        """Return whether an address is in a PLT entry, at a place where it has pushed nothing."""
        for name, start, code in self._code:
            if 0 <= (offset := vaddr - start) < code.size:
                if name != ".plt":
                    return name in STUB_SECTIONS
                if self._is_arm64:
                    return offset >= _ARM64_RESOLVER_BYTES
                entry, place = divmod(offset, _X86_64_ENTRY_BYTES)
                return entry > 0 and place < _X86_64_BYTES_BEFORE_PUSH
        return False
