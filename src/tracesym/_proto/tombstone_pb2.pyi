from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Tombstone(_message.Message):
    __slots__ = ("fingerprint", "pid", "tid", "command_line", "signal", "abort_message", "causes", "threads")
    class Signal(_message.Message):
        __slots__ = ("number", "name", "code", "code_name", "has_fault_address", "fault_address")
        NUMBER_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        CODE_FIELD_NUMBER: _ClassVar[int]
        CODE_NAME_FIELD_NUMBER: _ClassVar[int]
        HAS_FAULT_ADDRESS_FIELD_NUMBER: _ClassVar[int]
        FAULT_ADDRESS_FIELD_NUMBER: _ClassVar[int]
        number: int
        name: bytes
        code: int
        code_name: bytes
        has_fault_address: bool
        fault_address: int
        def __init__(self, number: _Optional[int] = ..., name: _Optional[bytes] = ..., code: _Optional[int] = ..., code_name: _Optional[bytes] = ..., has_fault_address: bool = ..., fault_address: _Optional[int] = ...) -> None: ...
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
        __slots__ = ("name", "frames")
        NAME_FIELD_NUMBER: _ClassVar[int]
        FRAMES_FIELD_NUMBER: _ClassVar[int]
        name: bytes
        frames: _containers.RepeatedCompositeFieldContainer[Tombstone.Frame]
        def __init__(self, name: _Optional[bytes] = ..., frames: _Optional[_Iterable[_Union[Tombstone.Frame, _Mapping]]] = ...) -> None: ...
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
    class ThreadsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: Tombstone.Thread
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[Tombstone.Thread, _Mapping]] = ...) -> None: ...
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    TID_FIELD_NUMBER: _ClassVar[int]
    COMMAND_LINE_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    ABORT_MESSAGE_FIELD_NUMBER: _ClassVar[int]
    CAUSES_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    fingerprint: bytes
    pid: int
    tid: int
    command_line: _containers.RepeatedScalarFieldContainer[bytes]
    signal: Tombstone.Signal
    abort_message: bytes
    causes: _containers.RepeatedCompositeFieldContainer[Tombstone.Cause]
    threads: _containers.MessageMap[int, Tombstone.Thread]
    def __init__(self, fingerprint: _Optional[bytes] = ..., pid: _Optional[int] = ..., tid: _Optional[int] = ..., command_line: _Optional[_Iterable[bytes]] = ..., signal: _Optional[_Union[Tombstone.Signal, _Mapping]] = ..., abort_message: _Optional[bytes] = ..., causes: _Optional[_Iterable[_Union[Tombstone.Cause, _Mapping]]] = ..., threads: _Optional[_Mapping[int, Tombstone.Thread]] = ...) -> None: ...
