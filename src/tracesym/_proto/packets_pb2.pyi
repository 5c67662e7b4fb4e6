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
    __slots__ = ("timestamp", "timestamp_clock_id", "trusted_packet_sequence_id", "machine_id", "trusted_pid", "sequence_flags", "incremental_state_cleared", "previous_packet_dropped", "first_packet_on_sequence", "interned_data", "trace_packet_defaults", "ftrace_events", "process_tree", "clock_snapshot", "track_event", "trace_config", "trace_stats", "profile_packet", "process_descriptor", "thread_descriptor", "system_info", "packages_list", "compressed_packets", "streaming_profile_packet", "profiled_frame_symbols", "heap_graph", "track_descriptor", "module_symbols", "deobfuscation_mapping", "perf_sample", "service_event", "streaming_allocation", "frame_timeline_event", "remote_clock_sync", "art_process_metadata", "zstd_compressed_packets", "stack_sample")
    TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_CLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_PACKET_SEQUENCE_ID_FIELD_NUMBER: _ClassVar[int]
    MACHINE_ID_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_PID_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FLAGS_FIELD_NUMBER: _ClassVar[int]
    INCREMENTAL_STATE_CLEARED_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_PACKET_DROPPED_FIELD_NUMBER: _ClassVar[int]
    FIRST_PACKET_ON_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    INTERNED_DATA_FIELD_NUMBER: _ClassVar[int]
    TRACE_PACKET_DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    FTRACE_EVENTS_FIELD_NUMBER: _ClassVar[int]
    PROCESS_TREE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    TRACK_EVENT_FIELD_NUMBER: _ClassVar[int]
    TRACE_CONFIG_FIELD_NUMBER: _ClassVar[int]
    TRACE_STATS_FIELD_NUMBER: _ClassVar[int]
    PROFILE_PACKET_FIELD_NUMBER: _ClassVar[int]
    PROCESS_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    THREAD_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_INFO_FIELD_NUMBER: _ClassVar[int]
    PACKAGES_LIST_FIELD_NUMBER: _ClassVar[int]
    COMPRESSED_PACKETS_FIELD_NUMBER: _ClassVar[int]
    STREAMING_PROFILE_PACKET_FIELD_NUMBER: _ClassVar[int]
    PROFILED_FRAME_SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    HEAP_GRAPH_FIELD_NUMBER: _ClassVar[int]
    TRACK_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    MODULE_SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    DEOBFUSCATION_MAPPING_FIELD_NUMBER: _ClassVar[int]
    PERF_SAMPLE_FIELD_NUMBER: _ClassVar[int]
    SERVICE_EVENT_FIELD_NUMBER: _ClassVar[int]
    STREAMING_ALLOCATION_FIELD_NUMBER: _ClassVar[int]
    FRAME_TIMELINE_EVENT_FIELD_NUMBER: _ClassVar[int]
    REMOTE_CLOCK_SYNC_FIELD_NUMBER: _ClassVar[int]
    ART_PROCESS_METADATA_FIELD_NUMBER: _ClassVar[int]
    ZSTD_COMPRESSED_PACKETS_FIELD_NUMBER: _ClassVar[int]
    STACK_SAMPLE_FIELD_NUMBER: _ClassVar[int]
    timestamp: int
    timestamp_clock_id: int
    trusted_packet_sequence_id: int
    machine_id: int
    trusted_pid: int
    sequence_flags: int
    incremental_state_cleared: bool
    previous_packet_dropped: int
    first_packet_on_sequence: bool
    interned_data: bytes
    trace_packet_defaults: TracePacketDefaults
    ftrace_events: bytes
    process_tree: ProcessTree
    clock_snapshot: ClockSnapshot
    track_event: TrackEvent
    trace_config: bytes
    trace_stats: TraceStats
    profile_packet: ProfilePacket
    process_descriptor: ProcessDescriptor
    thread_descriptor: ThreadDescriptor
    system_info: SystemInfo
    packages_list: PackagesList
    compressed_packets: bytes
    streaming_profile_packet: StreamingProfilePacket
    profiled_frame_symbols: ProfiledFrameSymbols
    heap_graph: HeapGraph
    track_descriptor: TrackDescriptor
    module_symbols: ModuleSymbols
    deobfuscation_mapping: DeobfuscationMapping
    perf_sample: bytes
    service_event: TracingServiceEvent
    streaming_allocation: bytes
    frame_timeline_event: FrameTimelineEvent
    remote_clock_sync: RemoteClockSync
    art_process_metadata: ArtProcessMetadata
    zstd_compressed_packets: bytes
    stack_sample: StackSample
    def __init__(self, timestamp: _Optional[int] = ..., timestamp_clock_id: _Optional[int] = ..., trusted_packet_sequence_id: _Optional[int] = ..., machine_id: _Optional[int] = ..., trusted_pid: _Optional[int] = ..., sequence_flags: _Optional[int] = ..., incremental_state_cleared: bool = ..., previous_packet_dropped: _Optional[int] = ..., first_packet_on_sequence: bool = ..., interned_data: _Optional[bytes] = ..., trace_packet_defaults: _Optional[_Union[TracePacketDefaults, _Mapping]] = ..., ftrace_events: _Optional[bytes] = ..., process_tree: _Optional[_Union[ProcessTree, _Mapping]] = ..., clock_snapshot: _Optional[_Union[ClockSnapshot, _Mapping]] = ..., track_event: _Optional[_Union[TrackEvent, _Mapping]] = ..., trace_config: _Optional[bytes] = ..., trace_stats: _Optional[_Union[TraceStats, _Mapping]] = ..., profile_packet: _Optional[_Union[ProfilePacket, _Mapping]] = ..., process_descriptor: _Optional[_Union[ProcessDescriptor, _Mapping]] = ..., thread_descriptor: _Optional[_Union[ThreadDescriptor, _Mapping]] = ..., system_info: _Optional[_Union[SystemInfo, _Mapping]] = ..., packages_list: _Optional[_Union[PackagesList, _Mapping]] = ..., compressed_packets: _Optional[bytes] = ..., streaming_profile_packet: _Optional[_Union[StreamingProfilePacket, _Mapping]] = ..., profiled_frame_symbols: _Optional[_Union[ProfiledFrameSymbols, _Mapping]] = ..., heap_graph: _Optional[_Union[HeapGraph, _Mapping]] = ..., track_descriptor: _Optional[_Union[TrackDescriptor, _Mapping]] = ..., module_symbols: _Optional[_Union[ModuleSymbols, _Mapping]] = ..., deobfuscation_mapping: _Optional[_Union[DeobfuscationMapping, _Mapping]] = ..., perf_sample: _Optional[bytes] = ..., service_event: _Optional[_Union[TracingServiceEvent, _Mapping]] = ..., streaming_allocation: _Optional[bytes] = ..., frame_timeline_event: _Optional[_Union[FrameTimelineEvent, _Mapping]] = ..., remote_clock_sync: _Optional[_Union[RemoteClockSync, _Mapping]] = ..., art_process_metadata: _Optional[_Union[ArtProcessMetadata, _Mapping]] = ..., zstd_compressed_packets: _Optional[bytes] = ..., stack_sample: _Optional[_Union[StackSample, _Mapping]] = ...) -> None: ...

