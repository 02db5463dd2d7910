"""How much of a server's rate limit a run uses, and how often it is turned away."""

from benchmarks.job import Job
from benchmarks.measure import HARNESS, print_header, print_row, results_in, timed

REQUESTS = 1500
LIMITS = {"requests": 50, "tokens": 110_000}


def main(scratch):
    print_header("Limit in any second", "Known from", "Used", "Rejected")
    for unit, limit in LIMITS.items():
        for source in ("the suite", "headers", "429s alone"):
            with Job(scratch, f"--{unit}-a-second", limit, *["--announce"] * (source == "headers")) as job:
                job.forget()
                suite = job.suite(2, f"{unit}_per_minute = {60 * limit}" if source == "the suite" else "")
                timed([*HARNESS, "run", suite, "--limit", REQUESTS // 2, "--out", scratch / "out"])
                stats = job.stats()
            assert results_in(scratch / "out")["complete"]
            assert stats["requests"] == REQUESTS
            used, rejected = stats[unit] / stats["seconds"] / limit, stats["rejected"] / (REQUESTS + stats["rejected"])
            print_row(f"{limit:,} {unit}", source, f"{used:.1%}", f"{rejected:.1%}")
