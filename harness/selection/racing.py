"""The k most uncertain questions, without sampling all of them in full."""

import heapq
from collections.abc import Awaitable, Callable, Iterable, Mapping

from harness.selection.metrics import Answers

_NARROWEST_WAVE = 64


async def race(
    k: int,
    positions: Iterable[int],
    trials: int,
    metric: Callable[[Answers, int], float],
    draw: Callable[[Mapping[int, int]], Awaitable[Mapping[int, Answers]]],
    eligible: Callable[[list[int]], Awaitable[list[int]]],
) -> list[int]:
    """Exactly the picks of full sampling, ties to the earlier position.

    A question can end no higher than if each sample still to come were a new answer. So one that is fully sampled
    and tops every other's bound is the next pick, and only the best bounds need more samples. `draw` gives each
    position's first so many answers.
    """
    best = metric([], trials)
    # Minus the bound, the position, and the samples drawn.
    heap = sorted((-best, position, 0) for position in positions)
    picks: list[int] = []
    asked = 0
    while heap and len(picks) < k:
        finished: list[tuple[float, int, int]] = []
        wave: dict[int, int] = {}
        # Waves widen with the race, so a long one takes few of them and wastes only a small share.
        while heap and len(picks) + len(finished) < k and len(wave) < max(_NARROWEST_WAVE, asked // 16):
            if heap[0][2] == trials:
                finished.append(heapq.heappop(heap))
            else:
                _, position, drawn = heapq.heappop(heap)
                # One sample alone cannot lower a bound.
                wave[position] = min(max(drawn + 1, 2), trials)
        if not wave:
            picks += await eligible([position for _, position, _ in finished])
            continue
        asked += len(wave)
        for position, answers in (await draw(wave)).items():
            finished.append((-metric(answers, trials - len(answers)), position, len(answers)))
        for entry in finished:
            heapq.heappush(heap, entry)
    return picks
