"""From a file's bytes to text. No byte is ever replaced, since that would merge distinct names."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import chain
from pathlib import Path

import charset_normalizer

MAX_TEXT_BYTES = 8 * 2**30
CHUNK_BYTES = 2**22
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""What trackers and spreadsheets write, best first. Among more, the wrong one is often chosen."""

ANY_MESS = 20.0
"""charset-normalizer's threshold for text that is unlike prose, as a table of numbers is."""

GZIP_MARK = b"\x1f\x8b"
NOT_TEXT = (
    "The file is binary, or its text is not UTF-8, UTF-16 or Windows-1252. "
    'Save it as UTF-8, which Excel calls "CSV UTF-8".'
)


def encoding_of(raw: bytes) -> str:
    """The first of the `ENCODINGS` in which these bytes are text."""
    matches = charset_normalizer.from_bytes(raw, cp_isolation=ENCODINGS, threshold=ANY_MESS)
    if not matches:
        raise ValueError(NOT_TEXT)
    return min((match.encoding for match in matches), key=ENCODINGS.index)


def read_utf8(path: Path) -> bytes:
    """A whole file, which may be gzipped, as UTF-8 whose lines end in a line feed."""
    raw = b"".join(chunks(path, max(CHUNK_BYTES, path.stat().st_size)))
    encoding = encoding_of(raw)
    utf8 = raw if encoding == "utf_8" else raw.decode(encoding).encode()
    if b"\0" in utf8:
        raise ValueError(NOT_TEXT)
    if b"\r" in utf8:
        utf8 = utf8.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return utf8.removeprefix(codecs.BOM_UTF8)


def read_text(path: Path) -> str:
    """The same as text."""
    return read_utf8(path).decode()


def stream(path: Path) -> Iterator[str]:
    """The text of a file that may be too large to hold. Its first chunk shows the encoding."""
    raw = chunks(path)
    first = next(raw, b"")
    # The chunk may stop within a letter, so it is judged up to a tag, on an even count of bytes.
    whole_letters = first if len(first) < CHUNK_BYTES else first[: first.rfind(b"<") // 2 * 2]
    try:
        yield from codecs.iterdecode(chain([first], raw), encoding_of(whole_letters))
    except UnicodeDecodeError:
        raise ValueError(NOT_TEXT) from None


def chunks(path: Path, chunk_bytes: int = CHUNK_BYTES) -> Iterator[bytes]:
    """The bytes of a file, unpacked if it is gzipped, in chunks of this size."""
    _check_size(path.stat().st_size)
    with _opened(path) as file:
        while chunk := file.read(chunk_bytes):
            _check_size(file.tell())
            yield chunk


def _check_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise ValueError(f"The file is over the limit of {MAX_TEXT_BYTES // 2**30} GiB: split it.")


@contextmanager
def _opened(path: Path) -> Iterator[BufferedIOBase]:
    with path.open("rb") as file:
        if not file.peek().startswith(GZIP_MARK):
            yield file
            return
        try:
            yield gzip.GzipFile(fileobj=file)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"The gzipped file is truncated or damaged ({error}).") from None


def first_letters(path: Path, count: int = 256) -> bytes:
    """The printable ASCII among a file's first bytes, which reads alike in every encoding."""
    with _opened(path) as file:
        return bytes(byte for byte in file.read(count) if ord("!") <= byte <= ord("~"))
