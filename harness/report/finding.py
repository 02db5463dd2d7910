"""What a run found, in a few plain sentences."""

from collections.abc import Iterator, Sequence

from harness.report.comparisons import ADVISED_SEEDS, Comparison
from harness.report.outline import Outline
from harness.report.scores import RANDOM, UNANSWERED, ZERO_SHOT, Arm, Context, grouped
from harness.report.wording import counted, listed, one_line, percent, points
from harness.scoring.statistics import ALPHA

_MANY_UNANSWERED = 0.1


def finding(outline: Outline) -> list[str]:
    context = outline.context
    by_baseline = grouped(outline.of_kind("method"), lambda comparison: comparison.baseline.cell.method)
    sentences = [
        *_incomplete(outline),
        *_methods(by_baseline.get(RANDOM, []), "random examples", context),
        *_methods(by_baseline.get(ZERO_SHOT, []), "zero-shot", context),
        *_few_shot(outline.of_kind("few-shot"), context),
        *_backends(outline.of_kind("backend")),
        *_highest(outline),
        *_sensitivity(outline),
        *_seeds(outline.comparisons),
        *_unanswered(outline),
    ]
    return [one_line(sentence) for sentence in sentences] or ["This run has no cells."]


def _where(arm: Arm, context: Context) -> str:
    setting = ", ".join(context.setting(arm))
    return f"on {arm.test_set} ({setting})" if setting else f"on {arm.test_set}"


def _gaps(comparisons: Sequence[Comparison], context: Context, *, named: bool = True) -> str:
    """The largest differences first, such as `active on gsm8k (llm labels), +3.4 points`."""
    return listed(
        [
            f"{f'{c.arm.name} ' if named else ''}{_where(c.arm, context)}, {points(c.test.difference)} points"
            for c in sorted(comparisons, key=lambda c: -abs(c.test.difference))
        ],
        most=3,
        separator="; ",
    )


def _incomplete(outline: Outline) -> Iterator[str]:
    if unscored := sum(score.accuracy is None for score in outline.scores):
        failed = sum(score.outcomes["failed"] for score in outline.scores)
        yield (
            f"The run is incomplete: no accuracy or verdict for {unscored:,} of {counted(len(outline.scores), 'cell')},"
            f" with {counted(failed, 'question')} still lacking a reply."
        )


def _methods(comparisons: Sequence[Comparison], baseline: str, context: Context) -> Iterator[str]:
    if not comparisons:
        return
    by_verdict = grouped(comparisons, lambda comparison: comparison.verdict)
    unshown = by_verdict.pop("not shown", [])
    for verdict in sorted(by_verdict):
        yield f"{verdict.capitalize()} than {baseline}: {_gaps(by_verdict[verdict], context)}."
    if all(comparison.luck == "unknown" for comparison in comparisons):
        yield f"No method can be called better or worse than {baseline} yet: the luck of the draw was not measured."
    elif not by_verdict:
        yield f"No method is detectably better or worse than {baseline} ({counted(len(unshown), 'comparison')})."
    elif unshown:
        yield f"No difference from {baseline} is shown in {counted(len(unshown), 'other comparison')}."
    yield from _exact_prompts(unshown, baseline, context, named=True)


def _exact_prompts(unshown: Sequence[Comparison], baseline: str, context: Context, *, named: bool) -> Iterator[str]:
    if differing := [comparison for comparison in unshown if comparison.p_holm < ALPHA]:
        yield (
            f"The exact prompts did differ from {baseline} in {counted(len(differing), 'case')}, though a lucky or"
            f" unlucky draw of examples is not ruled out: {_gaps(differing, context, named=named)}."
        )


def _few_shot(comparisons: Sequence[Comparison], context: Context) -> Iterator[str]:
    by_verdict = grouped(comparisons, lambda comparison: comparison.verdict)
    unshown = by_verdict.pop("not shown", [])
    named = len({comparison.arm.name for comparison in comparisons}) > 1
    for verdict in sorted(by_verdict):
        yield f"Random examples are {verdict} than zero-shot: {_gaps(by_verdict[verdict], context, named=named)}."
    if unshown and not by_verdict:
        yield f"Random examples are not shown to be better or worse than zero-shot ({_range(unshown)})."
    yield from _exact_prompts(unshown, "zero-shot", context, named=named)


