"""Write an export's files. Each ends in a seal, by which a later export knows it to be unedited."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from lindley.errors import PolicyFileError
from lindley.live import atomic


def write(folder: Path, texts: Mapping[str, str], overwrite: bool) -> None:
    """Replace no file until all are known to be replaceable, and their successors are written."""
    try:
        foreign = [name for name in texts if not (overwrite or _is_replaceable(folder / name))]
        if foreign:
            raise PolicyFileError(
                f"{folder} holds {' and '.join(foreign)}, which lindley did not write, or which "
                "was edited since. Nothing was written. Choose another folder, or replace it with "
                "--overwrite (overwrite=True in Python)."
            )
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise PolicyFileError(f"{folder} is a file. Name a folder for the export.") from None
    except OSError as error:
        raise PolicyFileError(f"Cannot write to {folder}: {error.strerror}.") from error
    with ExitStack() as drafts:
        for name, text in texts.items():
            file = drafts.enter_context(atomic.replacing(folder / name))
            file.write(_sealed(name, text.encode("utf-8", "xmlcharrefreplace")))
            file.flush()


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return not os.path.lexists(path)
    data = path.read_bytes().replace(b"\r\n", b"\n")  # as Git may check it out on Windows
    return data == _sealed(path.name, data[: data.rfind(b"\n", 0, -1) + 1])


def _sealed(name: str, data: bytes) -> bytes:
    seal = f"Written by lindley export. Seal: {hashlib.sha256(data).hexdigest()[:32]}"
    return data + (f"<!-- {seal} -->\n" if name.endswith(".html") else f"// {seal}\n").encode()
