import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def shared():
    """The reference data and recordings, which lie beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs the datasets and recordings in ../shared")
    return folder
