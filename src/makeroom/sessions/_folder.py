"""One session's folder: numbered transcripts, of which the highest is active, and checkpoints."""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from makeroom.sessions._entries import VERSION, Entry, Header, NewerVersionError, TranscriptError, decode

LOCK_SECONDS = 10.0
_LOCK_POLL_SECONDS = 0.005
_LOCK_NAME = "lock"
_ENDING_BYTES = 128
"""How much of what was read is compared again, to notice a file that was rewritten."""
_TRANSCRIPT = re.compile(r"([0-9]{6}|[1-9][0-9]{6,})\.jsonl")


def folder_name(key: str) -> str:
    """Readable where the key is, and distinct for distinct keys on any file system."""
    slug = re.sub(r"[^a-z0-9]+", "-", key.lower())[:32].strip("-") or "session"
    return f"{slug}-{hashlib.sha256(key.encode(errors='surrogatepass')).hexdigest()[:24]}"


def need_filelock() -> ModuleType:
    try:
        import filelock
    except ImportError:
        raise TranscriptError("writing transcripts needs the extra makeroom[sessions]: pip install filelock") from None
    return filelock


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def transcript(self, number: int) -> Path:
        return self.path / f"{number:06}.jsonl"

    def checkpoint(self, first: int, number: int) -> Path:
        return self.path / "checkpoints" / f"{first:06}-{number:06}.jsonl"

    def numbers(self) -> list[int]:
        try:
            matches = [_TRANSCRIPT.fullmatch(path.name) for path in self.path.iterdir()]
        except (FileNotFoundError, NotADirectoryError):
            return []
        return sorted(int(match[1]) for match in matches if match)

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.path.rglob("*.jsonl"))

    @contextlib.contextmanager
    def locked(self, seconds: float) -> Iterator[None]:
        """The system frees the lock of a process that dies."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.mkdir(mode=0o700, exist_ok=True)
        lock = need_filelock().FileLock(self.path / _LOCK_NAME, mode=0o600)
        with lock.acquire(seconds, poll_interval=_LOCK_POLL_SECONDS):
            yield

    def delete(self) -> None:
        """Remove the folder with all that is in it, once no writer is at work."""
        if not self.path.is_dir():
            return
        with self.locked(LOCK_SECONDS):
            for path in sorted(self.path.iterdir()):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                elif path.name != _LOCK_NAME:
                    path.unlink()
            self.remove_if_unused()
        with contextlib.suppress(OSError):  # On Windows, the lock's file goes only when it is released.
            self.path.rmdir()

    def remove_if_unused(self) -> None:
        """Remove the folder if it holds only the lock. Needs the lock."""
        with contextlib.suppress(OSError):
            if [path.name for path in self.path.iterdir()] == [_LOCK_NAME]:
                (self.path / _LOCK_NAME).unlink()
                self.path.rmdir()


def create(path: Path, data: bytes) -> None:
    """The file appears whole or not at all. Under the lock, one draft name is enough, and none is left to pile up."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    draft = path.with_name("draft.tmp")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    with contextlib.suppress(OSError):  # Not every system can sync a folder.
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Reader:
    """Follows one file as it grows. It takes no lock: a line that is still being written reads as a torn one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        """The end of the last whole entry."""
        self._ending = b""
        self._seen = (0, 0, 0)

    def read(self) -> list[Entry] | None:
        """The entries since the last read. None if the file has changed in any way but by growing."""
        with self.path.open("rb") as file:
            stat, (inode, size, written) = os.fstat(file.fileno()), self._seen
            file.seek(self.offset - len(self._ending))
            data = file.read()
        rewritten = stat.st_ino != inode or (stat.st_size == size and stat.st_mtime_ns != written)
        if self.offset and (rewritten or not data.startswith(self._ending)):
            return None
        entries, length = self._parse(data[len(self._ending) :])
        end = len(self._ending) + length
        self.offset, self._ending = self.offset + length, data[max(end - _ENDING_BYTES, 0) : end]
        self._seen = stat.st_ino, stat.st_size, stat.st_mtime_ns
        return entries

    def append(self, data: bytes, *, durable: bool) -> None:
        """Write all of `data` or none. Needs the lock, and a `read` under it. A torn last line is removed first."""
        try:
            with self.path.open("r+b") as file:
                if file.seek(0, os.SEEK_END) > self.offset:
                    file.truncate(self.offset)
                    file.seek(self.offset)
                file.write(data if self._ending.endswith(b"\n") else b"\n" + data)
                file.flush()
                if durable:
                    os.fsync(file.fileno())
        except OSError:
            with contextlib.suppress(OSError):
                os.truncate(self.path, self.offset)
            raise

    def _parse(self, data: bytes) -> tuple[list[Entry], int]:
        *lines, last = data.split(b"\n")
        entries = [self._decode(line, place) for place, line in enumerate(lines) if line.strip()]
        length = len(data) - len(last)
        with contextlib.suppress(ValueError):
            if last:
                entries.append(decode(last))
                length = len(data)
        if not self.offset and not (entries and isinstance(entries[0], Header)):
            if last and not entries:
                self._decode(last, len(lines))
            raise TranscriptError(f"{self.path} is not a makeroom transcript; it was left untouched")
        return entries, length

    def _decode(self, line: bytes, place: int) -> Entry:
        try:
            return decode(line)
        except NewerVersionError as error:
            problem = f"has format version {error}, and this makeroom reads version {VERSION}: upgrade makeroom"
        except ValueError:  # Its message would quote the conversation.
            number = self.path.read_bytes()[: self.offset].count(b"\n") + place + 1
            problem = f"is damaged at line {number}: repair or remove that line, or move the session's folder away"
        raise TranscriptError(f"{self.path} {problem}. The file was left untouched")


def read_file(path: Path) -> list[Entry]:
    return Reader(path).read() or []
