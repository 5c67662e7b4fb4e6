from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Trace(_message.Message):
    __slots__ = ("packet",)
    PACKET_FIELD_NUMBER: _ClassVar[int]
    packet: _containers.RepeatedCompositeFieldContainer[TracePacket]
    def __init__(self, packet: _Optional[_Iterable[_Union[TracePacket, _Mapping]]] = ...) -> None: ...

class TracePacket(_message.Message):
    __slots__ = ("timestamp", "timestamp_clock_id", "trusted_packet_sequence_id", "machine_id", "sequence_flags", "incremental_state_cleared", "previous_packet_dropped", "first_packet_on_sequence", "interned_data", "trace_packet_defaults", "process_tree", "clock_snapshot", "trace_config", "profile_packet", "process_descriptor", "thread_descriptor", "compressed_packets", "profiled_frame_symbols", "track_descriptor", "module_symbols", "streaming_allocation", "zstd_compressed_packets")
    TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_CLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_PACKET_SEQUENCE_ID_FIELD_NUMBER: _ClassVar[int]
    MACHINE_ID_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FLAGS_FIELD_NUMBER: _ClassVar[int]
    INCREMENTAL_STATE_CLEARED_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_PACKET_DROPPED_FIELD_NUMBER: _ClassVar[int]
    FIRST_PACKET_ON_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    INTERNED_DATA_FIELD_NUMBER: _ClassVar[int]
    TRACE_PACKET_DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    PROCESS_TREE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    TRACE_CONFIG_FIELD_NUMBER: _ClassVar[int]
    PROFILE_PACKET_FIELD_NUMBER: _ClassVar[int]
    PROCESS_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    THREAD_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    COMPRESSED_PACKETS_FIELD_NUMBER: _ClassVar[int]
    PROFILED_FRAME_SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    TRACK_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    MODULE_SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    STREAMING_ALLOCATION_FIELD_NUMBER: _ClassVar[int]
    ZSTD_COMPRESSED_PACKETS_FIELD_NUMBER: _ClassVar[int]
    timestamp: int
    timestamp_clock_id: int
    trusted_packet_sequence_id: int
    machine_id: int
    sequence_flags: int
    incremental_state_cleared: bool
    previous_packet_dropped: int
    first_packet_on_sequence: bool
    interned_data: bytes
    trace_packet_defaults: TracePacketDefaults
    process_tree: ProcessTree
    clock_snapshot: ClockSnapshot
    trace_config: bytes
    profile_packet: ProfilePacket
    process_descriptor: ProcessDescriptor
    thread_descriptor: ThreadDescriptor
    compressed_packets: bytes
    profiled_frame_symbols: ProfiledFrameSymbols
    track_descriptor: TrackDescriptor
    module_symbols: ModuleSymbols
    streaming_allocation: bytes
    zstd_compressed_packets: bytes
    def __init__(self, timestamp: _Optional[int] = ..., timestamp_clock_id: _Optional[int] = ..., trusted_packet_sequence_id: _Optional[int] = ..., machine_id: _Optional[int] = ..., sequence_flags: _Optional[int] = ..., incremental_state_cleared: bool = ..., previous_packet_dropped: _Optional[int] = ..., first_packet_on_sequence: bool = ..., interned_data: _Optional[bytes] = ..., trace_packet_defaults: _Optional[_Union[TracePacketDefaults, _Mapping]] = ..., process_tree: _Optional[_Union[ProcessTree, _Mapping]] = ..., clock_snapshot: _Optional[_Union[ClockSnapshot, _Mapping]] = ..., trace_config: _Optional[bytes] = ..., profile_packet: _Optional[_Union[ProfilePacket, _Mapping]] = ..., process_descriptor: _Optional[_Union[ProcessDescriptor, _Mapping]] = ..., thread_descriptor: _Optional[_Union[ThreadDescriptor, _Mapping]] = ..., compressed_packets: _Optional[bytes] = ..., profiled_frame_symbols: _Optional[_Union[ProfiledFrameSymbols, _Mapping]] = ..., track_descriptor: _Optional[_Union[TrackDescriptor, _Mapping]] = ..., module_symbols: _Optional[_Union[ModuleSymbols, _Mapping]] = ..., streaming_allocation: _Optional[bytes] = ..., zstd_compressed_packets: _Optional[bytes] = ...) -> None: ...

