"""What all generators share: `fit`, `generate`, `save` and `load`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from mhqg_lib.annotate import annotate, complete
from mhqg_lib.data.cutting import cut_to_fit
from mhqg_lib.engine import generation
from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.engine.batching import Item, target_tokens
from mhqg_lib.engine.checkpoints import History, read_weights, write_tensors
from mhqg_lib.engine.hub import locate_backbone
from mhqg_lib.engine.pretrained import load_model, load_tokenizer, save_pretrained
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.engine.training import Trainer
from mhqg_lib.errors import KitError
from mhqg_lib.examples import ANNOTATED, Example, mentions
from mhqg_lib.methods.folders import open_model, write_card
from mhqg_lib.methods.settings import MethodSettings
from mhqg_lib.settings import Settings, checked

ADDED_WEIGHTS = "added.safetensors"


def _naming_entity_first(example: Example, questions: list[str]) -> list[str]:
    return sorted(questions, key=lambda question: not mentions(question, example.entity or ""))


class Method:
    """A question generator. A subclass writes `prompt`, and may replace `item`, `loss` or `build_model`."""

    uses: ClassVar[tuple[str, ...]] = ()
    """The fields of `Example`, derived from the gold question, that this method sees. Others are hidden."""
    labels: ClassVar[tuple[str, ...]] = ()
    """The fields, beside `question`, that it learns from but never sees when it generates."""
    lesson: ClassVar[str] = "03"
    """The notebook that trains this method."""

    class Options(Settings):
        """The method's own parameters."""

    def __init__(self, settings: MethodSettings, seed: int = 0, weights: Path | None = None) -> None:
        """Start from `settings.backbone`, or from the `weights` that `save` wrote."""
        self.settings, self.seed = settings, seed
        self.options: Any = checked(self.Options, settings.options, "options")
        self.counts: Counter[str] = Counter()
        self.open_weights(weights)

    def prompt(self, example: Example) -> str:
        """The model's input as text."""
        raise NotImplementedError

    def item(self, example: Example) -> Item:
        """The model's input as token ids."""
        return Item(self.tokenizer.encode(self.prompt(example)))

    def build_model(self, pretrained: Any) -> Backbone:
        return Backbone(pretrained)

    def loss(self, part: Sequence[Item], batch: Sequence[Item]) -> dict[str, Tensor]:
        """What the items in `part` add to the loss of `batch`: cross-entropy per question token."""
        return {"question": self.model.nll(part).sum() / target_tokens(batch)}

    def fit(
        self, train: Sequence[Example], validation: Sequence[Example], folder: Path | None = None
    ) -> History:
        """Train. With a `folder` for checkpoints, a run that was killed goes on from where it was."""
        if not train:
            raise KitError("There is no example to train on.")
        train, validation = (self.with_constraints(split, training=True) for split in (train, validation))
        with TemporaryDirectory() as scratch:
            return self.train(train, validation, folder or Path(scratch))

    def candidates(
        self, examples: Sequence[Example], decoding: Decoding | None = None, journal: Path | None = None
    ) -> list[list[str]]:
        """Every beam or sample for each example. With a `journal` folder, a killed run goes on."""
        examples = self.with_constraints(examples)
        found = self.decode(examples, decoding or self.settings.decoding, journal)
        return list(map(_naming_entity_first, examples, found)) if "entity" in self.uses else found

    def generate(
        self, examples: Sequence[Example], decoding: Decoding | None = None, journal: Path | None = None
    ) -> list[str]:
        """One question for each example."""
        return [found[0] for found in self.candidates(examples, decoding, journal)]

    def save(self, folder: str | Path) -> None:
        """Write a model folder, which `load` opens anywhere."""
        self.save_weights(Path(folder))
        write_card(Path(folder), type(self), self.settings, self.seed)

    @staticmethod
    def load(folder: str | Path, *, trust_code: bool = False) -> "Method":
        """Open a model folder. One with a user's own method holds Python code, and needs `trust_code`."""
        return open_model(Path(folder), trust_code)

    # The next four serve one model. A method made of several replaces them.

    def open_weights(self, folder: Path | None) -> None:
        name = str(folder or self.settings.backbone)
        locate_backbone(name, self.settings.source_tokens)
        self.tokenizer, pretrained = load_tokenizer(name), load_model(name)
        torch.manual_seed(self.seed)
        self.model = self.build_model(pretrained)
        if folder and (added := self._added_weights()):
            read_weights(folder / ADDED_WEIGHTS, added)

    def save_weights(self, folder: Path) -> None:
        save_pretrained(folder, self.model.pretrained, self.tokenizer)
        if added := self._added_weights():
            write_tensors(folder / ADDED_WEIGHTS, dict(added))

    def train(self, train: Sequence[Example], validation: Sequence[Example], folder: Path) -> History:
        items = [[self.training_item(example) for example in split] for split in (train, validation)]
        return Trainer(self.model, self.loss, self.settings.training, self.seed).fit(
            items[0], items[1], folder
        )

    def decode(
        self, examples: Sequence[Example], decoding: Decoding, journal: Path | None
    ) -> list[list[str]]:
        items = [self.source_item(example) for example in examples]
        outputs = generation.generate(self.model, items, decoding, self.seed, journal)
        return [
            [self.tokenizer.decode(ids, self._visible_text(example)) for ids in found]
            for example, found in zip(examples, outputs, strict=True)
        ]

    def with_constraints(self, examples: Sequence[Example], *, training: bool = False) -> list[Example]:
        """The examples with what this method uses. A run annotates them beforehand; others are done here."""
        for field in set(self.uses) - set(ANNOTATED):
            if missing := [example.id for example in examples if not getattr(example, field)]:
                raise KitError(f"Example '{missing[0]}' has no {field}, which {type(self).__name__} needs.")
        if set(self.uses).isdisjoint(ANNOTATED) or all(example.plan for example in examples):
            return list(examples)
        if training:
            return annotate(examples, self.settings.constraints, None, labels=True)[0]
        unwanted = {"entity": None} if self.settings.constraints.entity == "none" else {}
        return [
            example if example.plan else complete(example).model_copy(update=unwanted) for example in examples
        ]

    def source_item(self, example: Example) -> Item:
        """The input for `example`, built from what a generator may see, and cut to `source_tokens`."""
        visible, limit = example.for_generation(self.uses), self.settings.source_tokens
        if len((item := self.item(visible)).source) <= limit:
            return item
        self.counts["inputs cut to source_tokens"] += 1
        return self.item(cut_to_fit(visible, lambda shorter: len(self.item(shorter).source), limit))

    def training_item(self, example: Example) -> Item:
        if not example.question:
            raise KitError(f"Example '{example.id}' has no question to train on.")
        target, limit = self.tokenizer.encode(example.question), self.settings.target_tokens
        if len(target) > limit:
            self.counts["questions cut to target_tokens"] += 1
            target = target[: limit - 1] + target[-1:]
        return replace(self.source_item(example), target=target)

    def _visible_text(self, example: Example) -> list[str]:
        declared = [value for field in self.uses if isinstance(value := getattr(example, field), str)]
        return [*declared, example.answer, *(text for p in example.passages for text in (p.title, p.text))]

    def _added_weights(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.model.named_parameters() if not name.startswith("pretrained.")}
