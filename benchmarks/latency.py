"""Throughput against an endpoint that takes a second for each reply, from the first request to the last reply."""

from benchmarks.job import Job
from benchmarks.measure import HARNESS, print_header, print_row, timed


def main(scratch):
    print_header("Concurrency", "Requests", "A second", "Of the ideal")
    with Job(scratch, "--latency", 1) as job:
        for concurrency, seeds, questions in (
            (16, 1, 160),
            (128, 1, 1280),
            (512, 4, 1280),
            (1024, 16, 1250),
            (None, 16, 1250),
        ):
            job.forget()
            suite = job.suite(seeds, f"concurrency = {concurrency}" if concurrency else "")
            timed([*HARNESS, "run", suite, "--limit", questions])
            stats = job.stats()
            assert stats["requests"] == seeds * questions
            rate = stats["requests"] / stats["seconds"]
            print_row(
                concurrency or "unset",
                f"{stats['requests']:,}",
                f"{rate:.0f}",
                f"{rate / concurrency:.1%}" if concurrency else "",
            )