class TracePacketDefaults(_message.Message):
    __slots__ = ("timestamp_clock_id",)
    TIMESTAMP_CLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    timestamp_clock_id: int
    def __init__(self, timestamp_clock_id: _Optional[int] = ...) -> None: ...

class TraceConfig(_message.Message):
    __slots__ = ("data_sources",)
    class DataSource(_message.Message):
        __slots__ = ("config",)
        CONFIG_FIELD_NUMBER: _ClassVar[int]
        config: DataSourceConfig
        def __init__(self, config: _Optional[_Union[DataSourceConfig, _Mapping]] = ...) -> None: ...
    DATA_SOURCES_FIELD_NUMBER: _ClassVar[int]
    data_sources: _containers.RepeatedCompositeFieldContainer[TraceConfig.DataSource]
    def __init__(self, data_sources: _Optional[_Iterable[_Union[TraceConfig.DataSource, _Mapping]]] = ...) -> None: ...

class DataSourceConfig(_message.Message):
    __slots__ = ("name", "heapprofd_config")
    NAME_FIELD_NUMBER: _ClassVar[int]
    HEAPPROFD_CONFIG_FIELD_NUMBER: _ClassVar[int]
    name: bytes
    heapprofd_config: HeapprofdConfig
    def __init__(self, name: _Optional[bytes] = ..., heapprofd_config: _Optional[_Union[HeapprofdConfig, _Mapping]] = ...) -> None: ...

class HeapprofdConfig(_message.Message):
    __slots__ = ("sampling_interval_bytes", "process_cmdline", "pid")
    SAMPLING_INTERVAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    PROCESS_CMDLINE_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    sampling_interval_bytes: int
    process_cmdline: _containers.RepeatedScalarFieldContainer[bytes]
    pid: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, sampling_interval_bytes: _Optional[int] = ..., process_cmdline: _Optional[_Iterable[bytes]] = ..., pid: _Optional[_Iterable[int]] = ...) -> None: ...

class ClockSnapshot(_message.Message):
    __slots__ = ("clocks", "primary_trace_clock")
    class Clock(_message.Message):
        __slots__ = ("clock_id", "timestamp", "is_incremental", "unit_multiplier_ns")
        CLOCK_ID_FIELD_NUMBER: _ClassVar[int]
        TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
        IS_INCREMENTAL_FIELD_NUMBER: _ClassVar[int]
        UNIT_MULTIPLIER_NS_FIELD_NUMBER: _ClassVar[int]
        clock_id: int
        timestamp: int
        is_incremental: bool
        unit_multiplier_ns: int
        def __init__(self, clock_id: _Optional[int] = ..., timestamp: _Optional[int] = ..., is_incremental: bool = ..., unit_multiplier_ns: _Optional[int] = ...) -> None: ...
    CLOCKS_FIELD_NUMBER: _ClassVar[int]
    PRIMARY_TRACE_CLOCK_FIELD_NUMBER: _ClassVar[int]
    clocks: _containers.RepeatedCompositeFieldContainer[ClockSnapshot.Clock]
    primary_trace_clock: int
    def __init__(self, clocks: _Optional[_Iterable[_Union[ClockSnapshot.Clock, _Mapping]]] = ..., primary_trace_clock: _Optional[int] = ...) -> None: ...

