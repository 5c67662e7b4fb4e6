"""Java heap graphs written for a test."""

from tracesym._proto import packets_pb2 as pb
from tracesym.core import encode

_JAVA_FRAME = 3


def graph_trace(objects, roots, time=10, packed=True, types=None, extra=None):
    """Objects by id: each a class name, a size, and the ids that it refers to."""
    type_ids = {name: n for n, name in enumerate({name: 0 for name, _, _ in objects.values()}, 1)}
    graph = pb.HeapGraph(pid=7, index=0, **(extra or {}))
    for name, type_id in type_ids.items():
        graph.types.add(id=type_id, class_name=name.encode(), **(types or {}).get(name, {}))
    graph.roots.add(object_ids=roots, root_type=_JAVA_FRAME)
    previous = 0
    for own, (name, size, references) in objects.items():
        message = pb.HeapGraphObject(type_id=type_ids[name], self_size=size)
        if packed:  # As ART writes them today.
            message.id_delta = (own - previous) % 2**64
            listed = b"".join(map(encode.varint, references))
            tail = b"\x2a" + encode.varint(len(listed)) + listed
        else:
            message.id, tail = own, b""
            message.reference_object_id[:] = references
        graph.objects.append(message.SerializeToString() + tail)
        previous = own
    packet = {"timestamp": time, "trusted_packet_sequence_id": 1, "heap_graph": graph}
    return pb.Trace(packet=[packet]).SerializeToString()
