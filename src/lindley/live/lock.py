"""Lock an open file against other writers. Readers are not held up, and a crash unlocks it."""

import os
import sys
from io import FileIO

if sys.platform == "win32":
    import msvcrt

    _FAR = 2**30  # Windows bars readers from locked bytes, so lock one past the end of any log

    def lock(file: FileIO) -> None:
        file.seek(_FAR)
        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        except PermissionError as error:
            raise BlockingIOError from error

    def _unlock(file: FileIO) -> None:
        file.seek(_FAR)
        msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def lock(file: FileIO) -> None:
        """Raises BlockingIOError if the file is locked already."""
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _unlock(file: FileIO) -> None:
        fcntl.flock(file, fcntl.LOCK_UN)


def release(file: FileIO, owner: int) -> None:
    """Unlock and close. A process forked from the `owner` shares its lock, and leaves it be."""
    with file:
        if os.getpid() == owner:
            _unlock(file)
