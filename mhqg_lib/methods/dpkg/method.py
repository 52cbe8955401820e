"""DPKG as one method: its inputs, its loss, and both stages of decoding from one encoding."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeFloat
from torch import Tensor, no_grad

from mhqg_lib.engine import generation
from mhqg_lib.engine.batching import target_tokens
from mhqg_lib.engine.decoding import Tokens, decode
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.examples import Example
from mhqg_lib.methods.base import numbered_passages
from mhqg_lib.methods.dpkg.keywords import KeywordMethod, KeywordOptions, Keywords, miswritten
from mhqg_lib.methods.dpkg.model import DpkgModel, StreamItem

MISWRITTEN = 0.7
"""The share of a noisy example's question keywords that are wrong."""


class DpkgOptions(KeywordOptions):
    answer_aware: bool = True
    """Use answer-aware attention, and the two streams that it reads."""
    l3: NonNegativeFloat = 0.1
    """The weight of L3, which draws the keyword decoder's states towards the keyword encoder's."""
    noise: float = Field(0.7, ge=0, le=1)
    """The share of training questions that are learned from miswritten keywords. The paper has none."""


@dataclass
class DpkgItem(StreamItem):
    example: Any = None


class Dpkg(KeywordMethod):
    Options: Any = DpkgOptions

    def build_model(self, pretrained: Any) -> DpkgModel:
        self.add_tags(pretrained)
        return DpkgModel(pretrained, self.options.answer_aware)

    def item(self, example: Example) -> DpkgItem:
        document, answer = f"Document: {numbered_passages(example)}", f"Answer: {example.answer}."
        encode = self.tokenizer.encode
        return DpkgItem(
            encode(f"Write a question. {answer} {document}"),
            document=encode(document),
            answer=encode(answer),
            keywords=self.keyword_ids(self.given(example)),
            example=example,
        )

    def training_item(self, example: Example) -> DpkgItem:
        item, rng = super().training_item(example), random.Random(f"{self.seed}:{example.id}")
        if rng.random() < self.options.noise:
            item.noisy_keywords = self.keyword_ids(miswritten(self.given(example), MISWRITTEN, rng))
        return item

    def loss(self, part: Sequence[Any], batch: Sequence[Any]) -> dict[str, Tensor]:
        """Eq. 11. The question decoder reads the gold keywords, or with `noise` miswritten ones."""
        keywords, question, gap = self.model.loss_sums(part)
        return {
            "keywords": keywords / sum(len(item.keywords) for item in batch),
            "question": question / target_tokens(batch),
            "gap": self.options.l3 * gap / len(batch),
        }

    def decode(
        self, examples: Sequence[Example], decoding: Decoding, journal: Path | None
    ) -> list[list[str]]:
        items = [self.source_item(example) for example in examples]
        outputs = generation.generate(self.model, items, decoding, self.seed, journal, self._both_stages)
        self.note(examples, list(map(self._keywords, items, (written for written, *_ in outputs))))
        return self.texts_of([questions for _, *questions in outputs], examples)

    @no_grad()
    def _both_stages(
        self, model: DpkgModel, items: Sequence[DpkgItem], decoding: Decoding, seed: int
    ) -> list[list[Tokens]]:
        """For each item of a batch, what the keyword decoder wrote, and then its questions."""
        streams = model.encode_streams(items)
        written: list[Tokens] = [[] for _ in items]
        if not all(self.given(item.example) for item in items):
            search = self.keyword_decoding(decoding)
            found = decode(model.keyword_writer, items, search, seed, model.keyword_memory(streams))
            written = [best for best, *_ in found]
        keywords = model.encode_keywords(list(map(self.keyword_ids, map(self._keywords, items, written))))
        questions = decode(model, items, decoding, seed, model.question_memory(streams, keywords))
        return [[first, *rest] for first, rest in zip(written, questions, strict=True)]

    def _keywords(self, item: DpkgItem, written: Tokens) -> Keywords:
        return self.given(item.example) or self.read_keywords(written, item.example)
