"""A symbolizer that runs llvm-symbolizer."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tracesym.base import magics
from tracesym.base.cache import code_version
from tracesym.base.errors import InputError, Reason, SymbolFileError, cause_of
from tracesym.model.frames import Line, text_of
from tracesym.model.lookups import Answer, Request
from tracesym.objects.demangle import demangle
from tracesym.objects.elf.file import Elf, open_elf
from tracesym.objects.elf.symbols import lookup_symbols
from tracesym.objects.formats import catch_internal_errors, format_at
from tracesym.objects.symbol_names import Symbol
from tracesym.symbols.symbolizers import BuiltinSymbolizer

_PROGRAM = "llvm-symbolizer"
_MOST_DEATHS = 8
_TIMEOUT_SECONDS = 1800
# These variables would make llvm-symbolizer use the network, or change its output.
_UNSAFE_VARIABLES = ("DEBUGINFOD_URLS", "LLVM_SYMBOLIZER_OPTS")


class LlvmSymbolizer:
    """A symbolizer that runs llvm-symbolizer per batch, restarting it past a crashing address."""

    def __init__(self) -> None:
        program = next(filter(None, _installed()), None)
        if program is None:
            raise InputError(
                f"{_PROGRAM} is neither on PATH nor in an NDK under ANDROID_NDK_HOME or "
                "ANDROID_HOME; install it, or use the builtin symbolizer"
            )
        self._program = program
        real = Path(program).resolve()
        self.version = f"{code_version()} {real} {real.stat().st_mtime_ns}"

    def resolve(self, request: Request) -> Sequence[Answer]:
        if request.file is None:
            return [Answer()] * len(request.vaddrs)
        with catch_internal_errors():
            symbol_format = format_at(request.file)
            if magics.ELF not in symbol_format.MAGICS:
                return symbol_format.lookup(request, request.file)
            with open_elf(request.file) as elf:
                symbols = lookup_symbols(elf, request.vaddrs)
                is_spread = _has_companions(elf)
            # llvm-symbolizer cannot read dwz files, and does not report a missing .dwo.
            if is_spread:
                return symbol_format.lookup(request, request.file)
        answers: list[Answer | None] = []
        died = Answer(problem=f"damaged: {_PROGRAM} died on it", cause=Reason.DAMAGED)
        for _ in range(_MOST_DEATHS):
            for reply in self._replies(request.file, request.vaddrs[len(answers) :]):
                answers.append(_answer(reply, symbols[len(answers)]))
            if len(answers) < len(symbols):
                answers.append(died)
            if len(answers) == len(symbols):
                break
        answers += [died] * (len(symbols) - len(answers))
        unsound = [at for at, answer in zip(request.vaddrs, answers, strict=True) if answer is None]
        redone = BuiltinSymbolizer().resolve(request._replace(vaddrs=unsound)) if unsound else ()
        mended = iter(redone)
        return [answer or next(mended) for answer in answers]

    def _replies(self, file: Path, vaddrs: Sequence[int]) -> Iterator[dict[str, Any]]:
        try:
            output = subprocess.run(
                [self._program, "--output-style=JSON", "--no-demangle", f"--obj={file}"],
                input="".join(f"{vaddr:#x}\n" for vaddr in vaddrs).encode(),
                env={name: v for name, v in os.environ.items() if name not in _UNSAFE_VARIABLES},
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
                check=False,
            ).stdout
        except subprocess.TimeoutExpired as error:
            raise SymbolFileError(f"cannot read: {_PROGRAM} took too long") from error
        except OSError as error:
            raise InputError(f"{self._program}: cannot run: {cause_of(error)}") from error
        for line in output.splitlines()[: len(vaddrs)]:
            try:
                yield json.loads(text_of(line))
            except ValueError:
                return  # llvm-symbolizer crashed in the middle of a reply.


def _has_companions(elf: Elf) -> bool:
    strings = elf.section(".debug_str")
    is_split = elf.has(".debug_addr") and b".dwo\0" in strings.read(0, strings.size)
    return is_split or elf.has(".gnu_debugaltlink") or elf.has(".debug_sup")


def _is_sound(real: Line, symbol: Symbol | None) -> bool:
    return symbol is None or (real.system_name == symbol.name and not symbol.others)


def _answer(reply: dict[str, Any], symbol: Symbol | None) -> Answer | None:
    """Parse llvm-symbolizer's JSON. Return None for an assembly label or ICF-merged functions."""
    if "Error" in reply:
        raise SymbolFileError(f"damaged: {_PROGRAM}: {reply['Error']['Message']}")
    lines = [
        Line(
            demangle(frame["FunctionName"]),
            frame["FileName"],
            frame["Line"],
            frame["FunctionName"],
            frame.get("StartLine", 0),
            frame.get("Discriminator", 0),
        )
        for frame in reply["Symbol"]
    ]
    if len(lines) > 1 or any(line.line or line.start_line for line in lines):
        return Answer(lines) if _is_sound(lines[-1], symbol) else None
    # With no DWARF, llvm-symbolizer treats a size-0 symbol as unbounded, and skips MiniDebugInfo.
    return Answer([Line(demangle(symbol.name), symbol.file, 0, symbol.name)] if symbol else [])


def _installed() -> Iterator[str | None]:
    yield shutil.which(_PROGRAM)
    numbered = (path for place in os.get_exec_path() for path in Path(place).glob(f"{_PROGRAM}-*"))
    yield from (shutil.which(path) for path in _newest_first(numbered))
    ndks = list(_folders("ANDROID_NDK_HOME", "ANDROID_NDK_ROOT", "ANDROID_NDK"))
    for sdk in _folders("ANDROID_HOME", "ANDROID_SDK_ROOT"):
        ndks += _newest_first(sdk.glob("ndk/*"))
    for ndk in ndks:
        for folder in ndk.glob("toolchains/llvm/prebuilt/*/bin"):
            yield shutil.which(_PROGRAM, path=folder)


def _folders(*variables: str) -> Iterator[Path]:
    return (Path(value) for value in map(os.environ.get, variables) if value)


def _newest_first(paths: Iterator[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: [-int(n) for n in re.findall(r"\d+", path.name)])
