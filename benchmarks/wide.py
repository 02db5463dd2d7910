"""Every command, selector and file reader, on a tiny input and a large one. Takes about ten minutes."""

import subprocess
import sys
from typing import NamedTuple

from benchmarks.measure import HARNESS, ROOT, endpoint, print_header, print_row, timed


class Size(NamedTuple):
    pool: int
    tests: int
    dimensions: int
    cache_entries: int
    reply_characters: int


TINY, LARGE = Size(60, 10, 16, 100, 0), Size(100_000, 10_000, 1536, 1_000_000, 30_000)
METHODS = ["random", "complex", "retrieval", "bm25", "mmr", "diverse", "auto-cot", "vote-k", "active"]
METHODS += ["diverse-active-kmeans", "diverse-active-kmeanspp", "diverse-active-kmeanspp-retrieval"]
# Their work grows with the pool times itself, or times k times the questions, so they get a fifth of each.
QUADRATIC = ("vote-k", "mmr")


def measurements(folder, size):
    """Each step's name and cost."""
    folder.mkdir()
    rows = size.pool + size.tests
    subprocess.run(
        [sys.executable, "-m", "benchmarks.inputs", *map(str, (folder, rows, size.cache_entries))], cwd=ROOT, check=True
    )

    def suite(address, grid, file="rows.jsonl"):
        server = f'provider = "compatible"\nmodel = "m"\nbase_url = "{address}/v1"\n'
        (folder / "s.toml").write_text(
            f"[backends.main]\n{server}[embeddings]\n{server}extra_body = {{ dimensions = {size.dimensions} }}\n"
            f'[datasets.rows]\nfile = "{file}"\ntest_size = {size.tests}\npool = {size.pool}\nk = 8\n[[grid]]\n{grid}\n'
        )
        return "s.toml"

    def command(*arguments):
        return timed([*HARNESS, *arguments], folder)

    yield "`methods`", command("methods")
    for suffix in ("csv", "tsv", "xlsx", "json", "jsonl", "parquet"):
        yield f"`init`, {suffix}", command("init", f"rows.{suffix}", "--out", f"{suffix}.toml")
    yield "`cache import`", command("cache", "import", "export.jsonl")
    yield "`cache stats`", command("cache", "stats")
    yield "`cache export`", command("cache", "export", "again.jsonl")

    with endpoint() as address:
        yield (
            "`plan`, four methods",
            command("plan", suite(address, 'methods = ["random", "retrieval", "diverse", "active"]')),
        )
        for method in METHODS:
            fifth = ["--pool", max(size.pool // 5, 60), "--limit", size.tests // 5] if method in QUADRATIC else []
            name = f"`run`, {method}" + ", a fifth of the size" * bool(fifth)
            yield name, command("run", suite(address, f'methods = ["{method}"]'), *fifth)
        suite(address, 'methods = ["random", "retrieval"]')
        yield "`run`, two methods, cached", command("run", "s.toml")
        yield (
            "`harness.run()`, the same",
            timed([sys.executable, "-c", "import harness; harness.run('s.toml').records"], folder),
        )
        yield "`score` a suite", command("score", "s.toml")
        yield "`score` records", command("score", "reports/s/records.jsonl")
        yield "`show --differ`", command("show", "reports/s", "--differ", "random", "retrieval")
        yield "`select --question`", command("select", "s.toml", "--only", "method=retrieval", "--question", "Why?")
        yield "`annotate --list`", command("annotate", suite(address, 'methods = ["active"]', "bare.jsonl"), "--list")
        yield "`run`, 40 samples", command("run", suite(address, 'methods = ["random"]\nsamples = 40'))
    with endpoint("--characters", size.reply_characters) as address:
        yield "`run`, long replies", command("run", suite(address, 'methods = ["random"]'))
    yield "`cache prune`", command("cache", "prune", "--model", "old")


def main(scratch):
    print(f"Tiny: {TINY}\nLarge: {LARGE}\n")
    print_header("Step", "Tiny: CPU s", "Large: CPU s", "Large: MiB")
    both = zip(measurements(scratch / "tiny", TINY), measurements(scratch / "large", LARGE), strict=True)
    for (name, tiny), (_, large) in both:
        print_row(name, f"{tiny.cpu:.2f}", f"{large.cpu:.1f}", f"{large.mib:,.0f}")