class TracePacketDefaults(_message.Message):
    __slots__ = ("track_event_defaults", "perf_sample_defaults", "timestamp_clock_id", "stack_sample_defaults")
    TRACK_EVENT_DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    PERF_SAMPLE_DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_CLOCK_ID_FIELD_NUMBER: _ClassVar[int]
    STACK_SAMPLE_DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    track_event_defaults: TrackEventDefaults
    perf_sample_defaults: PerfSampleDefaults
    timestamp_clock_id: int
    stack_sample_defaults: StackSampleDefaults
    def __init__(self, track_event_defaults: _Optional[_Union[TrackEventDefaults, _Mapping]] = ..., perf_sample_defaults: _Optional[_Union[PerfSampleDefaults, _Mapping]] = ..., timestamp_clock_id: _Optional[int] = ..., stack_sample_defaults: _Optional[_Union[StackSampleDefaults, _Mapping]] = ...) -> None: ...

class TraceConfig(_message.Message):
    __slots__ = ("buffers", "data_sources")
    class DataSource(_message.Message):
        __slots__ = ("config",)
        CONFIG_FIELD_NUMBER: _ClassVar[int]
        config: DataSourceConfig
        def __init__(self, config: _Optional[_Union[DataSourceConfig, _Mapping]] = ...) -> None: ...
    class BufferConfig(_message.Message):
        __slots__ = ("name",)
        NAME_FIELD_NUMBER: _ClassVar[int]
        name: bytes
        def __init__(self, name: _Optional[bytes] = ...) -> None: ...
    BUFFERS_FIELD_NUMBER: _ClassVar[int]
    DATA_SOURCES_FIELD_NUMBER: _ClassVar[int]
    buffers: _containers.RepeatedCompositeFieldContainer[TraceConfig.BufferConfig]
    data_sources: _containers.RepeatedCompositeFieldContainer[TraceConfig.DataSource]
    def __init__(self, buffers: _Optional[_Iterable[_Union[TraceConfig.BufferConfig, _Mapping]]] = ..., data_sources: _Optional[_Iterable[_Union[TraceConfig.DataSource, _Mapping]]] = ...) -> None: ...

class DataSourceConfig(_message.Message):
    __slots__ = ("name", "target_buffer", "target_buffer_name", "ftrace_config", "heapprofd_config", "java_hprof_config", "perf_event_config")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TARGET_BUFFER_FIELD_NUMBER: _ClassVar[int]
    TARGET_BUFFER_NAME_FIELD_NUMBER: _ClassVar[int]
    FTRACE_CONFIG_FIELD_NUMBER: _ClassVar[int]
    HEAPPROFD_CONFIG_FIELD_NUMBER: _ClassVar[int]
    JAVA_HPROF_CONFIG_FIELD_NUMBER: _ClassVar[int]
    PERF_EVENT_CONFIG_FIELD_NUMBER: _ClassVar[int]
    name: bytes
    target_buffer: int
    target_buffer_name: bytes
    ftrace_config: FtraceConfig
    heapprofd_config: HeapprofdConfig
    java_hprof_config: JavaHprofConfig
    perf_event_config: PerfEventConfig
    def __init__(self, name: _Optional[bytes] = ..., target_buffer: _Optional[int] = ..., target_buffer_name: _Optional[bytes] = ..., ftrace_config: _Optional[_Union[FtraceConfig, _Mapping]] = ..., heapprofd_config: _Optional[_Union[HeapprofdConfig, _Mapping]] = ..., java_hprof_config: _Optional[_Union[JavaHprofConfig, _Mapping]] = ..., perf_event_config: _Optional[_Union[PerfEventConfig, _Mapping]] = ...) -> None: ...

class FtraceConfig(_message.Message):
    __slots__ = ("preserve_ftrace_buffer",)
    PRESERVE_FTRACE_BUFFER_FIELD_NUMBER: _ClassVar[int]
    preserve_ftrace_buffer: bool
    def __init__(self, preserve_ftrace_buffer: bool = ...) -> None: ...

class PerfEventConfig(_message.Message):
    __slots__ = ("sampling_frequency", "target_pid", "target_cmdline", "timebase", "callstack_sampling")
    class Scope(_message.Message):
        __slots__ = ("target_pid", "target_cmdline")
        TARGET_PID_FIELD_NUMBER: _ClassVar[int]
        TARGET_CMDLINE_FIELD_NUMBER: _ClassVar[int]
        target_pid: _containers.RepeatedScalarFieldContainer[int]
        target_cmdline: _containers.RepeatedScalarFieldContainer[bytes]
        def __init__(self, target_pid: _Optional[_Iterable[int]] = ..., target_cmdline: _Optional[_Iterable[bytes]] = ...) -> None: ...
    class CallstackSampling(_message.Message):
        __slots__ = ("scope",)
        SCOPE_FIELD_NUMBER: _ClassVar[int]
        scope: PerfEventConfig.Scope
        def __init__(self, scope: _Optional[_Union[PerfEventConfig.Scope, _Mapping]] = ...) -> None: ...
    SAMPLING_FREQUENCY_FIELD_NUMBER: _ClassVar[int]
    TARGET_PID_FIELD_NUMBER: _ClassVar[int]
    TARGET_CMDLINE_FIELD_NUMBER: _ClassVar[int]
    TIMEBASE_FIELD_NUMBER: _ClassVar[int]
    CALLSTACK_SAMPLING_FIELD_NUMBER: _ClassVar[int]
    sampling_frequency: int
    target_pid: _containers.RepeatedScalarFieldContainer[int]
    target_cmdline: _containers.RepeatedScalarFieldContainer[bytes]
    timebase: Timebase
    callstack_sampling: PerfEventConfig.CallstackSampling
    def __init__(self, sampling_frequency: _Optional[int] = ..., target_pid: _Optional[_Iterable[int]] = ..., target_cmdline: _Optional[_Iterable[bytes]] = ..., timebase: _Optional[_Union[Timebase, _Mapping]] = ..., callstack_sampling: _Optional[_Union[PerfEventConfig.CallstackSampling, _Mapping]] = ...) -> None: ...

class JavaHprofConfig(_message.Message):
    __slots__ = ("process_cmdline", "pid")
    PROCESS_CMDLINE_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    process_cmdline: _containers.RepeatedScalarFieldContainer[bytes]
    pid: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, process_cmdline: _Optional[_Iterable[bytes]] = ..., pid: _Optional[_Iterable[int]] = ...) -> None: ...

