"""Starting servers and the command as real processes."""

import json
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

COMMAND = [sys.executable, "-m", "harness"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def get_json(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as response:
        return json.load(response)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


@contextmanager
def serving(command, health_path, env=lambda port: None):
    """Run `command(port)` for the block, and give its address once `health_path` answers."""
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    process = subprocess.Popen(command(port), env=env(port), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def healthy():
        assert process.poll() is None, "the server exited"
        try:
            return get_json(address + health_path) is not None
        except OSError:
            time.sleep(0.1)
            return False

    try:
        until(healthy)
        yield address
    finally:
        process.terminate()
        process.wait()


def cli(*arguments, code=0, **options):
    """Run the command, and check its exit code and that it printed no traceback."""
    options = {"stdin": subprocess.DEVNULL} | options if "input" not in options else options
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=900, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
    return done


def start(*arguments):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, **pipes)
