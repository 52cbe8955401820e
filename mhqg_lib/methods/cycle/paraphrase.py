"""One T5, trained on pairs of equivalent questions, that rewords a question and tells how alike two are."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from mhqg_lib.engine.batching import Item, clipped, target_tokens
from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.decoding import decode
from mhqg_lib.examples import Example
from mhqg_lib.methods.base import Method

LONGEST = 96
"""Tokens of a question that count towards its meaning."""


@dataclass
class PairItem(Item):
    sentences: list[str] = field(default_factory=list)
    """A question, one that means the same, and one drawn at random."""


class Paraphraser(Method):
    """A pair is an example whose one passage is a question."""

    def prompt(self, example: Example) -> str:
        return f"Reword: {example.passages[0].text}"

    def training_items(self, examples: Sequence[Example]) -> list[PairItem]:
        examples = random.Random(self.seed).sample(list(examples), len(examples))
        others = [*examples[1:], *examples[:1]]
        return [
            PairItem(
                **vars(self.training_item(e)),
                sentences=[e.passages[0].text, e.question or "", other.question or ""],
            )
            for e, other in zip(examples, others, strict=True)
        ]

    def loss(self, part: Sequence[Any], batch: Sequence[Any]) -> dict[str, Tensor]:
        """Cross-entropy, and Sentence-BERT's regression: a cosine of 1 for the pair and 0 for the other."""
        first, same, other = (
            self.embed([s for item in part for s in item.sentences]).unflatten(0, (-1, 3)).unbind(1)
        )
        error = (1 - cosine_similarity(first, same)) ** 2 + cosine_similarity(first, other) ** 2
        return {
            "paraphrase": self.model.nll(part).sum() / target_tokens(batch),
            "similarity": error.sum() / len(batch),
        }

    def embed(self, sentences: Sequence[str]) -> Tensor:
        """[sentences, width]: the decoder's first state, which the paper takes as T5's [CLS]."""
        items = [Item(clipped(self.tokenizer.encode(f"Meaning: {text}"), LONGEST)) for text in sentences]
        return self.model.teach([[0]] * len(items), self.model.encode(items))[0].float()

    @torch.no_grad()
    def reword(self, questions: Sequence[str], count: int) -> list[list[str]]:
        items = [Item(clipped(self.tokenizer.encode(f"Reword: {text}"), LONGEST)) for text in questions]
        own = self.settings.decoding
        sampling = own.at_same_pace(max_tokens=own.max_tokens, samples=count, epsilon=0.03)
        outputs = decode(self.model, items, sampling, self.seed)
        return [
            [self.tokenizer.decode(ids, [q]) for ids in found]
            for q, found in zip(questions, outputs, strict=True)
        ]

    @torch.no_grad()
    def similarities(self, references: Sequence[str], candidates: Sequence[Sequence[str]]) -> Tensor:
        """[references, candidates]: the cosine of each candidate with its reference."""
        texts = [text for first, rest in zip(references, candidates, strict=True) for text in (first, *rest)]
        vectors = self.embed(texts).unflatten(0, (len(references), -1))
        return cosine_similarity(vectors[:, :1], vectors[:, 1:], dim=-1)

    def learn(self, pairs: Sequence[Example], folder: Path) -> History:
        history = self.train(pairs, [], folder)
        self.model.requires_grad_(False)
        return history
