"""The reader: it learns to answer, answers in batches, and says how likely a given answer is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from mhqg_lib.engine import generation
from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.engine.batching import Item, clipped, mean_of_each, target_tokens
from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.decoding import decode
from mhqg_lib.engine.embedding import Embedder
from mhqg_lib.engine.hub import locate_backbone
from mhqg_lib.engine.pretrained import load_model, load_tokenizer, save_pretrained
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.engine.training import Trainer
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example
from mhqg_lib.files import CARD, read_json, write_json
from mhqg_lib.reader import ranking
from mhqg_lib.reader.format import SEPARATOR, as_answer, fields, for_reading, prose
from mhqg_lib.reader.settings import ReaderSettings
from mhqg_lib.settings import checked

ANSWER_TOKENS = 64


class Reader:
    def __init__(self, settings: ReaderSettings, seed: int = 0, weights: Path | None = None) -> None:
        """Start from `settings.backbone`, or from the `weights` that `save` wrote."""
        self.settings, self.seed, self.counts = settings, seed, Counter[str]()
        name = str(weights or settings.backbone)
        locate_backbone(name, settings.source_tokens)
        self.tokenizer, self.model = load_tokenizer(name), Backbone(load_model(name))
        # Past the kit's stand-ins for unknown characters: UnifiedQA knows the backslash as T5's <unk>.
        self._separator = self.tokenizer.pretrained.encode(SEPARATOR.rstrip(), add_special_tokens=False)

    @classmethod
    def load(cls, name: str | Path) -> "Reader":
        """A folder that `save` wrote, or any T5 or BART by Hub name or folder, which is asked in prose."""
        if not (card := Path(name, CARD)).is_file():
            return cls(
                ReaderSettings(backbone=str(name), prompt="prose", ranking="words", source_tokens=1024)
            )
        if (found := read_json(card))["method"] != "reader":
            raise KitError(
                f"{name} holds a {found['method']} model, which writes questions and is no reader."
            )
        return cls(checked(ReaderSettings, found["settings"], str(card)), found["seed"], Path(name))

    def save(self, folder: str | Path) -> None:
        save_pretrained(Path(folder), self.model.pretrained, self.tokenizer)
        card = {"method": "reader", "seed": self.seed, "settings": self.settings.model_dump(mode="json")}
        write_json(Path(folder, CARD), card)

    def fit(
        self,
        train: Sequence[Example],
        validation: Sequence[Example],
        folder: Path | None = None,
        extra: Mapping[str, Sequence[Example]] | None = None,
    ) -> History:
        """Fine-tune with early stopping. The examples in `extra` are replayed among `train`."""
        mixed = [*train, *(example for replayed in (extra or {}).values() for example in replayed)]

        def loss(part: Sequence[Item], batch: Sequence[Item]) -> dict[str, Any]:
            return {"answer": self.model.nll(part).sum() / target_tokens(batch)}

        with TemporaryDirectory() as scratch:
            trainer = Trainer(self.model, loss, self.settings.training, self.seed)
            return trainer.fit(self.items(mixed), self.items(validation), folder or Path(scratch))

    def answer(self, examples: Sequence[Example], journal: Path | None = None) -> list[str]:
        """An answer to each example's `question`. With a `journal` folder, a killed run goes on."""
        outputs = generation.generate(
            self.model, self.items(examples), self.settings.decoding, self.seed, journal
        )
        return [self._text(found[0], example) for example, found in zip(examples, outputs, strict=True)]

    def likelihood(self, examples: Sequence[Example]) -> list[float]:
        """From 0 to 1: the geometric mean of the probabilities of the tokens of each example's `answer`."""
        return [likelihood for _, likelihood in self.read(examples)]

    def read(self, examples: Sequence[Example], journal: Path | None = None) -> list[tuple[str, float]]:
        """Each example's `answer` and `likelihood`, from one encoding. The first never sees the gold one."""

        @torch.no_grad()
        def both(model: Backbone, items: Sequence[Item], settings: Decoding, seed: int) -> list[Any]:
            memory, targets = model.encode(items), [item.target for item in items]
            states, gold = model.teach(targets, memory)
            surprise = mean_of_each(cross_entropy(model.logits(states), gold, reduction="none"), targets)
            written = decode(model, items, settings, seed, memory)
            return list(zip(written, surprise.neg().exp().tolist(), strict=True))

        outputs: list[Any] = generation.generate(
            self.model, self.items(examples), self.settings.decoding, self.seed, journal, both
        )
        return [(self._text(found[0], e), value) for e, (found, value) in zip(examples, outputs, strict=True)]

    def items(self, examples: Sequence[Example]) -> list[Item]:
        """Token ids. Where the passages do not all fit, the likeliest to matter go first."""
        seen, limit = list(map(for_reading, examples)), self.settings.source_tokens
        sources = list(map(self._source, seen))
        long = [n for n, (start, end) in enumerate(sources) if len(start) + len(end) > limit]
        self.counts.update("inputs cut to source_tokens" for _ in long)
        rankable = [n for n in long if len(seen[n].passages) > 1]
        for n, example in zip(rankable, self.ranked([seen[n] for n in rankable]), strict=True):
            sources[n] = self._source(example)
        answers = [e.answer.lower() if self.settings.prompt == "unified" else e.answer for e in examples]
        return [
            Item(
                clipped(start[: max(limit - len(end), limit // 2)] + end, limit),
                clipped(self.tokenizer.encode(answer), ANSWER_TOKENS),
            )
            for (start, end), answer in zip(sources, answers, strict=True)
        ]

    def ranked(self, examples: Sequence[Example]) -> list[Example]:
        if self.settings.ranking == "none" or not examples:
            return list(examples)
        by_words = self.settings.ranking == "words"
        scores = (
            map(ranking.by_words, examples) if by_words else ranking.by_embedding(examples, self._embedder)
        )
        return list(map(ranking.best_first, examples, scores))

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self.settings.ranker, precision=self.settings.decoding.precision)

    def _text(self, ids: list[int], example: Example) -> str:
        seen = (fields if self.settings.prompt == "unified" else prose)(example)
        return as_answer(self.tokenizer.decode(ids, seen), example)

    def _source(self, example: Example) -> tuple[list[int], list[int]]:
        """The input in two parts, of which the first is the one to cut."""
        if self.settings.prompt == "prose":
            passages, request = prose(example)
            *source, end = self.tokenizer.encode(passages)
            return source, [*self.tokenizer.encode_piece(request), end]
        first, *rest = fields(example) or [""]
        *source, end = self.tokenizer.encode(first)
        for text in rest:
            source += self._separator + self.tokenizer.encode_piece(text)
        return source, [end]