class HeapprofdConfig(_message.Message):
    __slots__ = ("sampling_interval_bytes", "process_cmdline", "pid", "heaps")
    SAMPLING_INTERVAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    PROCESS_CMDLINE_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    HEAPS_FIELD_NUMBER: _ClassVar[int]
    sampling_interval_bytes: int
    process_cmdline: _containers.RepeatedScalarFieldContainer[bytes]
    pid: _containers.RepeatedScalarFieldContainer[int]
    heaps: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, sampling_interval_bytes: _Optional[int] = ..., process_cmdline: _Optional[_Iterable[bytes]] = ..., pid: _Optional[_Iterable[int]] = ..., heaps: _Optional[_Iterable[bytes]] = ...) -> None: ...

class TracingServiceEvent(_message.Message):
    __slots__ = ("tracing_started", "read_tracing_buffers_completed", "tracing_disabled")
    TRACING_STARTED_FIELD_NUMBER: _ClassVar[int]
    READ_TRACING_BUFFERS_COMPLETED_FIELD_NUMBER: _ClassVar[int]
    TRACING_DISABLED_FIELD_NUMBER: _ClassVar[int]
    tracing_started: bool
    read_tracing_buffers_completed: bool
    tracing_disabled: bool
    def __init__(self, tracing_started: bool = ..., read_tracing_buffers_completed: bool = ..., tracing_disabled: bool = ...) -> None: ...

class TraceStats(_message.Message):
    __slots__ = ("buffer_stats", "final_flush_outcome")
    class BufferStats(_message.Message):
        __slots__ = ("chunks_overwritten", "chunks_discarded")
        CHUNKS_OVERWRITTEN_FIELD_NUMBER: _ClassVar[int]
        CHUNKS_DISCARDED_FIELD_NUMBER: _ClassVar[int]
        chunks_overwritten: int
        chunks_discarded: int
        def __init__(self, chunks_overwritten: _Optional[int] = ..., chunks_discarded: _Optional[int] = ...) -> None: ...
    BUFFER_STATS_FIELD_NUMBER: _ClassVar[int]
    FINAL_FLUSH_OUTCOME_FIELD_NUMBER: _ClassVar[int]
    buffer_stats: _containers.RepeatedCompositeFieldContainer[TraceStats.BufferStats]
    final_flush_outcome: int
    def __init__(self, buffer_stats: _Optional[_Iterable[_Union[TraceStats.BufferStats, _Mapping]]] = ..., final_flush_outcome: _Optional[int] = ...) -> None: ...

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

class RemoteClockSync(_message.Message):
    __slots__ = ("synced_clocks",)
    class SyncedClocks(_message.Message):
        __slots__ = ("client_clocks", "host_clocks")
        CLIENT_CLOCKS_FIELD_NUMBER: _ClassVar[int]
        HOST_CLOCKS_FIELD_NUMBER: _ClassVar[int]
        client_clocks: ClockSnapshot
        host_clocks: ClockSnapshot
        def __init__(self, client_clocks: _Optional[_Union[ClockSnapshot, _Mapping]] = ..., host_clocks: _Optional[_Union[ClockSnapshot, _Mapping]] = ...) -> None: ...
    SYNCED_CLOCKS_FIELD_NUMBER: _ClassVar[int]
    synced_clocks: _containers.RepeatedCompositeFieldContainer[RemoteClockSync.SyncedClocks]
    def __init__(self, synced_clocks: _Optional[_Iterable[_Union[RemoteClockSync.SyncedClocks, _Mapping]]] = ...) -> None: ...

class SystemInfo(_message.Message):
    __slots__ = ("android_sdk_version",)
    ANDROID_SDK_VERSION_FIELD_NUMBER: _ClassVar[int]
    android_sdk_version: int
    def __init__(self, android_sdk_version: _Optional[int] = ...) -> None: ...

class ArtProcessMetadata(_message.Message):
    __slots__ = ("pid", "process_name", "package_name")
    PID_FIELD_NUMBER: _ClassVar[int]
    PROCESS_NAME_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    pid: int
    process_name: bytes
    package_name: bytes
    def __init__(self, pid: _Optional[int] = ..., process_name: _Optional[bytes] = ..., package_name: _Optional[bytes] = ...) -> None: ...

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

class FrameTimelineEvent(_message.Message):
    __slots__ = ("expected_display_frame_start", "actual_display_frame_start", "expected_surface_frame_start", "actual_surface_frame_start", "frame_end")
    class DisplayFrameStart(_message.Message):
        __slots__ = ("pid",)
        PID_FIELD_NUMBER: _ClassVar[int]
        pid: int
        def __init__(self, pid: _Optional[int] = ...) -> None: ...
    class SurfaceFrameStart(_message.Message):
        __slots__ = ("cookie", "token", "pid", "jank_type")
        COOKIE_FIELD_NUMBER: _ClassVar[int]
        TOKEN_FIELD_NUMBER: _ClassVar[int]
        PID_FIELD_NUMBER: _ClassVar[int]
        JANK_TYPE_FIELD_NUMBER: _ClassVar[int]
        cookie: int
        token: int
        pid: int
        jank_type: int
        def __init__(self, cookie: _Optional[int] = ..., token: _Optional[int] = ..., pid: _Optional[int] = ..., jank_type: _Optional[int] = ...) -> None: ...
    class FrameEnd(_message.Message):
        __slots__ = ("cookie",)
        COOKIE_FIELD_NUMBER: _ClassVar[int]
        cookie: int
        def __init__(self, cookie: _Optional[int] = ...) -> None: ...
    EXPECTED_DISPLAY_FRAME_START_FIELD_NUMBER: _ClassVar[int]
    ACTUAL_DISPLAY_FRAME_START_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_SURFACE_FRAME_START_FIELD_NUMBER: _ClassVar[int]
    ACTUAL_SURFACE_FRAME_START_FIELD_NUMBER: _ClassVar[int]
    FRAME_END_FIELD_NUMBER: _ClassVar[int]
    expected_display_frame_start: FrameTimelineEvent.DisplayFrameStart
    actual_display_frame_start: FrameTimelineEvent.DisplayFrameStart
    expected_surface_frame_start: FrameTimelineEvent.SurfaceFrameStart
    actual_surface_frame_start: FrameTimelineEvent.SurfaceFrameStart
    frame_end: FrameTimelineEvent.FrameEnd
    def __init__(self, expected_display_frame_start: _Optional[_Union[FrameTimelineEvent.DisplayFrameStart, _Mapping]] = ..., actual_display_frame_start: _Optional[_Union[FrameTimelineEvent.DisplayFrameStart, _Mapping]] = ..., expected_surface_frame_start: _Optional[_Union[FrameTimelineEvent.SurfaceFrameStart, _Mapping]] = ..., actual_surface_frame_start: _Optional[_Union[FrameTimelineEvent.SurfaceFrameStart, _Mapping]] = ..., frame_end: _Optional[_Union[FrameTimelineEvent.FrameEnd, _Mapping]] = ...) -> None: ...

