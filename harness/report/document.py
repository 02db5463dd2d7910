"""The order of `report.md`, and its short sections."""

from collections.abc import Iterator, Sequence

from harness.report import markdown
from harness.report.accuracy import accuracy_section
from harness.report.analyses import analyses_section
from harness.report.cost_figure import cost_figure
from harness.report.demonstrations import demonstrations_section
from harness.report.difference_figure import difference_figure
from harness.report.differences import comparisons_section
from harness.report.figures import Figures
from harness.report.outline import Outline
from harness.report.readers import Readings
from harness.report.sweeps import sweep_figures
from harness.report.wording import counted, money


def compose(outline: Outline, sentences: Sequence[str], readings: Readings, figures: Figures) -> str:
    """The report's Markdown. Its figures are added to `figures`."""
    blocks = [
        *_opening(outline, sentences, figures),
        *accuracy_section(outline),
        *comparisons_section(outline, figures),
        *readings.section(),
        *_sweeps(outline, figures),
        *_cost(outline, figures),
        *demonstrations_section(outline),
        *analyses_section(outline, figures),
        *_about(outline),
    ]
    return "\n\n".join(blocks) + "\n"


def _opening(outline: Outline, sentences: Sequence[str], figures: Figures) -> Iterator[str]:
    yield markdown.heading(1, outline.run.title.strip() or "Report")
    if outline.run.problems or len(outline.complete_arms) < len(outline.arms):
        yield markdown.warning("This run is incomplete.", outline.run.problems)
    yield markdown.heading(2, "Finding")
    yield markdown.bullets(sentences)
    if comparisons := outline.of_kind("method", "few-shot"):
        title = "Each method's difference from its baseline"
        yield figures.add("differences", title, difference_figure(title, comparisons, outline.context))


def _sweeps(outline: Outline, figures: Figures) -> Iterator[str]:
    for number, (option, figure) in enumerate(sweep_figures(outline.complete_arms, outline.context), 1):
        if number == 1:
            yield markdown.heading(2, "Sweeps")
        yield figures.add(f"sweep-{number}", f"Accuracy by {option}", figure)


def _cost(outline: Outline, figures: Figures) -> Iterator[str]:
    run = outline.run
    spent = "an unknown amount" if run.spent is None else money(run.spent)
    requests = ", ".join(f"{count:,} {kind}" for kind, count in run.requests.items())
    yield markdown.heading(2, "Cost")
    yield markdown.escape(
        f"This run spent {spent} (requests: {requests}). A method's cost in the tables is another thing: what it"
        " would take alone, at list price and with nothing in the cache, choosing its examples included."
    )
    if figure := cost_figure(outline.complete_arms, outline.context):
        yield figures.add("cost", "Accuracy against what each method takes", figure)


def _about(outline: Outline) -> Iterator[str]:
    run = outline.run
    clashes = [
        f"In {dataset}, cells hold different questions or gold answers under {counted(count, 'id')}. Those are never"
        " paired with each other."
        for dataset, count in outline.index.clashes().items()
    ]
    if notes := [*clashes, *run.notes]:
        yield markdown.heading(2, "Notes")
        yield markdown.bullets(notes)
    yield markdown.heading(2, "To repeat this run")
    facts = [*run.provenance, ("Answers read as", run.extractor)]
    yield markdown.table(["What", "Value"], [(what, markdown.Entry(value, code=True)) for what, value in facts])
