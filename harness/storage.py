"""Writing a file whole or not at all, and finding the files that ship with the package."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from harness.errors import HarnessError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block finishes."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise HarnessError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def shipped(folder: str) -> Path:
    """`selectors` or `suites`: beside the package in a checkout, inside it in a wheel."""
    package = Path(__file__).resolve().parent
    return package / "_shipped" / folder if (package / "_shipped").is_dir() else package.parent / folder