class PackagesList(_message.Message):
    __slots__ = ("packages",)
    class PackageInfo(_message.Message):
        __slots__ = ("name", "uid")
        NAME_FIELD_NUMBER: _ClassVar[int]
        UID_FIELD_NUMBER: _ClassVar[int]
        name: bytes
        uid: int
        def __init__(self, name: _Optional[bytes] = ..., uid: _Optional[int] = ...) -> None: ...
    PACKAGES_FIELD_NUMBER: _ClassVar[int]
    packages: _containers.RepeatedCompositeFieldContainer[PackagesList.PackageInfo]
    def __init__(self, packages: _Optional[_Iterable[_Union[PackagesList.PackageInfo, _Mapping]]] = ...) -> None: ...

class TrackDescriptor(_message.Message):
    __slots__ = ("uuid", "parent_uuid", "process", "thread", "chrome_thread")
    UUID_FIELD_NUMBER: _ClassVar[int]
    PARENT_UUID_FIELD_NUMBER: _ClassVar[int]
    PROCESS_FIELD_NUMBER: _ClassVar[int]
    THREAD_FIELD_NUMBER: _ClassVar[int]
    CHROME_THREAD_FIELD_NUMBER: _ClassVar[int]
    uuid: int
    parent_uuid: int
    process: ProcessDescriptor
    thread: ThreadDescriptor
    chrome_thread: ChromeThreadDescriptor
    def __init__(self, uuid: _Optional[int] = ..., parent_uuid: _Optional[int] = ..., process: _Optional[_Union[ProcessDescriptor, _Mapping]] = ..., thread: _Optional[_Union[ThreadDescriptor, _Mapping]] = ..., chrome_thread: _Optional[_Union[ChromeThreadDescriptor, _Mapping]] = ...) -> None: ...

class ChromeThreadDescriptor(_message.Message):
    __slots__ = ("is_sandboxed_tid",)
    IS_SANDBOXED_TID_FIELD_NUMBER: _ClassVar[int]
    is_sandboxed_tid: bool
    def __init__(self, is_sandboxed_tid: bool = ...) -> None: ...

class ProcessDescriptor(_message.Message):
    __slots__ = ("pid", "process_name")
    PID_FIELD_NUMBER: _ClassVar[int]
    PROCESS_NAME_FIELD_NUMBER: _ClassVar[int]
    pid: int
    process_name: bytes
    def __init__(self, pid: _Optional[int] = ..., process_name: _Optional[bytes] = ...) -> None: ...

class ThreadDescriptor(_message.Message):
    __slots__ = ("pid", "tid", "thread_name", "reference_timestamp_us")
    PID_FIELD_NUMBER: _ClassVar[int]
    TID_FIELD_NUMBER: _ClassVar[int]
    THREAD_NAME_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_TIMESTAMP_US_FIELD_NUMBER: _ClassVar[int]
    pid: int
    tid: int
    thread_name: bytes
    reference_timestamp_us: int
    def __init__(self, pid: _Optional[int] = ..., tid: _Optional[int] = ..., thread_name: _Optional[bytes] = ..., reference_timestamp_us: _Optional[int] = ...) -> None: ...

class InternedData(_message.Message):
    __slots__ = ("event_names", "function_names", "frames", "callstacks", "build_ids", "mapping_paths", "source_paths", "mappings", "profiled_frame_symbols", "stack_sample_task_contexts", "stack_sample_execution_contexts", "stack_sample_counter_descriptors")
    EVENT_NAMES_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_NAMES_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    CALLSTACKS_FIELD_NUMBER: _ClassVar[int]
    BUILD_IDS_FIELD_NUMBER: _ClassVar[int]
    MAPPING_PATHS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_PATHS_FIELD_NUMBER: _ClassVar[int]
    MAPPINGS_FIELD_NUMBER: _ClassVar[int]
    PROFILED_FRAME_SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    STACK_SAMPLE_TASK_CONTEXTS_FIELD_NUMBER: _ClassVar[int]
    STACK_SAMPLE_EXECUTION_CONTEXTS_FIELD_NUMBER: _ClassVar[int]
    STACK_SAMPLE_COUNTER_DESCRIPTORS_FIELD_NUMBER: _ClassVar[int]
    event_names: _containers.RepeatedScalarFieldContainer[bytes]
    function_names: _containers.RepeatedCompositeFieldContainer[InternedString]
    frames: _containers.RepeatedCompositeFieldContainer[Frame]
    callstacks: _containers.RepeatedScalarFieldContainer[bytes]
    build_ids: _containers.RepeatedCompositeFieldContainer[InternedString]
    mapping_paths: _containers.RepeatedCompositeFieldContainer[InternedString]
    source_paths: _containers.RepeatedCompositeFieldContainer[InternedString]
    mappings: _containers.RepeatedCompositeFieldContainer[Mapping]
    profiled_frame_symbols: _containers.RepeatedCompositeFieldContainer[ProfiledFrameSymbols]
    stack_sample_task_contexts: _containers.RepeatedCompositeFieldContainer[StackSample.TaskContext]
    stack_sample_execution_contexts: _containers.RepeatedCompositeFieldContainer[StackSample.ExecutionContext]
    stack_sample_counter_descriptors: _containers.RepeatedCompositeFieldContainer[StackSample.CounterDescriptor]
    def __init__(self, event_names: _Optional[_Iterable[bytes]] = ..., function_names: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., frames: _Optional[_Iterable[_Union[Frame, _Mapping]]] = ..., callstacks: _Optional[_Iterable[bytes]] = ..., build_ids: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., mapping_paths: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., source_paths: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., mappings: _Optional[_Iterable[_Union[Mapping, _Mapping]]] = ..., profiled_frame_symbols: _Optional[_Iterable[_Union[ProfiledFrameSymbols, _Mapping]]] = ..., stack_sample_task_contexts: _Optional[_Iterable[_Union[StackSample.TaskContext, _Mapping]]] = ..., stack_sample_execution_contexts: _Optional[_Iterable[_Union[StackSample.ExecutionContext, _Mapping]]] = ..., stack_sample_counter_descriptors: _Optional[_Iterable[_Union[StackSample.CounterDescriptor, _Mapping]]] = ...) -> None: ...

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

