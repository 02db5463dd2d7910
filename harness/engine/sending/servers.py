"""Which of a backend's servers takes the next call, and which are down."""

from collections.abc import Sequence
from dataclasses import dataclass

_STRIKES = 8  # different calls failing in a row, which points to the server and not to them
_REMEMBERED_PREFIXES = 4096


@dataclass(slots=True, eq=False)
class Server:
    base: str
    load: int = 0
    strikes: int = 0
    down_since: float | None = None
    # It takes no connections, as opposed to answering with errors.
    unreachable: bool = False
    next_probe: float = 0.0

    def succeeded(self) -> None:
        self.strikes, self.down_since, self.unreachable = 0, None, False

    def failed(self, now: float, *, unreachable: bool, first_try: bool) -> None:
        self.strikes += first_try
        self.unreachable = unreachable
        if self.down_since is None and (unreachable or self.strikes >= _STRIKES):
            self.down_since, self.next_probe = now, now + 0.1


class Servers:
    def __init__(self, bases: Sequence[str]) -> None:
        self.all = [Server(base) for base in bases]
        self._homes: dict[bytes, Server] = {}

    def down_for(self, now: float) -> float | None:
        """Seconds since the last server went down; None while one is up."""
        latest = 0.0
        for server in self.all:
            if server.down_since is None:
                return None
            latest = max(latest, server.down_since)
        return now - latest

    def pick(self, prefix: bytes, avoid: Server | None, now: float, *, desperate: bool = False) -> Server | None:
        """The server that knows this prefix, unless it is much busier than another.

        One that is down gets a single call now and then. A `desperate` call takes any that accepts connections.
        """
        up = []
        for server in self.all:
            if server.down_since is None:
                up.append(server)
            elif server.next_probe <= now:
                server.next_probe = now + min(max((now - server.down_since) / 4, 0.1), 2.0)
                return server
        if not up and desperate:
            up = [server for server in self.all if not server.unreachable]
        if len(up) < 2:
            return up[0] if up else None
        lightest = min((server for server in up if server is not avoid), key=lambda server: server.load)
        home = self._homes.get(prefix)
        if home in up and home is not None and home is not avoid and home.load <= 1.25 * lightest.load + 1:
            return home
        if len(self._homes) > _REMEMBERED_PREFIXES:
            self._homes.clear()
        self._homes[prefix] = lightest
        return lightest
