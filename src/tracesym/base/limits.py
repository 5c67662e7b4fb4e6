"""Bounds past which an input is refused. docs/limits.md gives them to users."""

PACKET_BYTES = 256 << 20
"""One trace packet, before or after decompression. Perfetto itself writes none larger."""

EXPANSION_RATIO = 500
EXPANSION_SLACK_BYTES = 4 << 20
"""Compressed data may expand by the ratio, and this much more. Real traces expand under 50-fold."""

SYMBOL_EXPANSION_RATIO = 1100
"""In its place, for a symbol file that is extracted. Deflate reaches 1,032 on a file's padding."""

PERF_EXPANSION_RATIO = 5000
"""In its place, for the records of `perf record -z`. Raw stacks are mostly zeros and repeats."""

PERF_EVENTS = 1024
"""The events of one perf.data file."""

STACK_FRAMES = 1 << 16
"""One callstack. Perfetto's unwinders stop at 500 or 1,000."""

PPROF_BYTES = 1 << 30
"""A pprof file, decompressed."""

NESTING = 8
"""Archives and compression inside one another."""

HEAP_GRAPH_DEPTH = 128
"""A path from a root in a Java heap. What lies deeper is summed by class."""

CLASS_DEPTH = 256
"""A Java class's ancestors."""

CLASS_FIELDS = 1 << 24
"""The fields of all the classes of an HPROF file, with those that each inherits."""

SECTION_BYTES = 8 << 30
"""One decompressed section of a symbol file."""

MINI_DEBUG_INFO_BYTES = 256 << 20
"""The symbols embedded in a stripped file, decompressed."""

SYMBOL_FILE_BYTES = 16 << 30
"""One symbol file that is extracted or downloaded."""

SOURCE_FILE_BYTES = 32 << 20
"""A source file that is shown."""

CACHE_BYTES = 4 << 30
"""The cache folder. The least recently used entries go first."""

INLINE_DEPTH = 1024
"""Inlined calls and blocks within one function. Heavy C++ and Rust reach a hundred or two."""

NAME_BYTES = 1 << 20
"""A demangled name. Heavy templates reach some tens of thousands."""

TOTAL_COUNT = 1 << 62
"""All the sizes and counts of one input together, so that no sum of them overflows."""
