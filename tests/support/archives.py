"""Archives made in memory, from contents by name."""

import io
import tarfile
import zipfile


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(output := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(output := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return output.getvalue()


def contents(folder, pattern="{}"):
    return {pattern.format(path.name): path.read_bytes() for path in folder.iterdir()}