class PerfSample(_message.Message):
    __slots__ = ("cpu", "pid", "tid", "callstack_iid", "timebase_count", "follower_counts", "unwind_error", "kernel_records_lost", "sample_skipped_reason", "producer_event")
    class ProducerEvent(_message.Message):
        __slots__ = ("source_stop_reason",)
        SOURCE_STOP_REASON_FIELD_NUMBER: _ClassVar[int]
        source_stop_reason: int
        def __init__(self, source_stop_reason: _Optional[int] = ...) -> None: ...
    CPU_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    TID_FIELD_NUMBER: _ClassVar[int]
    CALLSTACK_IID_FIELD_NUMBER: _ClassVar[int]
    TIMEBASE_COUNT_FIELD_NUMBER: _ClassVar[int]
    FOLLOWER_COUNTS_FIELD_NUMBER: _ClassVar[int]
    UNWIND_ERROR_FIELD_NUMBER: _ClassVar[int]
    KERNEL_RECORDS_LOST_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_SKIPPED_REASON_FIELD_NUMBER: _ClassVar[int]
    PRODUCER_EVENT_FIELD_NUMBER: _ClassVar[int]
    cpu: int
    pid: int
    tid: int
    callstack_iid: int
    timebase_count: int
    follower_counts: _containers.RepeatedScalarFieldContainer[int]
    unwind_error: int
    kernel_records_lost: int
    sample_skipped_reason: int
    producer_event: PerfSample.ProducerEvent
    def __init__(self, cpu: _Optional[int] = ..., pid: _Optional[int] = ..., tid: _Optional[int] = ..., callstack_iid: _Optional[int] = ..., timebase_count: _Optional[int] = ..., follower_counts: _Optional[_Iterable[int]] = ..., unwind_error: _Optional[int] = ..., kernel_records_lost: _Optional[int] = ..., sample_skipped_reason: _Optional[int] = ..., producer_event: _Optional[_Union[PerfSample.ProducerEvent, _Mapping]] = ...) -> None: ...

class PerfSampleDefaults(_message.Message):
    __slots__ = ("timebase", "process_shard_count", "followers")
    TIMEBASE_FIELD_NUMBER: _ClassVar[int]
    PROCESS_SHARD_COUNT_FIELD_NUMBER: _ClassVar[int]
    FOLLOWERS_FIELD_NUMBER: _ClassVar[int]
    timebase: Timebase
    process_shard_count: int
    followers: _containers.RepeatedCompositeFieldContainer[FollowerEvent]
    def __init__(self, timebase: _Optional[_Union[Timebase, _Mapping]] = ..., process_shard_count: _Optional[int] = ..., followers: _Optional[_Iterable[_Union[FollowerEvent, _Mapping]]] = ...) -> None: ...

class Timebase(_message.Message):
    __slots__ = ("period", "frequency", "tracepoint", "counter", "raw_event", "name", "modifiers")
    PERIOD_FIELD_NUMBER: _ClassVar[int]
    FREQUENCY_FIELD_NUMBER: _ClassVar[int]
    TRACEPOINT_FIELD_NUMBER: _ClassVar[int]
    COUNTER_FIELD_NUMBER: _ClassVar[int]
    RAW_EVENT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    MODIFIERS_FIELD_NUMBER: _ClassVar[int]
    period: int
    frequency: int
    tracepoint: Tracepoint
    counter: int
    raw_event: RawEvent
    name: bytes
    modifiers: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, period: _Optional[int] = ..., frequency: _Optional[int] = ..., tracepoint: _Optional[_Union[Tracepoint, _Mapping]] = ..., counter: _Optional[int] = ..., raw_event: _Optional[_Union[RawEvent, _Mapping]] = ..., name: _Optional[bytes] = ..., modifiers: _Optional[_Iterable[int]] = ...) -> None: ...

class FollowerEvent(_message.Message):
    __slots__ = ("counter", "tracepoint", "raw_event", "name", "modifiers")
    COUNTER_FIELD_NUMBER: _ClassVar[int]
    TRACEPOINT_FIELD_NUMBER: _ClassVar[int]
    RAW_EVENT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    MODIFIERS_FIELD_NUMBER: _ClassVar[int]
    counter: int
    tracepoint: Tracepoint
    raw_event: RawEvent
    name: bytes
    modifiers: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, counter: _Optional[int] = ..., tracepoint: _Optional[_Union[Tracepoint, _Mapping]] = ..., raw_event: _Optional[_Union[RawEvent, _Mapping]] = ..., name: _Optional[bytes] = ..., modifiers: _Optional[_Iterable[int]] = ...) -> None: ...

class Tracepoint(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: bytes
    def __init__(self, name: _Optional[bytes] = ...) -> None: ...

class RawEvent(_message.Message):
    __slots__ = ("type", "config", "config1", "config2")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    CONFIG1_FIELD_NUMBER: _ClassVar[int]
    CONFIG2_FIELD_NUMBER: _ClassVar[int]
    type: int
    config: int
    config1: int
    config2: int
    def __init__(self, type: _Optional[int] = ..., config: _Optional[int] = ..., config1: _Optional[int] = ..., config2: _Optional[int] = ...) -> None: ...

class StreamingProfilePacket(_message.Message):
    __slots__ = ("callstack_iid", "timestamp_delta_us")
    CALLSTACK_IID_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_DELTA_US_FIELD_NUMBER: _ClassVar[int]
    callstack_iid: _containers.RepeatedScalarFieldContainer[int]
    timestamp_delta_us: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, callstack_iid: _Optional[_Iterable[int]] = ..., timestamp_delta_us: _Optional[_Iterable[int]] = ...) -> None: ...

