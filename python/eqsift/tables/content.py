"""A file's bytes, unpacked if they are compressed."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import pyarrow as pa

ZIP = b"PK\x03\x04"
_LARGEST = 1 << 31
_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}


def content_of(path: str | os.PathLike[str]) -> bytes | mmap:
    """The bytes of a file, or of standard input for "-"."""
    if path == "-":
        return sys.stdin.buffer.read()
    with Path(path).expanduser().open("rb") as file:
        is_large = os.fstat(file.fileno()).st_size > 1 << 22
        return mmap(file.fileno(), 0, access=ACCESS_READ) if is_large else file.read()


def unpacked(raw: bytes | mmap) -> bytes | mmap:
    """What a compressed file holds, or else the file itself."""
    opener = next((opener for start, opener in _OPENERS.items() if raw[: len(start)] == start), None)
    try:
        stream = opener(io.BytesIO(raw)) if opener else _only_member(raw)
        if stream is None:
            return raw
        content = bytearray()
        while len(content) <= _LARGEST and (part := stream.read(1 << 24)):
            content += part
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise ValueError("cannot unpack the file: it is damaged, cut short or has a password") from None
    if len(content) > _LARGEST:
        raise ValueError(f"the file unpacks to more than the limit of {_LARGEST >> 30} GB")
    return bytes(content)


def _only_member(raw: bytes | mmap) -> Any:
    """The file in a zip archive, unless that is a workbook."""
    if raw[:4] != ZIP or not zipfile.is_zipfile(file := io.BytesIO(raw)):
        return None
    archive = zipfile.ZipFile(file)
    if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
        return None
    # macOS adds hidden files of its own.
    names = [name for name in archive.namelist() if not name.endswith("/") and Path(name).name[0] != "."]
    if len(names) != 1:
        raise ValueError(f"the archive holds {len(names)} files; unpack the one to read")
    return archive.open(names[0])
