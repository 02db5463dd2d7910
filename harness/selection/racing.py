"""The k most uncertain questions, without sampling all of them in full."""

import heapq
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping

from harness.selection.metrics import Answers

# A metric of some answers, and of so many more that would each be new.
Bound = Callable[[Answers, int], float]

_NARROWEST_WAVE = 64


async def race(
    k: int,
    positions: Iterable[int],
    trials: int,
    metric: Bound,
    draw: Callable[[Mapping[int, int]], Awaitable[Mapping[int, Answers]]],
    eligible: Callable[[list[int]], Awaitable[list[int]]],
    *,
    long_prompts: bool = False,
) -> list[int]:
    """Exactly the picks of full sampling, ties to the earlier position.

    A question can end no higher than if each sample still to come were a new answer. So one that is fully sampled
    and tops every other's bound is the next pick, and only the best bounds need more samples. `draw` gives each
    position's first so many answers.

    Asking for one sample at a time wastes none, but pays for the prompt each time. With `long_prompts`, a question is
    asked at once for the fewest that could put it out of the race.
    """
    best = metric([], trials)
    # Minus the bound, the position, and the samples drawn.
    heap = sorted((-best, position, 0) for position in positions)
    seen: dict[int, Answers] = {}
    # The k best scores that questions are sure to reach, whatever their other samples say.
    assured: dict[int, float] = {}
    picks: list[int] = []
    asked = 0
    while heap and len(picks) < k:
        finished: list[tuple[float, int, int]] = []
        wave: dict[int, int] = {}
        bar = (min(assured.values()) if len(assured) == k else 0.0) if long_prompts else best
        first_count = _count_to_fall_to(bar, [], trials, metric)
        # A first few in full set the bar. Waves then widen, so that a long race takes few and wastes a small share.
        width = 2 * k if long_prompts and not seen else max(_NARROWEST_WAVE, asked // 16)
        while heap and len(picks) + len(finished) < k and len(wave) < width:
            if heap[0][2] == trials:
                finished.append(heapq.heappop(heap))
            else:
                _, position, drawn = heapq.heappop(heap)
                wave[position] = _count_to_fall_to(bar, seen[position], trials, metric) if drawn else first_count
        if not wave:
            picks += await eligible([position for _, position, _ in finished])
            continue
        asked += len(wave)
        for position, answers in (await draw(wave)).items():
            seen[position] = answers
            if long_prompts:
                assured[position] = metric(_agreeing(answers, trials), 0)
            finished.append((-metric(answers, trials - len(answers)), position, len(answers)))
        assured = dict(Counter(assured).most_common(k))
        for entry in finished:
            heapq.heappush(heap, entry)
    return picks


def _agreeing(answers: Answers, count: int) -> Answers:
    """The answers, made up to `count` with their commonest."""
    commonest = Counter(answers).most_common(1)[0][0] if answers else None
    return [*answers, *[commonest] * (count - len(answers))]


def _count_to_fall_to(bar: float, answers: Answers, trials: int, metric: Bound) -> int:
    """The fewest samples in all at which the bound could be `bar` or less. One alone cannot lower it."""
    counts = range(max(len(answers) + 1, 2), trials)
    return next((count for count in counts if metric(_agreeing(answers, count), trials - count) <= bar), trials)
