"""C++ and Rust names made readable."""

import re
from functools import lru_cache

import pycxxfilt

_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_RUST_ESCAPE = re.compile(r"\$(?:u([0-9a-f]{2,5})|([A-Z]{1,2}))\$")
_RUST_ESCAPES = dict(zip(("SP", "BP", "RF", "LT", "GT", "LP", "RP", "C"), "@*&<>(),", strict=True))
_CLONE_SUFFIX = re.compile(r" \(\.[\w.$]+\)$")
_COMPILERS_SUFFIX = re.compile(
    r"(?:\.(?:cold|isra|constprop|part|llvm|lto_priv|localalias|__uniq)(?:\.\d+)?)+$"
)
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
    """The name as llvm-symbolizer prints it; unchanged if it is not mangled."""
    if not name.startswith(("_Z", "_R")) or "@" in name:  # It leaves versioned symbols alone.
        return name
    try:
        return pycxxfilt.demangle(name) or name
    except ValueError:
        return name


@lru_cache(maxsize=1 << 16)
def shorten(name: str) -> str:
    """A demangled name without parameters, template arguments, or Rust's hashes and escapes."""
    name = _CLONE_SUFFIX.sub("", name)
    if _RUST_HASH.search(name):
        name = _unescape_rust(_RUST_HASH.sub("", name))
    if "::" not in name and not name.endswith(")"):
        return name  # C, or Java with its <init>.
    return _without_arguments(name) or name


def without_build_details(name: str) -> str:
    """A name without its clone's suffix or its Rust hash, which change from build to build."""
    name = _COMPILERS_SUFFIX.sub("", _CLONE_SUFFIX.sub("", name))
    return shorten(name) if _RUST_HASH.search(name) else name


def _unescape_rust(name: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        return chr(int(match[1], 16)) if match[1] else _RUST_ESCAPES.get(match[2], match[0])

    return _RUST_ESCAPE.sub(unescape, re.sub(r"(^|::)_\$", r"\1$", name)).replace("..", "::")


def _without_arguments(name: str) -> str:
    kept = ""
    depth = 0  # Of the brackets being dropped.
    rust_impls = 0  # Open `<Type as Trait>` brackets, which are part of the path.
    start = 0  # After the return type, which a template function's name begins with.
    is_conversion = has_parameters = False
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
            is_qualifier = "\0" in kept[start:] and not kept.startswith("decltype", start)
            if text == " " and not (rust_impls or is_conversion or is_qualifier):
                start = len(kept) + 1 if "<" in name[token.end() :] else start
            kept += text
    return "" if depth else _QUALIFIERS.sub("", kept[start:] if has_parameters else kept)
