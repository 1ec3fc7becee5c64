"""The writing end of a log: one writer at a time, and each line whole and on disk or not at all."""

import os
import sys
import weakref
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from typing import Any

from lindley.errors import LogError
from lindley.live import lock, log

_holders: "weakref.WeakValueDictionary[Path, LogFile]" = weakref.WeakValueDictionary()


class LogFile:
    """A log, and the bytes that it should hold. It adds to the file only while the two agree."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise LogError(f"log must be a file's path, such as 'p01.jsonl', not {path!r:.80}.")
        self.path = Path(path).resolve()  # a script may change its folder later
        self._known = bytearray(log.content(path) if os.path.lexists(self.path) else b"")
        self._file: FileIO | None = None

    def read(self) -> log.Log | None:
        """What the log holds, or None if it is yet to be started."""
        return log.parse(bytes(self._known), self.path) if self._known else None

    def take(self) -> None:
        """Lock the log. An earlier session of this process gives way, as when a cell is rerun."""
        if earlier := _holders.get(self.path):
            earlier.release()
        self._hold()

    def release(self) -> None:
        """Unlock the log. A later `append` locks it again."""
        if self._file is not None:
            self._file = None
            with suppress(OSError):  # closing unlocks it in any case
                self._close()

    def append(self, entry: dict[str, Any]) -> None:
        is_open_ended = self._known and not self._known.endswith(b"\n")
        line = b"\n" * bool(is_open_ended) + log.encode(entry)
        log.require_small(len(self._known) + len(line), self.path)
        file = self._hold()
        try:
            file.seek(len(self._known))
            written = 0
            while written < len(line):
                written += file.write(line[written:])
            os.fsync(file.fileno())
        except BaseException as error:  # Ctrl-C too must leave the log as the session knows it
            with suppress(OSError):
                file.truncate(len(self._known))
            if isinstance(error, OSError):
                raise self._refusal(error) from error
            raise
        self._known += line

    def _hold(self) -> FileIO:
        if self._file and not self._file.closed and self._is_intact(self._file):
            return self._file
        self.release()
        try:
            self._file = file = self._open()
        except LogError:
            raise
        except OSError as error:
            raise self._refusal(error) from error
        self._close = weakref.finalize(self, lock.release, file, os.getpid())
        _holders[self.path] = self
        return file

    def _is_intact(self, file: FileIO) -> bool:
        """False if the file was moved, or an editor saved over it."""
        try:
            named = self.path.stat()
            return named.st_size == len(self._known) and os.path.samestat(
                named, os.fstat(file.fileno())
            )
        except OSError:
            return False

    def _open(self) -> FileIO:
        with ExitStack() as on_failure:
            file = on_failure.enter_context(FileIO(self.path, "r+" if self._known else "a+"))
            try:
                lock.lock(file)
            except BlockingIOError:
                raise LogError(
                    f"{self.path} is open in another session. Nothing was recorded. "
                    "Carry on in that one, end it, or name another log."
                ) from None
            if log.content(self.path) != self._known:
                raise LogError(
                    f"{self.path} has changed since this session read it. Nothing was recorded. "
                    "To carry on from what it holds, open it again with Session(policy, log=...)."
                )
            if file.seek(0, os.SEEK_END) > len(self._known):
                file.truncate(len(self._known))  # a half-written line
            if not self._known:
                _sync_folder(self.path.parent)
            on_failure.pop_all()
        return file

    def _refusal(self, error: OSError) -> LogError:
        return LogError(
            f"Cannot write {self.path}: {error.strerror or error}. Nothing was recorded. "
            "Once that is put right, try again."
        )


def _sync_folder(folder: Path) -> None:
    """Put a new file's name on disk. Windows has no such call, and some file systems refuse it."""
    if sys.platform != "win32":
        with suppress(OSError), ExitStack() as stack:
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            os.fsync(descriptor)
