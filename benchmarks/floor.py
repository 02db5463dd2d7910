"""The floor: the job's requests through bare aiohttp and orjson, with nothing kept, read or scored.

python floor.py URL FOLDER SEEDS
"""

import asyncio
import random
import sys
from pathlib import Path

import aiohttp
import orjson

url, folder, seeds = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
pool, test = (
    [orjson.loads(line) for line in (folder / name).read_bytes().splitlines()] for name in ("pool.jsonl", "test.jsonl")
)


def bodies():
    for seed in range(seeds):
        prefix = [{"role": "system", "content": 'Solve the problem. End with "The answer is X."'}]
        for row in random.Random(seed).sample(pool, 8):
            prefix += [
                {"role": "user", "content": f"Q: {row['question']}"},
                {"role": "assistant", "content": row["shown"]},
            ]
        for row in test:
            messages = [*prefix, {"role": "user", "content": f"Q: {row['question']}"}]
            yield orjson.dumps({"model": "m", "messages": messages, "temperature": 0, "max_tokens": 1024})


async def work(session, queue):
    for body in queue:
        async with session.post(f"{url}/chat/completions", data=body) as response:
            assert orjson.loads(await response.read())["choices"][0]["message"]["content"]


async def main():
    queue = bodies()
    async with aiohttp.ClientSession(headers={"Content-Type": "application/json"}) as session:
        await asyncio.gather(*(work(session, queue) for _ in range(64)))


asyncio.run(main())
