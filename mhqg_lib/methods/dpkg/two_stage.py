"""The paper's TS-BART: DPKG's keywords with none of its architecture."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mhqg_lib.engine import generation
from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.engine.batching import Item
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.examples import Example
from mhqg_lib.methods.base import numbered_passages
from mhqg_lib.methods.dpkg.keywords import KeywordMethod, Keywords


class TwoStage(KeywordMethod):
    """One backbone with two tasks: write the keywords, and write the question from them."""

    def build_model(self, pretrained: Any) -> Backbone:
        self.add_tags(pretrained)
        return Backbone(pretrained)

    def item(self, example: Example) -> Item:
        return self._asking(self.given(example), example)

    def training_items(self, examples: Sequence[Example]) -> list[Item]:
        listings = [replace(self._listing(e), target=self.keyword_ids(self.given(e))) for e in examples]
        return super().training_items(examples) + listings

    def decode(
        self, examples: Sequence[Example], decoding: Decoding, journal: Path | None
    ) -> list[list[str]]:
        wanting = [self._listing(example) for example in examples if not self.given(example)]
        search, notes = self.keyword_decoding(decoding), journal and journal / "keywords"
        written = iter(generation.generate(self.model, wanting, search, self.seed, notes))
        keywords = [self.given(e) or self.read_keywords(next(written)[0], e) for e in examples]
        self.note(examples, keywords)
        items = [
            self.fitted(example.for_generation(), partial(self._asking, found))[0]
            for example, found in zip(examples, keywords, strict=True)
        ]
        return self.texts_of(generation.generate(self.model, items, decoding, self.seed, journal), examples)

    def _asking(self, keywords: Keywords, example: Example) -> Item:
        text = f"Write a question. Answer: {example.answer}. Document: {numbered_passages(example)} Keywords:"
        opening = len(self.tokenizer.encode("")) - 1
        return Item(self.tokenizer.encode(text)[:-1] + self.keyword_ids(keywords)[opening:])

    def _listing(self, example: Example) -> Item:
        def build(shown: Example) -> Item:
            text = f"List keywords. Answer: {shown.answer}. Document: {numbered_passages(shown)}"
            return Item(self.tokenizer.encode(text))

        return self.fitted(example.for_generation(), build)[0]
