"""The flags that commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

PLACE = click.Path(path_type=Path)

suite = click.argument("suite")
backend = click.option(
    "--backend",
    "backends",
    metavar="SPEC",
    multiple=True,
    help="A backend's name, or provider/model[@base_url], in place of the grids' own. Repeat it to compare.",
)
only = click.option(
    "--only",
    metavar="KEY=VALUE",
    multiple=True,
    help="Only these cells: by dataset, method, labels, style, seed, backend, an option, or cell id. Repeatable.",
)
limit = click.option("--limit", type=click.IntRange(1), metavar="N", help="The first N test questions; the picks stay.")
pool = click.option("--pool", type=click.IntRange(1), metavar="N", help="Training questions to choose from.")
out = click.option("--out", type=PLACE, metavar="DIR", help="The report's folder.")
cache = click.option("--cache", type=PLACE, metavar="DIR", help="The cache's folder; or set HARNESS_CACHE.")
max_cost = click.option("--max-cost", type=click.FloatRange(0), metavar="USD", help="The most that this run may spend.")
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
batch = click.option(
    "--batch", is_flag=True, help="Use the Batch API of OpenAI or Azure: half price, up to a day a stage."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def ignoring(*names: str) -> Callable[[Command], Command]:
    """Accept shared flags that mean nothing to a command, so that a script can pass the same ones to all."""

    def decorate(command: Command) -> Command:
        for name in names:
            click.option(name, is_flag=name == "--yes", hidden=True, expose_value=False)(command)
        return command

    return decorate