class ProcessTree(_message.Message):
    __slots__ = ("processes", "threads")
    class Process(_message.Message):
        __slots__ = ("pid", "cmdline", "uid", "cmdline_is_comm")
        PID_FIELD_NUMBER: _ClassVar[int]
        CMDLINE_FIELD_NUMBER: _ClassVar[int]
        UID_FIELD_NUMBER: _ClassVar[int]
        CMDLINE_IS_COMM_FIELD_NUMBER: _ClassVar[int]
        pid: int
        cmdline: _containers.RepeatedScalarFieldContainer[bytes]
        uid: int
        cmdline_is_comm: bool
        def __init__(self, pid: _Optional[int] = ..., cmdline: _Optional[_Iterable[bytes]] = ..., uid: _Optional[int] = ..., cmdline_is_comm: bool = ...) -> None: ...
    class Thread(_message.Message):
        __slots__ = ("tid", "name", "tgid")
        TID_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        TGID_FIELD_NUMBER: _ClassVar[int]
        tid: int
        name: bytes
        tgid: int
        def __init__(self, tid: _Optional[int] = ..., name: _Optional[bytes] = ..., tgid: _Optional[int] = ...) -> None: ...
    PROCESSES_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    processes: _containers.RepeatedCompositeFieldContainer[ProcessTree.Process]
    threads: _containers.RepeatedCompositeFieldContainer[ProcessTree.Thread]
    def __init__(self, processes: _Optional[_Iterable[_Union[ProcessTree.Process, _Mapping]]] = ..., threads: _Optional[_Iterable[_Union[ProcessTree.Thread, _Mapping]]] = ...) -> None: ...

class TrackDescriptor(_message.Message):
    __slots__ = ("process", "thread")
    PROCESS_FIELD_NUMBER: _ClassVar[int]
    THREAD_FIELD_NUMBER: _ClassVar[int]
    process: ProcessDescriptor
    thread: ThreadDescriptor
    def __init__(self, process: _Optional[_Union[ProcessDescriptor, _Mapping]] = ..., thread: _Optional[_Union[ThreadDescriptor, _Mapping]] = ...) -> None: ...

class ProcessDescriptor(_message.Message):
    __slots__ = ("pid", "process_name")
    PID_FIELD_NUMBER: _ClassVar[int]
    PROCESS_NAME_FIELD_NUMBER: _ClassVar[int]
    pid: int
    process_name: bytes
    def __init__(self, pid: _Optional[int] = ..., process_name: _Optional[bytes] = ...) -> None: ...

class ThreadDescriptor(_message.Message):
    __slots__ = ("pid", "tid", "thread_name")
    PID_FIELD_NUMBER: _ClassVar[int]
    TID_FIELD_NUMBER: _ClassVar[int]
    THREAD_NAME_FIELD_NUMBER: _ClassVar[int]
    pid: int
    tid: int
    thread_name: bytes
    def __init__(self, pid: _Optional[int] = ..., tid: _Optional[int] = ..., thread_name: _Optional[bytes] = ...) -> None: ...

class InternedData(_message.Message):
    __slots__ = ("function_names", "frames", "callstacks", "build_ids", "mapping_paths", "source_paths", "mappings", "profiled_frame_symbols")
    FUNCTION_NAMES_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    CALLSTACKS_FIELD_NUMBER: _ClassVar[int]
    BUILD_IDS_FIELD_NUMBER: _ClassVar[int]
    MAPPING_PATHS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_PATHS_FIELD_NUMBER: _ClassVar[int]
    MAPPINGS_FIELD_NUMBER: _ClassVar[int]
    PROFILED_FRAME_SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    function_names: _containers.RepeatedCompositeFieldContainer[InternedString]
    frames: _containers.RepeatedCompositeFieldContainer[Frame]
    callstacks: _containers.RepeatedScalarFieldContainer[bytes]
    build_ids: _containers.RepeatedCompositeFieldContainer[InternedString]
    mapping_paths: _containers.RepeatedCompositeFieldContainer[InternedString]
    source_paths: _containers.RepeatedCompositeFieldContainer[InternedString]
    mappings: _containers.RepeatedCompositeFieldContainer[Mapping]
    profiled_frame_symbols: _containers.RepeatedCompositeFieldContainer[ProfiledFrameSymbols]
    def __init__(self, function_names: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., frames: _Optional[_Iterable[_Union[Frame, _Mapping]]] = ..., callstacks: _Optional[_Iterable[bytes]] = ..., build_ids: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., mapping_paths: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., source_paths: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., mappings: _Optional[_Iterable[_Union[Mapping, _Mapping]]] = ..., profiled_frame_symbols: _Optional[_Iterable[_Union[ProfiledFrameSymbols, _Mapping]]] = ...) -> None: ...

