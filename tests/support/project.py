"""A folder with sums to solve and a suite that points at a mock."""

import json

import harness


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items() if v is not None) + "}"
    return "[" + ", ".join(map(toml, value)) + "]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


def sums(count, second):
    return [
        {
            "question": f"What is {first} plus {second}?",
            "answer": first + second,
            "rationale": f"Count on from {first}.",
        }
        for first in range(count)
    ]


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


class Project:
    """Test question i is `i plus 1000`, and pool question i is `i plus 2000`."""

    def __init__(self, folder, mock):
        self.folder, self.mock = folder, mock
        self.suite = folder / "suite.toml"
        self.report = folder / "reports/suite"

    def rows(self, name, rows):
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))

    def write(self, tests=10, train=30, backend=(), dataset=(), top=(), **grid):
        """Write the suite. `tests` and `train` are counts or rows; other keywords are the grid's."""
        self.rows("test.jsonl", sums(tests, 1000) if isinstance(tests, int) else tests)
        self.rows("train.jsonl", sums(train, 2000) if isinstance(train, int) else train)
        server = {"provider": "compatible", "model": "m", "base_url": self.mock.url}
        tables = {
            "backends": {"main": server | dict(backend)},
            "embeddings": server | {"model": "e", "price": {"input": 0}},
            "datasets": {"sums": {"train": "train.jsonl", "test": "test.jsonl", "k": 3} | dict(dataset)},
            "grid": [{"methods": ["zero-shot"]} | grid],
        } | dict(top)
        self.suite.write_text("".join(f"{key} = {toml(value)}\n" for key, value in tables.items()), encoding="utf-8")
        return self.suite

    def run(self, **settings):
        return harness.run(self.write(**settings))

    def results(self):
        return json.loads((self.report / "results.json").read_bytes())

    def records(self):
        return read_lines(self.report / "records.jsonl")

    def everything_written(self):
        return b"".join(path.read_bytes() for path in self.folder.rglob("*") if path.is_file())