def _range(comparisons: Sequence[Comparison]) -> str:
    low, high = (points(pick(comparison.test.difference for comparison in comparisons)) for pick in (min, max))
    return f"{low} points" if low == high else f"{low} to {high} points"


def _backends(comparisons: Sequence[Comparison]) -> Iterator[str]:
    rivals = grouped(comparisons, lambda comparison: (comparison.arm.cell.backend, comparison.baseline.cell.backend))
    for first, against_it in grouped(rivals.items(), lambda item: item[0][1]).items():
        clauses = []
        for (backend, _), own in against_it:
            by_verdict = grouped(own, lambda comparison: comparison.verdict)
            counts = [
                f"{verdict} in {len(shown)} of {len(own)} ({_range(shown)})"
                for verdict, shown in sorted(by_verdict.items())
                if verdict != "not shown"
            ]
            clauses.append(f"{backend} is {' and '.join(counts) or f'not shown to differ ({_range(own)})'}")
        yield f"In comparisons with the backend {first}, {listed(clauses, separator='; ')}."


def _highest(outline: Outline) -> Iterator[str]:
    context = outline.context
    best = [
        max(arms, key=lambda arm: arm.accuracy)
        for arms in grouped(outline.complete_arms, lambda arm: arm.test_set).values()
    ]
    scores = [f"{percent(arm.accuracy)}% {_where(arm, context)} by {arm.name}" for arm in best]
    if len(outline.complete_arms) > len(best):
        yield f"Highest accuracy, which is not in itself a verdict: {listed(scores, 3, '; ')}."
    elif best:
        yield f"Accuracy: {listed(scores, 3, '; ')}."


def _sensitivity(outline: Outline) -> Iterator[str]:
    comparisons = outline.of_kind("method") or outline.comparisons
    if all(comparison.verdict != "not shown" for comparison in comparisons):
        return
    limits = []
    for test_set, own in grouped(comparisons, lambda comparison: comparison.arm.test_set).items():
        typical = sorted(own, key=lambda comparison: comparison.test.detectable)[len(own) // 2].test
        size = "nothing" if typical.detectable >= 1 else f"about {percent(typical.detectable)} points"
        limits.append(f"{size} on {test_set} ({counted(typical.questions, 'question')})")
    yield f"Small differences may have gone unseen: between two prompts, the tests can detect {listed(limits)}."


def _seeds(comparisons: Sequence[Comparison]) -> Iterator[str]:
    wanting = [comparison for comparison in comparisons if comparison.seeds_to_add]
    if not wanting:
        return
    fewest, most = (pick(comparison.seeds_to_add for comparison in wanting) for pick in (min, max))
    if all(RANDOM not in (c.arm.cell.method, c.baseline.cell.method) for c in wanting):
        yield f"For a verdict on the methods, add random with {ADVISED_SEEDS} seeds, in the same labels and style."
    else:
        seeds = counted(most, "seed") if fewest == most else f"{fewest} to {most} seeds"
        yield (
            f"Add {seeds} of random: the luck of the draw is too poorly known for {len(wanting):,} of"
            f" {counted(len(comparisons), 'comparison')}."
        )


def _unanswered(outline: Outline) -> Iterator[str]:
    def share(arm: Arm) -> float:
        return sum(map(arm.count, UNANSWERED)) / sum(score.total for score in arm.scores)

    worst = max(outline.complete_arms, key=share, default=None)
    if worst and share(worst) >= _MANY_UNANSWERED:
        yield (
            f"Replies that were unreadable, cut off or refused count as wrong, and reach {percent(share(worst))}% for"
            f" {worst.name} {_where(worst, outline.context)}."
        )
