"""Java heap graphs of any size, as ART writes them."""

import random
from collections.abc import Iterator
from pathlib import Path

from tracesym._proto import packets_pb2 as pb

_OBJECTS_PER_PACKET = 20_000
_CLASSES = 300


def write_graph(path: Path, count: int, is_list: bool = False) -> None:
    """A random tree with a tenth as many cross references, or else one linked list."""
    with path.open("wb") as file:
        for graph in _parts(count, is_list):
            packet = pb.TracePacket(timestamp=1, trusted_packet_sequence_id=1, heap_graph=graph)
            file.write(pb.Trace(packet=[packet]).SerializeToString())


def _parts(count: int, is_list: bool) -> Iterator[pb.HeapGraph]:
    generator = random.Random(0)
    references: list[list[int]] = [[] for _ in range(count + 1)]
    for child in range(2, count + 1):
        references[child - 1 if is_list else generator.randrange(1, child)].append(child)
    for _ in range(0 if is_list else count // 10):
        references[generator.randint(1, count)].append(generator.randint(1, count))
    firsts = range(1, count + 1, _OBJECTS_PER_PACKET)
    for index, first in enumerate(firsts):
        graph = pb.HeapGraph(pid=7, index=index, continued=True)
        for own in range(first, min(first + _OBJECTS_PER_PACKET, count + 1)):
            kind = generator.randint(1, _CLASSES)
            one = pb.HeapGraphObject(
                id=own, type_id=kind, self_size=16, reference_object_id=references[own]
            )
            graph.objects.append(one.SerializeToString())
        yield graph
    last = pb.HeapGraph(pid=7, index=len(firsts))
    last.roots.add(object_ids=[1], root_type=1)
    for kind in range(1, _CLASSES + 1):
        last.types.add(id=kind, class_name=b"com.example.Class%d" % kind)
    yield last
