"""Recognition of allocator frames, so that memory is attributed to the code that asked for it."""

import re
from functools import lru_cache

from tracesym.java.stacks import split_suffix
from tracesym.model.frames import Line
from tracesym.model.profile import Location, library_name
from tracesym.objects.demangle import shorten

_FUNCTIONS = re.compile(
    r"""
      (?:__libc_|__GI_+(?:libc_)?|__wrap_|_?_|je_|scudo_|tc_|mi_|x)?
        (?:[mcv]alloc|pvalloc|realloc(?:array|f)?|(?:posix_)?memalign|aligned_alloc|strn?dup)
    | operator\ new(?:\[\])?
    | (?:heapprofd_|AHeapProfile_|__rust_(?:re)?alloc|__rdl_|__rustc::|scudo::).*
    | (?:__gnu_cxx|alloc|hashbrown|absl::(?:\w+::)?container_internal)::.*
    | <+(?:alloc|hashbrown|std::collections|std::alloc)::.* | <.*\ as\ alloc::.*
    | core::(?:iter::.*(?:collect|from_iter)|fmt::write)
    | std::(?!.*\b_*(?:[Ff]unction|[Ii]nvoke|func::|thread|rt::|panic|call_once)).*
    | (?:Unity\w*|Low[Ll]evel|DynamicHeap|DualThread|Bucket)Allocator::.* | MemoryManager::.*
    | (?:malloc|realloc)_internal | FMemory::.* | FMalloc\w*::.*
    | art::gc::.* | art(?:_quick_alloc|Alloc).*
    """,
    re.VERBOSE,
)
_LIBRARIES = re.compile(r"(?:lib)?(?:heapprofd|scudo|jemalloc|tcmalloc)")
_CXX_RUNTIMES = re.compile(r"lib(?:std)?c\+\+")


def is_allocator(location: Location, line: Line | None) -> bool:
    """Return whether a frame is in an allocator, or in a standard container that calls one."""
    return _is_allocator(library_name(location), line and line.function)


@lru_cache(maxsize=1 << 16)
def _is_allocator(library: str, function: str | None) -> bool:
    if function is None:
        return bool(_LIBRARIES.match(library) or _CXX_RUNTIMES.match(library))
    name = shorten(split_suffix(function)[0])
    return bool(_FUNCTIONS.fullmatch(name) or _LIBRARIES.match(library))
