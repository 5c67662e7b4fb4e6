from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FileFeature(_message.Message):
    __slots__ = ("path", "kind", "min_vaddr", "symbols", "elf", "module")
    class Symbol(_message.Message):
        __slots__ = ("vaddr", "length", "name")
        VADDR_FIELD_NUMBER: _ClassVar[int]
        LENGTH_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        vaddr: int
        length: int
        name: bytes
        def __init__(self, vaddr: _Optional[int] = ..., length: _Optional[int] = ..., name: _Optional[bytes] = ...) -> None: ...
    class Place(_message.Message):
        __slots__ = ("offset",)
        OFFSET_FIELD_NUMBER: _ClassVar[int]
        offset: int
        def __init__(self, offset: _Optional[int] = ...) -> None: ...
    PATH_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MIN_VADDR_FIELD_NUMBER: _ClassVar[int]
    SYMBOLS_FIELD_NUMBER: _ClassVar[int]
    ELF_FIELD_NUMBER: _ClassVar[int]
    MODULE_FIELD_NUMBER: _ClassVar[int]
    path: bytes
    kind: int
    min_vaddr: int
    symbols: _containers.RepeatedCompositeFieldContainer[FileFeature.Symbol]
    elf: FileFeature.Place
    module: FileFeature.Place
    def __init__(self, path: _Optional[bytes] = ..., kind: _Optional[int] = ..., min_vaddr: _Optional[int] = ..., symbols: _Optional[_Iterable[_Union[FileFeature.Symbol, _Mapping]]] = ..., elf: _Optional[_Union[FileFeature.Place, _Mapping]] = ..., module: _Optional[_Union[FileFeature.Place, _Mapping]] = ...) -> None: ...

class Record(_message.Message):
    __slots__ = ("sample", "lost", "file", "thread", "meta", "switch")
    class Sample(_message.Message):
        __slots__ = ("time", "tid", "frames", "count", "event_index")
        class Frame(_message.Message):
            __slots__ = ("vaddr", "file_id", "symbol_index")
            VADDR_FIELD_NUMBER: _ClassVar[int]
            FILE_ID_FIELD_NUMBER: _ClassVar[int]
            SYMBOL_INDEX_FIELD_NUMBER: _ClassVar[int]
            vaddr: int
            file_id: int
            symbol_index: int
            def __init__(self, vaddr: _Optional[int] = ..., file_id: _Optional[int] = ..., symbol_index: _Optional[int] = ...) -> None: ...
        TIME_FIELD_NUMBER: _ClassVar[int]
        TID_FIELD_NUMBER: _ClassVar[int]
        FRAMES_FIELD_NUMBER: _ClassVar[int]
        COUNT_FIELD_NUMBER: _ClassVar[int]
        EVENT_INDEX_FIELD_NUMBER: _ClassVar[int]
        time: int
        tid: int
        frames: _containers.RepeatedCompositeFieldContainer[Record.Sample.Frame]
        count: int
        event_index: int
        def __init__(self, time: _Optional[int] = ..., tid: _Optional[int] = ..., frames: _Optional[_Iterable[_Union[Record.Sample.Frame, _Mapping]]] = ..., count: _Optional[int] = ..., event_index: _Optional[int] = ...) -> None: ...
    class Lost(_message.Message):
        __slots__ = ("lost_count",)
        LOST_COUNT_FIELD_NUMBER: _ClassVar[int]
        lost_count: int
        def __init__(self, lost_count: _Optional[int] = ...) -> None: ...
    class File(_message.Message):
        __slots__ = ("id", "path", "names", "mangled_names")
        ID_FIELD_NUMBER: _ClassVar[int]
        PATH_FIELD_NUMBER: _ClassVar[int]
        NAMES_FIELD_NUMBER: _ClassVar[int]
        MANGLED_NAMES_FIELD_NUMBER: _ClassVar[int]
        id: int
        path: bytes
        names: _containers.RepeatedScalarFieldContainer[bytes]
        mangled_names: _containers.RepeatedScalarFieldContainer[bytes]
        def __init__(self, id: _Optional[int] = ..., path: _Optional[bytes] = ..., names: _Optional[_Iterable[bytes]] = ..., mangled_names: _Optional[_Iterable[bytes]] = ...) -> None: ...
    class Thread(_message.Message):
        __slots__ = ("tid", "pid", "name")
        TID_FIELD_NUMBER: _ClassVar[int]
        PID_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        tid: int
        pid: int
        name: bytes
        def __init__(self, tid: _Optional[int] = ..., pid: _Optional[int] = ..., name: _Optional[bytes] = ...) -> None: ...
    class Meta(_message.Message):
        __slots__ = ("events", "package", "traces_off_cpu")
        EVENTS_FIELD_NUMBER: _ClassVar[int]
        PACKAGE_FIELD_NUMBER: _ClassVar[int]
        TRACES_OFF_CPU_FIELD_NUMBER: _ClassVar[int]
        events: _containers.RepeatedScalarFieldContainer[bytes]
        package: bytes
        traces_off_cpu: bool
        def __init__(self, events: _Optional[_Iterable[bytes]] = ..., package: _Optional[bytes] = ..., traces_off_cpu: bool = ...) -> None: ...
    class Switch(_message.Message):
        __slots__ = ("is_onto_cpu", "time", "tid")
        IS_ONTO_CPU_FIELD_NUMBER: _ClassVar[int]
        TIME_FIELD_NUMBER: _ClassVar[int]
        TID_FIELD_NUMBER: _ClassVar[int]
        is_onto_cpu: bool
        time: int
        tid: int
        def __init__(self, is_onto_cpu: bool = ..., time: _Optional[int] = ..., tid: _Optional[int] = ...) -> None: ...
    SAMPLE_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    THREAD_FIELD_NUMBER: _ClassVar[int]
    META_FIELD_NUMBER: _ClassVar[int]
    SWITCH_FIELD_NUMBER: _ClassVar[int]
    sample: Record.Sample
    lost: Record.Lost
    file: Record.File
    thread: Record.Thread
    meta: Record.Meta
    switch: Record.Switch
    def __init__(self, sample: _Optional[_Union[Record.Sample, _Mapping]] = ..., lost: _Optional[_Union[Record.Lost, _Mapping]] = ..., file: _Optional[_Union[Record.File, _Mapping]] = ..., thread: _Optional[_Union[Record.Thread, _Mapping]] = ..., meta: _Optional[_Union[Record.Meta, _Mapping]] = ..., switch: _Optional[_Union[Record.Switch, _Mapping]] = ...) -> None: ...
