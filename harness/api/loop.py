"""Running the async core from plain code."""

import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import wait
from typing import TypeVar

from anyio.from_thread import start_blocking_portal

Result = TypeVar("Result")

_TICK = 0.2


def wait_for(work: Callable[[], Awaitable[Result]], tick: Callable[[], None] = lambda: None) -> Result:
    """Run `work` on an event loop in its own thread, calling `tick` now and then from this one.

    So it works under a notebook's running loop, and Ctrl-C cancels it in good order, never halfway through a write.
    """
    with start_blocking_portal(backend_options={"use_uvloop": sys.platform != "win32"}) as portal:
        future = portal.start_task_soon(work)
        while not wait([future], _TICK).done:
            tick()
        return future.result()
