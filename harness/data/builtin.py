"""The eight datasets of the two studies: where their files are, and the settings that the papers used."""

import codecs
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec import DecodeError

from harness.data import published
from harness.data.dataset import DatasetSpec, Example, Filter
from harness.data.download import Pinned, fetch
from harness.errors import UsageError

_GSM8K = "openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data"
_AQUA = "google-deepmind/AQuA/26b64ed1f22208c6742f47df547dfd65088ec30d"
_ACTIVE_PROMPT = "shizhediao/active-prompt/6d3dacdce1bcb39268431f434d31dbfeda5c1eff/dataset"

_MATH = "Solve the math word problem."
_BORROWS_GSM8K = DatasetSpec(answer_type="number", instruction=_MATH, k=8, borrow="gsm8k")


@dataclass(frozen=True)
class BuiltIn:
    title: str
    spec: DatasetSpec
    parse: published.Parser
    test: Pinned
    train: Pinned | None = None

    def read(self, name: str, file: Pinned) -> tuple[list[Example], str]:
        """The questions in one of this dataset's files, and the file's SHA-256."""
        path, data = fetch(name, file)
        try:
            examples = self.parse(data.removeprefix(codecs.BOM_UTF8))
        except (ValueError, DecodeError) as error:
            raise UsageError(f"{path} is not {self.title} as published: {error}") from error
        if not examples:
            raise UsageError(f"{path} has no questions.")
        return examples, hashlib.sha256(data).hexdigest()


BUILT_IN: Mapping[str, BuiltIn] = {
    "gsm8k": BuiltIn(
        "GSM8K",
        DatasetSpec(answer_type="number", instruction=_MATH, k=8, filter=Filter(max_words=86, max_steps=12)),
        published.gsm8k,
        test=Pinned(f"{_GSM8K}/test.jsonl", "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14"),
        train=Pinned(f"{_GSM8K}/train.jsonl", "17f347dc51477c50d4efb83959dbb7c56297aba886e5544ee2aaed3024813465"),
    ),
    "aqua": BuiltIn(
        "AQuA",
        DatasetSpec(
            answer_type="choice",
            instruction="Solve the multiple-choice math problem.",
            k=4,
            filter=Filter(max_words=70, max_steps=15),
        ),
        published.aqua,
        test=Pinned(f"{_AQUA}/test.json", "de41581881ef95c5588c44ddc701c77fd480839241dd422a0d181262af24520c"),
        train=Pinned(f"{_AQUA}/train.json", "blob:a805bddefde8d70fdb66ff7ab85a1999bdc3eece"),
    ),
    "svamp": BuiltIn(
        "SVAMP",
        _BORROWS_GSM8K,
        published.svamp,
        test=Pinned(
            f"{_ACTIVE_PROMPT}/SVAMP/SVAMP.json", "1d87d5abb295d5f27bc59321f3ad27f4990af8c7f57040cda43735b649e1fdd6"
        ),
    ),
    "asdiv": BuiltIn(
        "ASDiv",
        _BORROWS_GSM8K,
        published.asdiv,
        test=Pinned(
            f"{_ACTIVE_PROMPT}/ASDiv/ASDiv.json", "93b6dc9d8ec89a00a42fc7c6abd025a1f97545dc1f1137e5c6a70b0fd5c8e904"
        ),
    ),
    "singleeq": BuiltIn(
        "SingleEq",
        _BORROWS_GSM8K,
        published.singleeq,
        test=Pinned(
            f"{_ACTIVE_PROMPT}/MAWPS/SingleEq.json", "051507bd2b489c257057b485774a83d2710c23a4bc0f4a58e1822ae2773ef05e"
        ),
    ),
    "csqa": BuiltIn(
        "CommonsenseQA",
        DatasetSpec(answer_type="choice", instruction="Answer the multiple-choice question using common sense.", k=7),
        published.csqa,
        test=Pinned(
            f"{_ACTIVE_PROMPT}/CSQA/dev_rand_split.jsonl",
            "3210497fdaae614ac085d9eb873dd7f4d49b6f965a93adadc803e1229fd8a02a",
        ),
        train=Pinned(
            f"{_ACTIVE_PROMPT}/CSQA/train_rand_split.jsonl",
            "58ffa3c8472410e24b8c43f423d89c8a003d8284698a6ed7874355dedd09a2fb",
        ),
    ),
    "strategyqa": BuiltIn(
        "StrategyQA",
        DatasetSpec(answer_type="yes_no", instruction="Answer the question using general knowledge.", k=6),
        published.strategyqa,
        test=Pinned(
            f"{_ACTIVE_PROMPT}/strategyQA/dev.json", "aaaa1b41922f706435a5acce22699948f718d151d65395b2f9d60df7c5c1d9fe"
        ),
        train=Pinned(
            f"{_ACTIVE_PROMPT}/strategyQA/train.json",
            "27659504a5f6c878af00f179590472cbf295fa0726c8cab0260d0beef0f971de",
        ),
    ),
    "letters": BuiltIn(
        "Last Letters",
        DatasetSpec(answer_type="text", instruction="Join the last letters of the given words.", k=4),
        published.letters,
        test=Pinned(
            f"{_ACTIVE_PROMPT}/last_letters/last_letters_test.json",
            "33f385bc9541d1b40dddd65139056c30bb2e3a130ffb621999441ffb3697ec00",
        ),
        train=Pinned(
            f"{_ACTIVE_PROMPT}/last_letters/last_letters_train2.json",
            "42df5ba9b7833e5b77c94472bd8d23644ea0954cd71a7e96cab8de6f78c424c1",
        ),
    ),
}