class StackSample(_message.Message):
    __slots__ = ("task_context", "task_context_iid", "execution_context", "execution_context_iid", "callstack", "callstack_iid", "unwind_error", "unwind_error_iid", "primary_descriptor", "primary_descriptor_iid", "primary_weight", "follower_descriptors", "follower_descriptor_iids", "follower_weights")
    class TaskContext(_message.Message):
        __slots__ = ("iid", "pid", "tid")
        IID_FIELD_NUMBER: _ClassVar[int]
        PID_FIELD_NUMBER: _ClassVar[int]
        TID_FIELD_NUMBER: _ClassVar[int]
        iid: int
        pid: int
        tid: int
        def __init__(self, iid: _Optional[int] = ..., pid: _Optional[int] = ..., tid: _Optional[int] = ...) -> None: ...
    class ExecutionContext(_message.Message):
        __slots__ = ("iid", "cpu")
        IID_FIELD_NUMBER: _ClassVar[int]
        CPU_FIELD_NUMBER: _ClassVar[int]
        iid: int
        cpu: int
        def __init__(self, iid: _Optional[int] = ..., cpu: _Optional[int] = ...) -> None: ...
    class CounterDescriptor(_message.Message):
        __slots__ = ("iid", "name", "unit", "unit_str", "unit_multiplier")
        IID_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        UNIT_FIELD_NUMBER: _ClassVar[int]
        UNIT_STR_FIELD_NUMBER: _ClassVar[int]
        UNIT_MULTIPLIER_FIELD_NUMBER: _ClassVar[int]
        iid: int
        name: bytes
        unit: int
        unit_str: bytes
        unit_multiplier: int
        def __init__(self, iid: _Optional[int] = ..., name: _Optional[bytes] = ..., unit: _Optional[int] = ..., unit_str: _Optional[bytes] = ..., unit_multiplier: _Optional[int] = ...) -> None: ...
    TASK_CONTEXT_FIELD_NUMBER: _ClassVar[int]
    TASK_CONTEXT_IID_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_CONTEXT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_CONTEXT_IID_FIELD_NUMBER: _ClassVar[int]
    CALLSTACK_FIELD_NUMBER: _ClassVar[int]
    CALLSTACK_IID_FIELD_NUMBER: _ClassVar[int]
    UNWIND_ERROR_FIELD_NUMBER: _ClassVar[int]
    UNWIND_ERROR_IID_FIELD_NUMBER: _ClassVar[int]
    PRIMARY_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    PRIMARY_DESCRIPTOR_IID_FIELD_NUMBER: _ClassVar[int]
    PRIMARY_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    FOLLOWER_DESCRIPTORS_FIELD_NUMBER: _ClassVar[int]
    FOLLOWER_DESCRIPTOR_IIDS_FIELD_NUMBER: _ClassVar[int]
    FOLLOWER_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    task_context: StackSample.TaskContext
    task_context_iid: int
    execution_context: StackSample.ExecutionContext
    execution_context_iid: int
    callstack: InlineCallstack
    callstack_iid: int
    unwind_error: bytes
    unwind_error_iid: int
    primary_descriptor: StackSample.CounterDescriptor
    primary_descriptor_iid: int
    primary_weight: int
    follower_descriptors: _containers.RepeatedCompositeFieldContainer[StackSample.CounterDescriptor]
    follower_descriptor_iids: _containers.RepeatedScalarFieldContainer[int]
    follower_weights: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, task_context: _Optional[_Union[StackSample.TaskContext, _Mapping]] = ..., task_context_iid: _Optional[int] = ..., execution_context: _Optional[_Union[StackSample.ExecutionContext, _Mapping]] = ..., execution_context_iid: _Optional[int] = ..., callstack: _Optional[_Union[InlineCallstack, _Mapping]] = ..., callstack_iid: _Optional[int] = ..., unwind_error: _Optional[bytes] = ..., unwind_error_iid: _Optional[int] = ..., primary_descriptor: _Optional[_Union[StackSample.CounterDescriptor, _Mapping]] = ..., primary_descriptor_iid: _Optional[int] = ..., primary_weight: _Optional[int] = ..., follower_descriptors: _Optional[_Iterable[_Union[StackSample.CounterDescriptor, _Mapping]]] = ..., follower_descriptor_iids: _Optional[_Iterable[int]] = ..., follower_weights: _Optional[_Iterable[int]] = ...) -> None: ...

class StackSampleDefaults(_message.Message):
    __slots__ = ("source", "primary_descriptor", "follower_descriptors")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    PRIMARY_DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    FOLLOWER_DESCRIPTORS_FIELD_NUMBER: _ClassVar[int]
    source: bytes
    primary_descriptor: StackSample.CounterDescriptor
    follower_descriptors: _containers.RepeatedCompositeFieldContainer[StackSample.CounterDescriptor]
    def __init__(self, source: _Optional[bytes] = ..., primary_descriptor: _Optional[_Union[StackSample.CounterDescriptor, _Mapping]] = ..., follower_descriptors: _Optional[_Iterable[_Union[StackSample.CounterDescriptor, _Mapping]]] = ...) -> None: ...

class TrackEvent(_message.Message):
    __slots__ = ("timestamp_delta_us", "legacy_event", "type", "name_iid", "track_uuid", "timestamp_absolute_us", "name", "callstack", "callstack_iid", "callstack_weight")
    class LegacyEvent(_message.Message):
        __slots__ = ("name_iid", "phase", "duration_us", "unscoped_id", "local_id", "global_id", "pid_override", "tid_override")
        NAME_IID_FIELD_NUMBER: _ClassVar[int]
        PHASE_FIELD_NUMBER: _ClassVar[int]
        DURATION_US_FIELD_NUMBER: _ClassVar[int]
        UNSCOPED_ID_FIELD_NUMBER: _ClassVar[int]
        LOCAL_ID_FIELD_NUMBER: _ClassVar[int]
        GLOBAL_ID_FIELD_NUMBER: _ClassVar[int]
        PID_OVERRIDE_FIELD_NUMBER: _ClassVar[int]
        TID_OVERRIDE_FIELD_NUMBER: _ClassVar[int]
        name_iid: int
        phase: int
        duration_us: int
        unscoped_id: int
        local_id: int
        global_id: int
        pid_override: int
        tid_override: int
        def __init__(self, name_iid: _Optional[int] = ..., phase: _Optional[int] = ..., duration_us: _Optional[int] = ..., unscoped_id: _Optional[int] = ..., local_id: _Optional[int] = ..., global_id: _Optional[int] = ..., pid_override: _Optional[int] = ..., tid_override: _Optional[int] = ...) -> None: ...
    TIMESTAMP_DELTA_US_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EVENT_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    NAME_IID_FIELD_NUMBER: _ClassVar[int]
    TRACK_UUID_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_ABSOLUTE_US_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CALLSTACK_FIELD_NUMBER: _ClassVar[int]
    CALLSTACK_IID_FIELD_NUMBER: _ClassVar[int]
    CALLSTACK_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    timestamp_delta_us: int
    legacy_event: bytes
    type: int
    name_iid: int
    track_uuid: int
    timestamp_absolute_us: int
    name: bytes
    callstack: InlineCallstack
    callstack_iid: int
    callstack_weight: float
    def __init__(self, timestamp_delta_us: _Optional[int] = ..., legacy_event: _Optional[bytes] = ..., type: _Optional[int] = ..., name_iid: _Optional[int] = ..., track_uuid: _Optional[int] = ..., timestamp_absolute_us: _Optional[int] = ..., name: _Optional[bytes] = ..., callstack: _Optional[_Union[InlineCallstack, _Mapping]] = ..., callstack_iid: _Optional[int] = ..., callstack_weight: _Optional[float] = ...) -> None: ...

class TrackEventDefaults(_message.Message):
    __slots__ = ("track_uuid",)
    TRACK_UUID_FIELD_NUMBER: _ClassVar[int]
    track_uuid: int
    def __init__(self, track_uuid: _Optional[int] = ...) -> None: ...