class InternedString(_message.Message):
    __slots__ = ("iid", "str")
    IID_FIELD_NUMBER: _ClassVar[int]
    STR_FIELD_NUMBER: _ClassVar[int]
    iid: int
    str: bytes
    def __init__(self, iid: _Optional[int] = ..., str: _Optional[bytes] = ...) -> None: ...

class Mapping(_message.Message):
    __slots__ = ("iid", "build_id", "start_offset", "start", "end", "load_bias", "path_string_ids", "exact_offset")
    IID_FIELD_NUMBER: _ClassVar[int]
    BUILD_ID_FIELD_NUMBER: _ClassVar[int]
    START_OFFSET_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    LOAD_BIAS_FIELD_NUMBER: _ClassVar[int]
    PATH_STRING_IDS_FIELD_NUMBER: _ClassVar[int]
    EXACT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    iid: int
    build_id: int
    start_offset: int
    start: int
    end: int
    load_bias: int
    path_string_ids: _containers.RepeatedScalarFieldContainer[int]
    exact_offset: int
    def __init__(self, iid: _Optional[int] = ..., build_id: _Optional[int] = ..., start_offset: _Optional[int] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., load_bias: _Optional[int] = ..., path_string_ids: _Optional[_Iterable[int]] = ..., exact_offset: _Optional[int] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("iid", "function_name_id", "mapping_id", "rel_pc", "source_path_iid", "line_number")
    IID_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_NAME_ID_FIELD_NUMBER: _ClassVar[int]
    MAPPING_ID_FIELD_NUMBER: _ClassVar[int]
    REL_PC_FIELD_NUMBER: _ClassVar[int]
    SOURCE_PATH_IID_FIELD_NUMBER: _ClassVar[int]
    LINE_NUMBER_FIELD_NUMBER: _ClassVar[int]
    iid: int
    function_name_id: int
    mapping_id: int
    rel_pc: int
    source_path_iid: int
    line_number: int
    def __init__(self, iid: _Optional[int] = ..., function_name_id: _Optional[int] = ..., mapping_id: _Optional[int] = ..., rel_pc: _Optional[int] = ..., source_path_iid: _Optional[int] = ..., line_number: _Optional[int] = ...) -> None: ...

class Callstack(_message.Message):
    __slots__ = ("iid", "frame_ids")
    IID_FIELD_NUMBER: _ClassVar[int]
    FRAME_IDS_FIELD_NUMBER: _ClassVar[int]
    iid: int
    frame_ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, iid: _Optional[int] = ..., frame_ids: _Optional[_Iterable[int]] = ...) -> None: ...

