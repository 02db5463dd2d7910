"""The job as an inspect-ai task."""

import json
import random
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import pattern
from inspect_ai.solver import generate


@task
def job(folder, seeds):
    pool, test = (
        [json.loads(line) for line in Path(folder, name).read_text().splitlines()]
        for name in ("pool.jsonl", "test.jsonl")
    )
    samples = []
    for seed in range(seeds):
        prefix = [ChatMessageSystem(content='Solve the problem. End with "The answer is X."')]
        for row in random.Random(seed).sample(pool, 8):
            prefix += [ChatMessageUser(content=f"Q: {row['question']}"), ChatMessageAssistant(content=row["shown"])]
        samples += [
            Sample([*prefix, ChatMessageUser(content=f"Q: {row['question']}")], target=row["answer"]) for row in test
        ]
    return Task(samples, solver=generate(cache=True), scorer=pattern(r"The answer is (-?\d+)\.$"))
