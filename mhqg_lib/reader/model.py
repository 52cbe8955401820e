"""The reader: it learns to answer, answers in batches, and says how likely a given answer is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from mhqg_lib.engine import generation, runtime
from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.engine.batching import Item, clipped, mean_of_each, passes, target_tokens
from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.embedding import Embedder
from mhqg_lib.engine.hub import locate_backbone
from mhqg_lib.engine.pretrained import load_model, load_tokenizer, save_pretrained
from mhqg_lib.engine.training import Trainer
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example
from mhqg_lib.files import CARD, read_json, write_json
from mhqg_lib.reader import ranking
from mhqg_lib.reader.format import SEPARATOR, as_answer, fields, for_reading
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
        """A folder that `save` wrote, or any T5 or BART by Hub name or folder."""
        if not (card := Path(name, CARD)).is_file():
            return cls(ReaderSettings(backbone=str(name)))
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
        return [
            as_answer(self.tokenizer.decode(found[0], fields(for_reading(example))), example)
            for example, found in zip(examples, outputs, strict=True)
        ]

    @torch.no_grad()
    def likelihood(self, examples: Sequence[Example]) -> list[float]:
        """From 0 to 1: the geometric mean of the probabilities of the tokens of each example's `answer`."""
        items, device, decoding = self.items(examples), runtime.pick_device(), self.settings.decoding
        self.model.to(device).eval()
        values = torch.zeros(len(items))
        with runtime.computing(decoding.precision, device, "decoding.tokens_per_pass"):
            for batch in passes([len(item.source) for item in items], decoding.tokens_per_pass or 4096):
                part = [items[i] for i in batch]
                values[batch] = mean_of_each(self.model.nll(part), [item.target for item in part]).cpu()
        return values.neg().exp().tolist()

    def items(self, examples: Sequence[Example]) -> list[Item]:
        """Token ids. Where the passages do not all fit, the likeliest to matter go first."""
        seen, limit = list(map(for_reading, examples)), self.settings.source_tokens
        sources = list(map(self._source, seen))
        long = [n for n, source in enumerate(sources) if len(source) > limit]
        self.counts.update("inputs cut to source_tokens" for _ in long)
        rankable = [n for n in long if len(seen[n].passages) > 1]
        for n, example in zip(rankable, self.ranked([seen[n] for n in rankable]), strict=True):
            sources[n] = self._source(example)
        return [
            Item(
                clipped(source, limit), clipped(self.tokenizer.encode(example.answer.lower()), ANSWER_TOKENS)
            )
            for source, example in zip(sources, examples, strict=True)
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
        return Embedder(self.settings.ranker)

    def _source(self, example: Example) -> list[int]:
        first, *rest = fields(example) or [""]
        *source, end = self.tokenizer.encode(first)
        for text in rest:
            source += self._separator + self.tokenizer.encode_piece(text)
        return [*source, end]
