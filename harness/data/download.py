"""A built-in dataset's file: from `$HARNESS_DATA`, or downloaded once from its pinned address."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.data.limits import MAX_FILE_BYTES
from harness.errors import UsageError
from harness.storage import replacing

HOST = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Pinned:
    """A public file. `address` is `repository/commit/path`; `digest` is its SHA-256, or `blob:` and its git blob id."""

    address: str
    digest: str

    @property
    def name(self) -> str:
        return self.address.rpartition("/")[2]

    def matches(self, data: bytes) -> bool:
        if self.digest.startswith("blob:"):
            blob = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
            blob.update(data)
            return self.digest == f"blob:{blob.hexdigest()}"
        return self.digest == hashlib.sha256(data).hexdigest()


def download_folder() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(cache) / "fewshot-harness" / "datasets"


def fetch(dataset: str, file: Pinned) -> tuple[Path, bytes]:
    """Where the file lies, and its bytes."""
    if own_copies := os.environ.get("HARNESS_DATA"):
        path = Path(own_copies).expanduser() / dataset / file.name
        try:
            return path, path.read_bytes()
        except OSError as error:
            raise UsageError(
                f"cannot read {path}: {error.strerror}. Put the file there, or unset HARNESS_DATA to download it."
            ) from error
    path = download_folder() / dataset / file.name
    with suppress(OSError):
        if file.matches(data := path.read_bytes()):
            return path, data
    data = _download(dataset, file)
    with replacing(path) as copy:
        copy.write(data)
    return path, data


def _download(dataset: str, file: Pinned) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    url = f"{(os.environ.get('HARNESS_DATA_URL') or HOST).rstrip('/')}/{file.address}"
    ways_forward = (
        f"Try again, set HARNESS_DATA_URL to a mirror, or save the file as FOLDER/{dataset}/{file.name} "
        "and set HARNESS_DATA=FOLDER."
    )
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            data: bytes = response.read(MAX_FILE_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        cause = error if hasattr(error, "code") else getattr(error, "reason", error)
        raise UsageError(f"cannot download {dataset} from {url}: {cause}. {ways_forward}") from error
    if not file.matches(data):
        raise UsageError(f"{url} arrived cut short or changed: its checksum is not the pinned one. {ways_forward}")
    return data