class InlineCallstack(_message.Message):
    __slots__ = ("frames",)
    class Frame(_message.Message):
        __slots__ = ("function_name", "source_file", "line_number")
        FUNCTION_NAME_FIELD_NUMBER: _ClassVar[int]
        SOURCE_FILE_FIELD_NUMBER: _ClassVar[int]
        LINE_NUMBER_FIELD_NUMBER: _ClassVar[int]
        function_name: bytes
        source_file: bytes
        line_number: int
        def __init__(self, function_name: _Optional[bytes] = ..., source_file: _Optional[bytes] = ..., line_number: _Optional[int] = ...) -> None: ...
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    frames: _containers.RepeatedCompositeFieldContainer[InlineCallstack.Frame]
    def __init__(self, frames: _Optional[_Iterable[_Union[InlineCallstack.Frame, _Mapping]]] = ...) -> None: ...

class EventName(_message.Message):
    __slots__ = ("iid", "name")
    IID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    iid: int
    name: bytes
    def __init__(self, iid: _Optional[int] = ..., name: _Optional[bytes] = ...) -> None: ...

class FtraceEventBundle(_message.Message):
    __slots__ = ("cpu", "event", "lost_events", "compact_sched", "ftrace_clock", "ftrace_timestamp", "boot_timestamp", "last_read_event_timestamp", "previous_bundle_end_timestamp")
    class CompactSched(_message.Message):
        __slots__ = ("switch_timestamp", "switch_prev_state", "switch_next_pid", "waking_timestamp", "waking_pid")
        SWITCH_TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
        SWITCH_PREV_STATE_FIELD_NUMBER: _ClassVar[int]
        SWITCH_NEXT_PID_FIELD_NUMBER: _ClassVar[int]
        WAKING_TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
        WAKING_PID_FIELD_NUMBER: _ClassVar[int]
        switch_timestamp: _containers.RepeatedScalarFieldContainer[int]
        switch_prev_state: _containers.RepeatedScalarFieldContainer[int]
        switch_next_pid: _containers.RepeatedScalarFieldContainer[int]
        waking_timestamp: _containers.RepeatedScalarFieldContainer[int]
        waking_pid: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, switch_timestamp: _Optional[_Iterable[int]] = ..., switch_prev_state: _Optional[_Iterable[int]] = ..., switch_next_pid: _Optional[_Iterable[int]] = ..., waking_timestamp: _Optional[_Iterable[int]] = ..., waking_pid: _Optional[_Iterable[int]] = ...) -> None: ...
    CPU_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    LOST_EVENTS_FIELD_NUMBER: _ClassVar[int]
    COMPACT_SCHED_FIELD_NUMBER: _ClassVar[int]
    FTRACE_CLOCK_FIELD_NUMBER: _ClassVar[int]
    FTRACE_TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    BOOT_TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    LAST_READ_EVENT_TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_BUNDLE_END_TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    cpu: int
    event: _containers.RepeatedCompositeFieldContainer[FtraceEvent]
    lost_events: bool
    compact_sched: FtraceEventBundle.CompactSched
    ftrace_clock: int
    ftrace_timestamp: int
    boot_timestamp: int
    last_read_event_timestamp: int
    previous_bundle_end_timestamp: int
    def __init__(self, cpu: _Optional[int] = ..., event: _Optional[_Iterable[_Union[FtraceEvent, _Mapping]]] = ..., lost_events: bool = ..., compact_sched: _Optional[_Union[FtraceEventBundle.CompactSched, _Mapping]] = ..., ftrace_clock: _Optional[int] = ..., ftrace_timestamp: _Optional[int] = ..., boot_timestamp: _Optional[int] = ..., last_read_event_timestamp: _Optional[int] = ..., previous_bundle_end_timestamp: _Optional[int] = ...) -> None: ...

class FtraceEvent(_message.Message):
    __slots__ = ("timestamp", "pid", "print", "sched_switch", "sched_waking", "task_newtask")
    class Print(_message.Message):
        __slots__ = ("buf",)
        BUF_FIELD_NUMBER: _ClassVar[int]
        buf: bytes
        def __init__(self, buf: _Optional[bytes] = ...) -> None: ...
    class SchedSwitch(_message.Message):
        __slots__ = ("prev_pid", "prev_state", "next_pid")
        PREV_PID_FIELD_NUMBER: _ClassVar[int]
        PREV_STATE_FIELD_NUMBER: _ClassVar[int]
        NEXT_PID_FIELD_NUMBER: _ClassVar[int]
        prev_pid: int
        prev_state: int
        next_pid: int
        def __init__(self, prev_pid: _Optional[int] = ..., prev_state: _Optional[int] = ..., next_pid: _Optional[int] = ...) -> None: ...
    class SchedWaking(_message.Message):
        __slots__ = ("pid",)
        PID_FIELD_NUMBER: _ClassVar[int]
        pid: int
        def __init__(self, pid: _Optional[int] = ...) -> None: ...
    class TaskNewtask(_message.Message):
        __slots__ = ("pid",)
        PID_FIELD_NUMBER: _ClassVar[int]
        pid: int
        def __init__(self, pid: _Optional[int] = ...) -> None: ...
    TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    PRINT_FIELD_NUMBER: _ClassVar[int]
    SCHED_SWITCH_FIELD_NUMBER: _ClassVar[int]
    SCHED_WAKING_FIELD_NUMBER: _ClassVar[int]
    TASK_NEWTASK_FIELD_NUMBER: _ClassVar[int]
    timestamp: int
    pid: int
    print: FtraceEvent.Print
    sched_switch: FtraceEvent.SchedSwitch
    sched_waking: FtraceEvent.SchedWaking
    task_newtask: FtraceEvent.TaskNewtask
    def __init__(self, timestamp: _Optional[int] = ..., pid: _Optional[int] = ..., print: _Optional[_Union[FtraceEvent.Print, _Mapping]] = ..., sched_switch: _Optional[_Union[FtraceEvent.SchedSwitch, _Mapping]] = ..., sched_waking: _Optional[_Union[FtraceEvent.SchedWaking, _Mapping]] = ..., task_newtask: _Optional[_Union[FtraceEvent.TaskNewtask, _Mapping]] = ...) -> None: ...

class HeapGraph(_message.Message):
    __slots__ = ("pid", "objects", "field_names", "continued", "index", "roots", "location_names", "types")
    PID_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    FIELD_NAMES_FIELD_NUMBER: _ClassVar[int]
    CONTINUED_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    ROOTS_FIELD_NUMBER: _ClassVar[int]
    LOCATION_NAMES_FIELD_NUMBER: _ClassVar[int]
    TYPES_FIELD_NUMBER: _ClassVar[int]
    pid: int
    objects: _containers.RepeatedScalarFieldContainer[bytes]
    field_names: _containers.RepeatedCompositeFieldContainer[InternedString]
    continued: bool
    index: int
    roots: _containers.RepeatedCompositeFieldContainer[HeapGraphRoot]
    location_names: _containers.RepeatedCompositeFieldContainer[InternedString]
    types: _containers.RepeatedCompositeFieldContainer[HeapGraphType]
    def __init__(self, pid: _Optional[int] = ..., objects: _Optional[_Iterable[bytes]] = ..., field_names: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., continued: bool = ..., index: _Optional[int] = ..., roots: _Optional[_Iterable[_Union[HeapGraphRoot, _Mapping]]] = ..., location_names: _Optional[_Iterable[_Union[InternedString, _Mapping]]] = ..., types: _Optional[_Iterable[_Union[HeapGraphType, _Mapping]]] = ...) -> None: ...

