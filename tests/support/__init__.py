import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def needs(what):
    """Skip for want of something outside the checkout, except in CI, which must have it."""
    import pytest  # the benchmarks use this package without pytest

    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