class ProfilePacket(_message.Message):
    __slots__ = ("strings", "frames", "callstacks", "mappings", "process_dumps", "continued", "index")
    class HeapSample(_message.Message):
        __slots__ = ("callstack_id", "self_allocated", "self_freed", "alloc_count", "free_count", "self_max", "self_max_count")
        CALLSTACK_ID_FIELD_NUMBER: _ClassVar[int]
        SELF_ALLOCATED_FIELD_NUMBER: _ClassVar[int]
        SELF_FREED_FIELD_NUMBER: _ClassVar[int]
        ALLOC_COUNT_FIELD_NUMBER: _ClassVar[int]
        FREE_COUNT_FIELD_NUMBER: _ClassVar[int]
        SELF_MAX_FIELD_NUMBER: _ClassVar[int]
        SELF_MAX_COUNT_FIELD_NUMBER: _ClassVar[int]
        callstack_id: int
        self_allocated: int
        self_freed: int
        alloc_count: int
        free_count: int
        self_max: int
        self_max_count: int
        def __init__(self, callstack_id: _Optional[int] = ..., self_allocated: _Optional[int] = ..., self_freed: _Optional[int] = ..., alloc_count: _Optional[int] = ..., free_count: _Optional[int] = ..., self_max: _Optional[int] = ..., self_max_count: _Optional[int] = ...) -> None: ...
    class ProcessStats(_message.Message):
        __slots__ = ("unwinding_errors", "heap_samples")
        UNWINDING_ERRORS_FIELD_NUMBER: _ClassVar[int]
        HEAP_SAMPLES_FIELD_NUMBER: _ClassVar[int]
        unwinding_errors: int
        heap_samples: int
        def __init__(self, unwinding_errors: _Optional[int] = ..., heap_samples: _Optional[int] = ...) -> None: ...
    class ProcessHeapSamples(_message.Message):
        __slots__ = ("pid", "samples", "from_startup", "rejected_concurrent", "stats", "disconnected", "buffer_overran", "buffer_corrupted", "timestamp", "hit_guardrail", "heap_name", "sampling_interval_bytes", "orig_sampling_interval_bytes", "client_error")
        PID_FIELD_NUMBER: _ClassVar[int]
        SAMPLES_FIELD_NUMBER: _ClassVar[int]
        FROM_STARTUP_FIELD_NUMBER: _ClassVar[int]
        REJECTED_CONCURRENT_FIELD_NUMBER: _ClassVar[int]
        STATS_FIELD_NUMBER: _ClassVar[int]
        DISCONNECTED_FIELD_NUMBER: _ClassVar[int]
        BUFFER_OVERRAN_FIELD_NUMBER: _ClassVar[int]
        BUFFER_CORRUPTED_FIELD_NUMBER: _ClassVar[int]
        TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
        HIT_GUARDRAIL_FIELD_NUMBER: _ClassVar[int]
        HEAP_NAME_FIELD_NUMBER: _ClassVar[int]
        SAMPLING_INTERVAL_BYTES_FIELD_NUMBER: _ClassVar[int]
        ORIG_SAMPLING_INTERVAL_BYTES_FIELD_NUMBER: _ClassVar[int]
        CLIENT_ERROR_FIELD_NUMBER: _ClassVar[int]
        pid: int
        samples: _containers.RepeatedScalarFieldContainer[bytes]
        from_startup: bool
        rejected_concurrent: bool
        stats: ProfilePacket.ProcessStats
        disconnected: bool
        buffer_overran: bool
        buffer_corrupted: bool
        timestamp: int
        hit_guardrail: bool
        heap_name: bytes
        sampling_interval_bytes: int
        orig_sampling_interval_bytes: int
        client_error: int
        def __init__(self, pid: _Optional[int] = ..., samples: _Optional[_Iterable[bytes]] = ..., from_startup: bool = ..., rejected_concurrent: bool = ..., stats: _Optional[_Union[ProfilePacket.ProcessStats, _Mapping]] = ..., disconnected: bool = ..., buffer_overran: bool = ..., buffer_corrupted: bool = ..., timestamp: _Optional[int] = ..., hit_guardrail: bool = ..., heap_name: _Optional[bytes] = ..., sampling_interval_bytes: _Optional[int] = ..., orig_sampling_interval_bytes: _Optional[int] = ..., client_error: _Optional[int] = ...) -> None: ...
    STRINGS_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    CALLSTACKS_FIELD_NUMBER: _ClassVar[int]
    MAPPINGS_FIELD_NUMBER: _ClassVar[int]
    PROCESS_DUMPS_FIELD_NUMBER: _ClassVar[int]
    CONTINUED_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    strings: _containers.RepeatedCompositeFieldContainer[InternedString]
    frames: _containers.RepeatedCompositeFieldContainer[Frame]
    callstacks: _containers.RepeatedScalarFieldContainer[bytes]
    mappings: _containers.RepeatedCompositeFieldContainer[Mapping]
    process_dumps: _containers.RepeatedCompositeFieldContainer[ProfilePacket.ProcessHeapSamples]
    continued: bool
    index: int
    def __init__(self, strings: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., frames: _Optional[_Iterable[_Union[Frame, _Mapping]]] = ..., callstacks: _Optional[_Iterable[bytes]] = ..., mappings: _Optional[_Iterable[_Union[Mapping, _Mapping]]] = ..., process_dumps: _Optional[_Iterable[_Union[ProfilePacket.ProcessHeapSamples, _Mapping]]] = ..., continued: bool = ..., index: _Optional[int] = ...) -> None: ...