class HeapGraphObject(_message.Message):
    __slots__ = ("id", "type_id", "self_size", "reference_field_id", "reference_object_id", "reference_field_id_base", "id_delta", "native_allocation_registry_size_field", "heap_type_delta", "runtime_internal_object_id")
    ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_ID_FIELD_NUMBER: _ClassVar[int]
    SELF_SIZE_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_FIELD_ID_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_OBJECT_ID_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_FIELD_ID_BASE_FIELD_NUMBER: _ClassVar[int]
    ID_DELTA_FIELD_NUMBER: _ClassVar[int]
    NATIVE_ALLOCATION_REGISTRY_SIZE_FIELD_FIELD_NUMBER: _ClassVar[int]
    HEAP_TYPE_DELTA_FIELD_NUMBER: _ClassVar[int]
    RUNTIME_INTERNAL_OBJECT_ID_FIELD_NUMBER: _ClassVar[int]
    id: int
    type_id: int
    self_size: int
    reference_field_id: _containers.RepeatedScalarFieldContainer[int]
    reference_object_id: _containers.RepeatedScalarFieldContainer[int]
    reference_field_id_base: int
    id_delta: int
    native_allocation_registry_size_field: int
    heap_type_delta: int
    runtime_internal_object_id: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, id: _Optional[int] = ..., type_id: _Optional[int] = ..., self_size: _Optional[int] = ..., reference_field_id: _Optional[_Iterable[int]] = ..., reference_object_id: _Optional[_Iterable[int]] = ..., reference_field_id_base: _Optional[int] = ..., id_delta: _Optional[int] = ..., native_allocation_registry_size_field: _Optional[int] = ..., heap_type_delta: _Optional[int] = ..., runtime_internal_object_id: _Optional[_Iterable[int]] = ...) -> None: ...

class HeapGraphType(_message.Message):
    __slots__ = ("id", "location_id", "class_name", "object_size", "superclass_id", "reference_field_id", "kind")
    ID_FIELD_NUMBER: _ClassVar[int]
    LOCATION_ID_FIELD_NUMBER: _ClassVar[int]
    CLASS_NAME_FIELD_NUMBER: _ClassVar[int]
    OBJECT_SIZE_FIELD_NUMBER: _ClassVar[int]
    SUPERCLASS_ID_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_FIELD_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    id: int
    location_id: int
    class_name: bytes
    object_size: int
    superclass_id: int
    reference_field_id: _containers.RepeatedScalarFieldContainer[int]
    kind: int
    def __init__(self, id: _Optional[int] = ..., location_id: _Optional[int] = ..., class_name: _Optional[bytes] = ..., object_size: _Optional[int] = ..., superclass_id: _Optional[int] = ..., reference_field_id: _Optional[_Iterable[int]] = ..., kind: _Optional[int] = ...) -> None: ...

class HeapGraphRoot(_message.Message):
    __slots__ = ("object_ids", "root_type")
    OBJECT_IDS_FIELD_NUMBER: _ClassVar[int]
    ROOT_TYPE_FIELD_NUMBER: _ClassVar[int]
    object_ids: _containers.RepeatedScalarFieldContainer[int]
    root_type: int
    def __init__(self, object_ids: _Optional[_Iterable[int]] = ..., root_type: _Optional[int] = ...) -> None: ...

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

class DeobfuscationMapping(_message.Message):
    __slots__ = ("package_name", "obfuscated_classes")
    PACKAGE_NAME_FIELD_NUMBER: _ClassVar[int]
    OBFUSCATED_CLASSES_FIELD_NUMBER: _ClassVar[int]
    package_name: bytes
    obfuscated_classes: _containers.RepeatedCompositeFieldContainer[ObfuscatedClass]
    def __init__(self, package_name: _Optional[bytes] = ..., obfuscated_classes: _Optional[_Iterable[_Union[ObfuscatedClass, _Mapping]]] = ...) -> None: ...

class ObfuscatedClass(_message.Message):
    __slots__ = ("obfuscated_name", "deobfuscated_name", "obfuscated_members", "obfuscated_methods")
    OBFUSCATED_NAME_FIELD_NUMBER: _ClassVar[int]
    DEOBFUSCATED_NAME_FIELD_NUMBER: _ClassVar[int]
    OBFUSCATED_MEMBERS_FIELD_NUMBER: _ClassVar[int]
    OBFUSCATED_METHODS_FIELD_NUMBER: _ClassVar[int]
    obfuscated_name: bytes
    deobfuscated_name: bytes
    obfuscated_members: _containers.RepeatedCompositeFieldContainer[ObfuscatedMember]
    obfuscated_methods: _containers.RepeatedCompositeFieldContainer[ObfuscatedMember]
    def __init__(self, obfuscated_name: _Optional[bytes] = ..., deobfuscated_name: _Optional[bytes] = ..., obfuscated_members: _Optional[_Iterable[_Union[ObfuscatedMember, _Mapping]]] = ..., obfuscated_methods: _Optional[_Iterable[_Union[ObfuscatedMember, _Mapping]]] = ...) -> None: ...

class ObfuscatedMember(_message.Message):
    __slots__ = ("obfuscated_name", "deobfuscated_name", "obfuscated_line_start", "obfuscated_line_end", "source_line_start")
    OBFUSCATED_NAME_FIELD_NUMBER: _ClassVar[int]
    DEOBFUSCATED_NAME_FIELD_NUMBER: _ClassVar[int]
    OBFUSCATED_LINE_START_FIELD_NUMBER: _ClassVar[int]
    OBFUSCATED_LINE_END_FIELD_NUMBER: _ClassVar[int]
    SOURCE_LINE_START_FIELD_NUMBER: _ClassVar[int]
    obfuscated_name: bytes
    deobfuscated_name: bytes
    obfuscated_line_start: int
    obfuscated_line_end: int
    source_line_start: int
    def __init__(self, obfuscated_name: _Optional[bytes] = ..., deobfuscated_name: _Optional[bytes] = ..., obfuscated_line_start: _Optional[int] = ..., obfuscated_line_end: _Optional[int] = ..., source_line_start: _Optional[int] = ...) -> None: ...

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
