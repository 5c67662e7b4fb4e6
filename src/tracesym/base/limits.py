"""The limits beyond which an input is refused. docs/limits.md lists them for users."""

PACKET_BYTES = 256 << 20
"""The largest trace packet, before or after decompression. Perfetto writes none larger."""

EXPANSION_RATIO = 500
EXPANSION_SLACK_BYTES = 4 << 20
"""Data may expand to EXPANSION_RATIO times its size plus this. Real traces expand under 50-fold."""

SYMBOL_EXPANSION_RATIO = 1100
"""The highest compression ratio allowed for a symbol file. Deflate shrinks padding 1,032-fold."""

PERF_EXPANSION_RATIO = 5000
"""The highest compression ratio allowed for `perf record -z`, whose raw stacks are repetitive."""

PERF_EVENTS = 1024
"""The maximum number of event types in one perf.data file."""

JIT_OVERLAPS = 20_000_000
STACK_FRAMES = 1 << 16
"""The maximum number of frames in one callstack. Perfetto's unwinders stop at 500 or 1,000."""

PPROF_BYTES = 1 << 30
"""The maximum size of a pprof file after decompression."""

NESTING = 8
"""The maximum depth to which archives and compressed files may be nested."""

HEAP_GRAPH_DEPTH = 128
"""The longest path from a root in a Java heap profile. Deeper objects are summed by class."""

CLASS_DEPTH = 256
"""The maximum number of ancestors of a Java class."""

CLASS_FIELDS = 1 << 24
"""The maximum number of fields in all the classes of an HPROF file, counting inherited fields."""

SECTION_BYTES = 8 << 30
"""The maximum size of one section of a symbol file after decompression."""

MINI_DEBUG_INFO_BYTES = 256 << 20
"""The maximum decompressed size of MiniDebugInfo, the symbols embedded in a stripped ELF file."""

SYMBOL_FILE_BYTES = 16 << 30
"""The maximum size of a symbol file that is extracted or downloaded."""

SOURCE_FILE_BYTES = 32 << 20
"""The maximum size of a source file that is shown in a listing."""

CACHE_BYTES = 4 << 30
"""The maximum size of the cache folder. The least recently used entries are removed first."""

CACHE_RECORD_BYTES = 512 << 20
"""The maximum size of one record in the cache, such as a parsed trace."""

INLINE_DEPTH = 1024
"""The deepest nesting of inlined calls and blocks in a function. C++ and Rust reach 100 to 200."""

NAME_BYTES = 1 << 20
"""The maximum length of a demangled name. Heavy templates reach tens of thousands of bytes."""

TOTAL_COUNT = 1 << 62
"""The maximum total of all the sizes and counts in one input, so that no sum overflows."""
