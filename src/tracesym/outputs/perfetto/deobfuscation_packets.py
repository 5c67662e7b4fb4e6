"""Writing DeobfuscationMapping packets, which make the Perfetto UI show original Java names."""

from tracesym._proto import packets_pb2 as pb
from tracesym.model.renames import RenamedClass, Renames


def deobfuscation_packets(by_package: dict[str, Renames], stored: dict[str, Renames]) -> bytes:
    """Encode Java deobfuscation packets, one per package, skipping classes already in `stored`."""
    trace = pb.Trace()
    for package, renames in by_package.items():
        known = stored.get(package, {})
        news = {name: new for name, new in renames.items() if not _says(known.get(name), new)}
        if news:
            mapping = trace.packet.add().deobfuscation_mapping
            mapping.package_name = package.encode(errors="replace")
            for name in sorted(news):
                _fill(mapping.obfuscated_classes.add(obfuscated_name=name.encode()), news[name])
    return trace.SerializeToString()


def _says(known: RenamedClass | None, wanted: RenamedClass) -> bool:
    return (
        known is not None
        and known.original == wanted.original
        and wanted.fields.items() <= known.fields.items()
        and all(known.methods.get(name) == entries for name, entries in wanted.methods.items())
    )


def _fill(entry: pb.ObfuscatedClass, renamed: RenamedClass) -> None:
    entry.deobfuscated_name = renamed.original.encode()
    for name, original in sorted(renamed.fields.items()):
        add_field = entry.obfuscated_members.add
        add_field(obfuscated_name=name.encode(), deobfuscated_name=original.encode())
    for name, methods in renamed.methods.items():
        for method in methods:
            source = method.first if method.source_first is None else method.source_first
            entry.obfuscated_methods.add(
                obfuscated_name=name.encode(),
                deobfuscated_name=method.name.encode(),
                obfuscated_line_start=_uint32(method.first),
                obfuscated_line_end=_uint32(method.last),
                source_line_start=_uint32(source),
            )


def _uint32(line: int | None) -> int | None:
    return None if line is None else line & 0xFFFFFFFF
