"""The order of `report.md`."""

from collections.abc import Sequence

from harness.report import markdown
from harness.report.accuracy import accuracy_section
from harness.report.outline import Outline


def compose(outline: Outline, sentences: Sequence[str]) -> tuple[str, dict[str, str]]:
    """The report's Markdown, and its figures by file name."""
    blocks = [markdown.heading(1, outline.run.title), markdown.bullets(sentences), *accuracy_section(outline)]
    return "\n\n".join(blocks) + "\n", {}
