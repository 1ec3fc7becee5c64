"""Write a file so that it is either replaced whole or left as it was."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lindley.errors import PolicyFileError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once it is complete and on disk."""
    with _draft(path) as (draft, target):
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def require_writable(path: str | os.PathLike[str]) -> None:
    """Raise now if `replacing(path)` would be refused later."""
    with _draft(path):
        pass


@contextmanager
def _draft(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
    try:
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            raise OSError(errno.EISDIR, "it is a folder or a device")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        draft = target.with_name(f".lindley-{secrets.token_hex(6)}.tmp")
        draft.touch(exist_ok=False)
        try:
            yield draft, target
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise PolicyFileError(f"Cannot write {path}: {error.strerror or error}.") from error
