"""Timing a whole command, and starting the endpoint that it talks to."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.processes import serving

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
HARNESS = [sys.executable, "-m", "harness"]
# No tool may find a real provider, a hub or a telemetry service.
LOOPBACK_ONLY = {
    "OPENAI_BASE_URL": "http://127.0.0.1:9/v1",
    "OPENAI_API_KEY": "unused",
    "HF_DATASETS_OFFLINE": "1",
    "DO_NOT_TRACK": "1",
    "no_proxy": "127.0.0.1",
}


class Cost(NamedTuple):
    cpu: float
    wall: float
    mib: float
    output: str


def timed(command, folder=ROOT, **env):
    """User and system CPU seconds, elapsed seconds and peak memory of one command."""
    with tempfile.TemporaryFile("w+") as output:
        began = time.monotonic()
        # Without cached bytecode, a tool would be timed compiling its libraries.
        unwanted = ("HARNESS_CACHE", "PYTHONDONTWRITEBYTECODE")
        environment = {name: value for name, value in os.environ.items() if name not in unwanted}
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=environment | LOOPBACK_ONLY | env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.monotonic() - began, os.waitstatus_to_exitcode(status)
        output.seek(max(os.fstat(output.fileno()).st_size - 20_000, 0))
        said = output.buffer.read().decode(errors="replace")
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{said[-3000:]}")
    mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(usage.ru_utime + usage.ru_stime, wall, mib, said)


def median(costs):
    return sorted(costs)[len(costs) // 2]


def endpoint(*flags):
    """The address of `benchmarks.endpoint`, running for the length of a `with` block."""
    script = ROOT / "benchmarks/endpoint.py"
    return serving(lambda port: [sys.executable, script, "--port", str(port), *map(str, flags)], "/stats")


def results_in(folder):
    return json.loads((folder / "results.json").read_bytes())


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1), flush=True)