class ModuleSymbols(_message.Message):
    __slots__ = ("path", "build_id", "address_symbols")
    PATH_FIELD_NUMBER: _ClassVar[int]
    BUILD_ID_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    path: bytes
    build_id: bytes
    address_symbols: _containers.RepeatedCompositeFieldContainer[AddressSymbols]
    def __init__(self, path: _Optional[bytes] = ..., build_id: _Optional[bytes] = ..., address_symbols: _Optional[_Iterable[_Union[AddressSymbols, _Mapping]]] = ...) -> None: ...

class AddressSymbols(_message.Message):
    __slots__ = ("address", "lines")
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    address: int
    lines: _containers.RepeatedCompositeFieldContainer[Line]
    def __init__(self, address: _Optional[int] = ..., lines: _Optional[_Iterable[_Union[Line, _Mapping]]] = ...) -> None: ...

class Line(_message.Message):
    __slots__ = ("function_name", "source_file_name", "line_number")
    FUNCTION_NAME_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FILE_NAME_FIELD_NUMBER: _ClassVar[int]
    LINE_NUMBER_FIELD_NUMBER: _ClassVar[int]
    function_name: bytes
    source_file_name: bytes
    line_number: int
    def __init__(self, function_name: _Optional[bytes] = ..., source_file_name: _Optional[bytes] = ..., line_number: _Optional[int] = ...) -> None: ...

class ProfiledFrameSymbols(_message.Message):
    __slots__ = ("frame_iid", "function_name_id", "file_name_id", "line_number", "system_name_id", "start_line", "discriminator")
    FRAME_IID_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_NAME_ID_FIELD_NUMBER: _ClassVar[int]
    FILE_NAME_ID_FIELD_NUMBER: _ClassVar[int]
    LINE_NUMBER_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_NAME_ID_FIELD_NUMBER: _ClassVar[int]
    START_LINE_FIELD_NUMBER: _ClassVar[int]
    DISCRIMINATOR_FIELD_NUMBER: _ClassVar[int]
    frame_iid: int
    function_name_id: _containers.RepeatedScalarFieldContainer[int]
    file_name_id: _containers.RepeatedScalarFieldContainer[int]
    line_number: _containers.RepeatedScalarFieldContainer[int]
    system_name_id: _containers.RepeatedScalarFieldContainer[int]
    start_line: _containers.RepeatedScalarFieldContainer[int]
    discriminator: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, frame_iid: _Optional[int] = ..., function_name_id: _Optional[_Iterable[int]] = ..., file_name_id: _Optional[_Iterable[int]] = ..., line_number: _Optional[_Iterable[int]] = ..., system_name_id: _Optional[_Iterable[int]] = ..., start_line: _Optional[_Iterable[int]] = ..., discriminator: _Optional[_Iterable[int]] = ...) -> None: ...
