from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Tombstone(_message.Message):
    __slots__ = ("architecture", "fingerprint", "timestamp", "pid", "tid", "uid", "command_line", "signal", "abort_message", "causes", "threads", "mappings", "log_buffers", "open_files", "uptime", "details", "guest_threads", "stack_history")
    class Signal(_message.Message):
        __slots__ = ("number", "name", "code", "code_name", "has_sender", "sender_uid", "sender_pid", "has_fault_address", "fault_address")
        NUMBER_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        CODE_FIELD_NUMBER: _ClassVar[int]
        CODE_NAME_FIELD_NUMBER: _ClassVar[int]
        HAS_SENDER_FIELD_NUMBER: _ClassVar[int]
        SENDER_UID_FIELD_NUMBER: _ClassVar[int]
        SENDER_PID_FIELD_NUMBER: _ClassVar[int]
        HAS_FAULT_ADDRESS_FIELD_NUMBER: _ClassVar[int]
        FAULT_ADDRESS_FIELD_NUMBER: _ClassVar[int]
        number: int
        name: bytes
        code: int
        code_name: bytes
        has_sender: bool
        sender_uid: int
        sender_pid: int
        has_fault_address: bool
        fault_address: int
        def __init__(self, number: _Optional[int] = ..., name: _Optional[bytes] = ..., code: _Optional[int] = ..., code_name: _Optional[bytes] = ..., has_sender: bool = ..., sender_uid: _Optional[int] = ..., sender_pid: _Optional[int] = ..., has_fault_address: bool = ..., fault_address: _Optional[int] = ...) -> None: ...
    class Frame(_message.Message):
        __slots__ = ("vaddr", "function", "function_offset", "path", "offset_in_apk", "build_id")
        VADDR_FIELD_NUMBER: _ClassVar[int]
        FUNCTION_FIELD_NUMBER: _ClassVar[int]
        FUNCTION_OFFSET_FIELD_NUMBER: _ClassVar[int]
        PATH_FIELD_NUMBER: _ClassVar[int]
        OFFSET_IN_APK_FIELD_NUMBER: _ClassVar[int]
        BUILD_ID_FIELD_NUMBER: _ClassVar[int]
        vaddr: int
        function: bytes
        function_offset: int
        path: bytes
        offset_in_apk: int
        build_id: bytes
        def __init__(self, vaddr: _Optional[int] = ..., function: _Optional[bytes] = ..., function_offset: _Optional[int] = ..., path: _Optional[bytes] = ..., offset_in_apk: _Optional[int] = ..., build_id: _Optional[bytes] = ...) -> None: ...
    class Thread(_message.Message):
        __slots__ = ("name", "registers", "frames", "memory_dumps", "notes", "unreadable_files")
        class Register(_message.Message):
            __slots__ = ("name", "value")
            NAME_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            name: bytes
            value: int
            def __init__(self, name: _Optional[bytes] = ..., value: _Optional[int] = ...) -> None: ...
        class MemoryDump(_message.Message):
            __slots__ = ("register", "mapping", "address", "memory")
            REGISTER_FIELD_NUMBER: _ClassVar[int]
            MAPPING_FIELD_NUMBER: _ClassVar[int]
            ADDRESS_FIELD_NUMBER: _ClassVar[int]
            MEMORY_FIELD_NUMBER: _ClassVar[int]
            register: bytes
            mapping: bytes
            address: int
            memory: bytes
            def __init__(self, register: _Optional[bytes] = ..., mapping: _Optional[bytes] = ..., address: _Optional[int] = ..., memory: _Optional[bytes] = ...) -> None: ...
        NAME_FIELD_NUMBER: _ClassVar[int]
        REGISTERS_FIELD_NUMBER: _ClassVar[int]
        FRAMES_FIELD_NUMBER: _ClassVar[int]
        MEMORY_DUMPS_FIELD_NUMBER: _ClassVar[int]
        NOTES_FIELD_NUMBER: _ClassVar[int]
        UNREADABLE_FILES_FIELD_NUMBER: _ClassVar[int]
        name: bytes
        registers: _containers.RepeatedCompositeFieldContainer[Tombstone.Thread.Register]
        frames: _containers.RepeatedCompositeFieldContainer[Tombstone.Frame]
        memory_dumps: _containers.RepeatedCompositeFieldContainer[Tombstone.Thread.MemoryDump]
        notes: _containers.RepeatedScalarFieldContainer[bytes]
        unreadable_files: _containers.RepeatedScalarFieldContainer[bytes]
        def __init__(self, name: _Optional[bytes] = ..., registers: _Optional[_Iterable[_Union[Tombstone.Thread.Register, _Mapping]]] = ..., frames: _Optional[_Iterable[_Union[Tombstone.Frame, _Mapping]]] = ..., memory_dumps: _Optional[_Iterable[_Union[Tombstone.Thread.MemoryDump, _Mapping]]] = ..., notes: _Optional[_Iterable[bytes]] = ..., unreadable_files: _Optional[_Iterable[bytes]] = ...) -> None: ...
    class Cause(_message.Message):
        __slots__ = ("description", "memory_error")
        class MemoryError(_message.Message):
            __slots__ = ("heap",)
            class HeapObject(_message.Message):
                __slots__ = ("allocating_tid", "allocation", "freeing_tid", "free")
                ALLOCATING_TID_FIELD_NUMBER: _ClassVar[int]
                ALLOCATION_FIELD_NUMBER: _ClassVar[int]
                FREEING_TID_FIELD_NUMBER: _ClassVar[int]
                FREE_FIELD_NUMBER: _ClassVar[int]
                allocating_tid: int
                allocation: _containers.RepeatedCompositeFieldContainer[Tombstone.Frame]
                freeing_tid: int
                free: _containers.RepeatedCompositeFieldContainer[Tombstone.Frame]
                def __init__(self, allocating_tid: _Optional[int] = ..., allocation: _Optional[_Iterable[_Union[Tombstone.Frame, _Mapping]]] = ..., freeing_tid: _Optional[int] = ..., free: _Optional[_Iterable[_Union[Tombstone.Frame, _Mapping]]] = ...) -> None: ...
            HEAP_FIELD_NUMBER: _ClassVar[int]
            heap: Tombstone.Cause.MemoryError.HeapObject
            def __init__(self, heap: _Optional[_Union[Tombstone.Cause.MemoryError.HeapObject, _Mapping]] = ...) -> None: ...
        DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
        MEMORY_ERROR_FIELD_NUMBER: _ClassVar[int]
        description: bytes
        memory_error: Tombstone.Cause.MemoryError
        def __init__(self, description: _Optional[bytes] = ..., memory_error: _Optional[_Union[Tombstone.Cause.MemoryError, _Mapping]] = ...) -> None: ...
    class Detail(_message.Message):
        __slots__ = ("name", "data")
        NAME_FIELD_NUMBER: _ClassVar[int]
        DATA_FIELD_NUMBER: _ClassVar[int]
        name: bytes
        data: bytes
        def __init__(self, name: _Optional[bytes] = ..., data: _Optional[bytes] = ...) -> None: ...
    class StackHistory(_message.Message):
        __slots__ = ("tid", "entries")
        class Entry(_message.Message):
            __slots__ = ("frame", "frame_pointer", "tag")
            FRAME_FIELD_NUMBER: _ClassVar[int]
            FRAME_POINTER_FIELD_NUMBER: _ClassVar[int]
            TAG_FIELD_NUMBER: _ClassVar[int]
            frame: Tombstone.Frame
            frame_pointer: int
            tag: int
            def __init__(self, frame: _Optional[_Union[Tombstone.Frame, _Mapping]] = ..., frame_pointer: _Optional[int] = ..., tag: _Optional[int] = ...) -> None: ...
        TID_FIELD_NUMBER: _ClassVar[int]
        ENTRIES_FIELD_NUMBER: _ClassVar[int]
        tid: int
        entries: _containers.RepeatedCompositeFieldContainer[Tombstone.StackHistory.Entry]
        def __init__(self, tid: _Optional[int] = ..., entries: _Optional[_Iterable[_Union[Tombstone.StackHistory.Entry, _Mapping]]] = ...) -> None: ...
    class Mapping(_message.Message):
        __slots__ = ("start", "end", "offset", "r", "w", "x", "path", "build_id")
        START_FIELD_NUMBER: _ClassVar[int]
        END_FIELD_NUMBER: _ClassVar[int]
        OFFSET_FIELD_NUMBER: _ClassVar[int]
        R_FIELD_NUMBER: _ClassVar[int]
        W_FIELD_NUMBER: _ClassVar[int]
        X_FIELD_NUMBER: _ClassVar[int]
        PATH_FIELD_NUMBER: _ClassVar[int]
        BUILD_ID_FIELD_NUMBER: _ClassVar[int]
        start: int
        end: int
        offset: int
        r: bool
        w: bool
        x: bool
        path: bytes
        build_id: bytes
        def __init__(self, start: _Optional[int] = ..., end: _Optional[int] = ..., offset: _Optional[int] = ..., r: bool = ..., w: bool = ..., x: bool = ..., path: _Optional[bytes] = ..., build_id: _Optional[bytes] = ...) -> None: ...
    class OpenFile(_message.Message):
        __slots__ = ("descriptor", "path", "owner")
        DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
        PATH_FIELD_NUMBER: _ClassVar[int]
        OWNER_FIELD_NUMBER: _ClassVar[int]
        descriptor: int
        path: bytes
        owner: bytes
        def __init__(self, descriptor: _Optional[int] = ..., path: _Optional[bytes] = ..., owner: _Optional[bytes] = ...) -> None: ...
    class LogBuffer(_message.Message):
        __slots__ = ("name", "entries")
        class Entry(_message.Message):
            __slots__ = ("time", "pid", "tid", "level", "tag", "message")
            TIME_FIELD_NUMBER: _ClassVar[int]
            PID_FIELD_NUMBER: _ClassVar[int]
            TID_FIELD_NUMBER: _ClassVar[int]
            LEVEL_FIELD_NUMBER: _ClassVar[int]
            TAG_FIELD_NUMBER: _ClassVar[int]
            MESSAGE_FIELD_NUMBER: _ClassVar[int]
            time: bytes
            pid: int
            tid: int
            level: int
            tag: bytes
            message: bytes
            def __init__(self, time: _Optional[bytes] = ..., pid: _Optional[int] = ..., tid: _Optional[int] = ..., level: _Optional[int] = ..., tag: _Optional[bytes] = ..., message: _Optional[bytes] = ...) -> None: ...
        NAME_FIELD_NUMBER: _ClassVar[int]
        ENTRIES_FIELD_NUMBER: _ClassVar[int]
        name: bytes
        entries: _containers.RepeatedCompositeFieldContainer[Tombstone.LogBuffer.Entry]
        def __init__(self, name: _Optional[bytes] = ..., entries: _Optional[_Iterable[_Union[Tombstone.LogBuffer.Entry, _Mapping]]] = ...) -> None: ...
    class ThreadsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: Tombstone.Thread
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[Tombstone.Thread, _Mapping]] = ...) -> None: ...
    class GuestThreadsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: Tombstone.Thread
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[Tombstone.Thread, _Mapping]] = ...) -> None: ...
    ARCHITECTURE_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    TID_FIELD_NUMBER: _ClassVar[int]
    UID_FIELD_NUMBER: _ClassVar[int]
    COMMAND_LINE_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    ABORT_MESSAGE_FIELD_NUMBER: _ClassVar[int]
    CAUSES_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    MAPPINGS_FIELD_NUMBER: _ClassVar[int]
    LOG_BUFFERS_FIELD_NUMBER: _ClassVar[int]
    OPEN_FILES_FIELD_NUMBER: _ClassVar[int]
    UPTIME_FIELD_NUMBER: _ClassVar[int]
    DETAILS_FIELD_NUMBER: _ClassVar[int]
    GUEST_THREADS_FIELD_NUMBER: _ClassVar[int]
    STACK_HISTORY_FIELD_NUMBER: _ClassVar[int]
    architecture: int
    fingerprint: bytes
    timestamp: bytes
    pid: int
    tid: int
    uid: int
    command_line: _containers.RepeatedScalarFieldContainer[bytes]
    signal: Tombstone.Signal
    abort_message: bytes
    causes: _containers.RepeatedCompositeFieldContainer[Tombstone.Cause]
    threads: _containers.MessageMap[int, Tombstone.Thread]
    mappings: _containers.RepeatedCompositeFieldContainer[Tombstone.Mapping]
    log_buffers: _containers.RepeatedCompositeFieldContainer[Tombstone.LogBuffer]
    open_files: _containers.RepeatedCompositeFieldContainer[Tombstone.OpenFile]
    uptime: int
    details: _containers.RepeatedCompositeFieldContainer[Tombstone.Detail]
    guest_threads: _containers.MessageMap[int, Tombstone.Thread]
    stack_history: Tombstone.StackHistory
    def __init__(self, architecture: _Optional[int] = ..., fingerprint: _Optional[bytes] = ..., timestamp: _Optional[bytes] = ..., pid: _Optional[int] = ..., tid: _Optional[int] = ..., uid: _Optional[int] = ..., command_line: _Optional[_Iterable[bytes]] = ..., signal: _Optional[_Union[Tombstone.Signal, _Mapping]] = ..., abort_message: _Optional[bytes] = ..., causes: _Optional[_Iterable[_Union[Tombstone.Cause, _Mapping]]] = ..., threads: _Optional[_Mapping[int, Tombstone.Thread]] = ..., mappings: _Optional[_Iterable[_Union[Tombstone.Mapping, _Mapping]]] = ..., log_buffers: _Optional[_Iterable[_Union[Tombstone.LogBuffer, _Mapping]]] = ..., open_files: _Optional[_Iterable[_Union[Tombstone.OpenFile, _Mapping]]] = ..., uptime: _Optional[int] = ..., details: _Optional[_Iterable[_Union[Tombstone.Detail, _Mapping]]] = ..., guest_threads: _Optional[_Mapping[int, Tombstone.Thread]] = ..., stack_history: _Optional[_Union[Tombstone.StackHistory, _Mapping]] = ...) -> None: ...
