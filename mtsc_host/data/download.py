"""Fetch a file, and take files out of a zip, trusting neither."""

import hashlib
import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

import requests

from mtsc_host import progress

#: Seconds to wait for a connection, and then for each piece of the reply.
TIMEOUT = (10, 60)


class DownloadError(Exception):
    """One source failed. Another may still serve."""


def download(url: str, target: Path, max_bytes: int, checksum: str | None = None) -> None:
    """`checksum` is the algorithm, a colon and the digest."""
    algorithm, _, expected = (checksum or "sha256:").partition(":")
    digest = hashlib.new(algorithm, usedforsecurity=False)
    try:
        with requests.get(url, stream=True, timeout=TIMEOUT) as reply, target.open("wb") as file:
            if not reply.ok:
                raise DownloadError(f"the server answered {reply.status_code} {reply.reason}")
            size = reply.headers.get("Content-Length", "")
            total = int(size) if size.isdecimal() else None
            with progress.task(f"Downloading {target.name}", total) as advance:
                for piece in reply.iter_content(1 << 16):
                    digest.update(piece)
                    advance(file.write(piece))
                    if file.tell() > max_bytes:
                        raise DownloadError(f"the file is larger than {max_bytes:,} bytes")
    except requests.exceptions.ChunkedEncodingError:
        raise DownloadError("the transfer was cut off") from None
    except requests.RequestException as error:
        raise DownloadError(f"the connection failed ({type(error).__name__})") from None
    if checksum and digest.hexdigest() != expected:
        raise DownloadError(f"wrong checksum: expected {expected}, got {digest.hexdigest()}")


def extract(archive: Path, targets: list[Path], max_bytes: int) -> None:
    """Write the entry with each target's name. No path inside the zip is ever written to."""
    try:
        with zipfile.ZipFile(archive) as opened:
            entries: dict[str, zipfile.ZipInfo] = {}
            for entry in opened.infolist():
                # Windows paths take both kinds of slash, and know drives.
                inner = PureWindowsPath(entry.filename)
                if inner.anchor or ".." in inner.parts:
                    raise DownloadError(f"the zip entry {entry.filename!r} escapes its folder")
                entries.setdefault(inner.name, entry)
            for target in targets:
                if target.name not in entries:
                    raise DownloadError(f"the zip holds no {target.name}")
                if entries[target.name].file_size > max_bytes:
                    raise DownloadError(f"{target.name} is larger than {max_bytes:,} bytes")
                with opened.open(entries[target.name]) as source, target.open("wb") as file:
                    shutil.copyfileobj(source, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DownloadError(f"the zip is damaged: {error}") from None
