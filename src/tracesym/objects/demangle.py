"""Demangling and shortening C++ and Rust names."""

import atexit
import os
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import pycxxfilt

from tracesym.base import limits

if TYPE_CHECKING:
    from tracesym.objects.demangler_process import Demangler

_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_RUST_ESCAPE = re.compile(r"\$(?:u([0-9a-f]{2,5})|([A-Z]{1,2}))\$")
_RUST_ESCAPES = dict(zip(("SP", "BP", "RF", "LT", "GT", "LP", "RP", "C"), "@*&<>(),", strict=True))
_CLONE_SUFFIX = re.compile(r" \(\.[\w.$]+\)$")
_ABI_TAG = re.compile(r"\[abi:\w+\]")
_LINKERS_PARTS = r"cfi|cfi_jt|(?:llvm|__part|specialized)\.\d+"
_COMPILERS_PARTS = r"(?:cold|isra|constprop|part|llvm|lto_priv|localalias|__uniq)(?:\.\d+)?"
_C_NAME_AND_LINKERS_SUFFIX = re.compile(
    rf"([\w$]+(?:\.{_COMPILERS_PARTS})*?)(?:\.(?:{_LINKERS_PARTS}))++"
)
_C_NAME_AND_SUFFIX = re.compile(rf"([\w$]+)(?:\.(?:{_LINKERS_PARTS}|{_COMPILERS_PARTS}))++")
# Android's dynamic linker prefixes its own symbols, and ThinLTO adds a module's hash.
_DECORATION = re.compile(r"^__dl_(?=_[ZR])|\$[0-9a-f]{32}(?=\.|$)")
_BACK_REFERENCE = re.compile(r"[ST][0-9A-Z]{0,4}_|B[0-9a-zA-Z]{0,4}_")
_SAFE_LENGTH, _SAFE_BACK_REFERENCES = 1000, 10
_TOKEN = re.compile(
    r"""(?P<word>
        \(anonymous\ namespace\)
        | \boperator(?: \(\) | \[\] | ->\*? | <=> | <<=?(?!\w) | >>=? | [<>]=?
                      | \ (?:new|delete|co_await)\b(?:\[\])? )
        | -> )
    | (?P<conversion>\boperator\ ) | (?P<open>[<(]) | (?P<close>[>)]) | (?P<other>\w+|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUALIFIERS = re.compile(r"\0(?: (?:const|volatile|restrict|noexcept|&&?))*")


@lru_cache(maxsize=1 << 16)
def demangle(name: str) -> str:
    """Demangle a name as llvm-symbolizer does. Keep an unmangled or overly complex name as is."""
    if not name.startswith(("_Z", "_R", "__dl__Z", "__dl__R")) or "@" in name:
        return name  # llvm-symbolizer also leaves versioned symbols unchanged.
    plain = _DECORATION.sub("", name) if "$" in name or name[1] == "_" else name
    if _is_risky(plain):
        return _subprocess_demangler(os.getpid()).demangle(plain) or name
    try:
        return pycxxfilt.demangle(plain) or name
    except ValueError:
        return name


def _is_risky(name: str) -> bool:
    if len(name) > _SAFE_LENGTH or name.count("Dp") > 2:  # Pack expansions multiply the output.
        return True
    most = _SAFE_BACK_REFERENCES
    return name.count("_") > most and len(_BACK_REFERENCE.findall(name)) > most


@cache
def _subprocess_demangler(pid: int) -> "Demangler":
    """Return this process's demangler subprocess. A fork must not share its parent's pipes."""
    from tracesym.objects.demangler_process import Demangler

    atexit.register((demangler := Demangler(limits.NAME_BYTES)).close)
    return demangler


@lru_cache(maxsize=1 << 16)
def shorten(name: str) -> str:
    """Strip parameters, template arguments, and Rust's hashes and escapes from a demangled name."""
    name = _ABI_TAG.sub("", _CLONE_SUFFIX.sub("", name))
    if c_name := _C_NAME_AND_LINKERS_SUFFIX.fullmatch(name):
        return c_name[1]
    if _RUST_HASH.search(name):
        name = _unescape_rust(_RUST_HASH.sub("", name))
    if "::" not in name and not name.endswith(")"):
        return name  # The name is C, or Java, whose <init> is not a template argument.
    return _without_arguments(name) or name


def without_build_details(name: str) -> str:
    """Strip the parts of a function name that vary by build, such as `.isra.0` or a Rust hash."""
    name = _ABI_TAG.sub("", _CLONE_SUFFIX.sub("", name))
    if c_name := _C_NAME_AND_SUFFIX.fullmatch(name):
        return c_name[1]
    return shorten(name) if _RUST_HASH.search(name) else name


def _unescape_rust(name: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        return chr(int(match[1], 16)) if match[1] else _RUST_ESCAPES.get(match[2], match[0])

    return _RUST_ESCAPE.sub(unescape, re.sub(r"(^|::)_\$", r"\1$", name)).replace("..", "::")


def _without_arguments(name: str) -> str:
    kept = ""
    depth = 0  # The nesting depth of the brackets being dropped.
    rust_impls = 0  # The count of open `<Type as Trait>` brackets, which are part of the path.
    start = 0  # Where the name starts in `kept`, after a template function's return type.
    is_conversion = has_parameters = False
    last_template = name.rfind("<")
    for token in _TOKEN.finditer(name):
        text, kind = token[0], token.lastgroup
        if depth:
            depth += (kind == "open") - (kind == "close")
        elif text == "<" and (not kept or name.startswith("<impl ", token.start())):
            rust_impls += 1
            kept += text
        elif kind == "open":
            depth = 1
            has_parameters |= text == "("
            kept = kept + "\0" if text == "(" else kept.removesuffix("::").rstrip()
        else:
            rust_impls -= text == ">" and rust_impls > 0
            is_conversion |= kind == "conversion"
            if text == " " and token.end() <= last_template and not (rust_impls or is_conversion):
                is_qualifier = "\0" in kept[start:] and not kept.startswith("decltype", start)
                start = start if is_qualifier else len(kept) + 1
            kept += text
    return "" if depth else _QUALIFIERS.sub("", kept[start:] if has_parameters else kept)
