"""python -m benchmarks.inputs FOLDER ROWS ENTRIES: made-up questions in every file format, and a cache export.

It runs apart, since a child's peak memory counts from its parent's.
"""

import csv
import json
import random
import sys
from pathlib import Path

import pandas

folder, count, entries = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
chance = random.Random(7)
vocabulary = ["".join(chance.choices("abcdefghilmnoprstu", k=chance.randint(2, 9))) for _ in range(20_000)]
# Zipf's law, as in real text: a few words are in nearly every question.
words = iter(chance.choices(vocabulary, [1 / rank for rank in range(1, 20_001)], k=90 * count))


def phrase(length):
    return " ".join(next(words) for _ in range(length))


rows = [
    {
        "question": f"{phrase(40)} {place}?",
        "answer": place % 3,
        "rationale": "\n".join(phrase(8) for _ in range(1 + place % 5)),
    }
    for place in range(count)
]
frame = pandas.DataFrame(rows)
frame.to_csv(folder / "rows.csv", index=False)
frame.to_csv(folder / "rows.tsv", index=False, sep="\t", quoting=csv.QUOTE_MINIMAL)
frame.to_excel(folder / "rows.xlsx", index=False)
frame.to_parquet(folder / "rows.parquet")
frame.to_json(folder / "rows.json", orient="records")
frame.to_json(folder / "rows.jsonl", orient="records", lines=True)
frame.drop(columns="rationale").to_json(folder / "bare.jsonl", orient="records", lines=True)

with (folder / "export.jsonl").open("w") as export:
    export.write('{"format":1}\n{"key":"source/000000000000","value":{"server":"old","model":"old"}}\n')
    for place in range(entries):
        value = {"text": rows[place % count]["rationale"], "finish_reason": "stop", "usage": None}
        key = f"completion/000000000000/{place // 2000:04x}{chance.getrandbits(128):032x}/0"
        export.write(json.dumps({"key": key, "value": value}) + "\n")
