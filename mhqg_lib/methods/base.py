"""What all generators share: `fit`, `generate`, `save` and `load`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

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
from mhqg_lib.examples import Example
from mhqg_lib.methods.folders import open_model, write_card
from mhqg_lib.methods.settings import MethodSettings
from mhqg_lib.settings import Settings, checked

ADDED_WEIGHTS = "added.safetensors"


class Method:
    """A question generator. A subclass writes `prompt`, and may replace `item`, `loss` or `build_model`."""

    uses: ClassVar[tuple[str, ...]] = ()
    """The fields of `Example`, derived from the gold question, that this method sees. Others are hidden."""
    lesson: ClassVar[str] = "03"
    """The notebook that trains this method."""

    class Options(Settings):
        """The method's own parameters."""

    def __init__(self, settings: MethodSettings, seed: int = 0, weights: Path | None = None) -> None:
        """Start from `settings.backbone`, or from the `weights` that `save` wrote."""
        self.settings, self.seed = settings, seed
        self.options: Any = checked(self.Options, settings.options, "options")
        self.counts: Counter[str] = Counter()
        name = str(weights or settings.backbone)
        locate_backbone(name, settings.source_tokens)
        self.tokenizer, pretrained = load_tokenizer(name), load_model(name)
        torch.manual_seed(seed)
        self.model = self.build_model(pretrained)
        if weights and (added := self._added_weights()):
            read_weights(weights / ADDED_WEIGHTS, added)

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
        items = [[self.training_item(example) for example in split] for split in (train, validation)]
        trainer = Trainer(self.model, self.loss, self.settings.training, self.seed)
        with TemporaryDirectory() as scratch:
            return trainer.fit(items[0], items[1], folder or Path(scratch))

    def candidates(
        self, examples: Sequence[Example], decoding: Decoding | None = None, journal: Path | None = None
    ) -> list[list[str]]:
        """Every beam or sample for each example. With a `journal` folder, a killed run goes on."""
        items = [self.source_item(example) for example in examples]
        outputs = generation.generate(
            self.model, items, decoding or self.settings.decoding, self.seed, journal
        )
        return [
            [self.tokenizer.decode(ids, self._visible_text(example)) for ids in found]
            for example, found in zip(examples, outputs, strict=True)
        ]

    def generate(
        self, examples: Sequence[Example], decoding: Decoding | None = None, journal: Path | None = None
    ) -> list[str]:
        """One question for each example."""
        return [found[0] for found in self.candidates(examples, decoding, journal)]

    def save(self, folder: str | Path) -> None:
        """Write a model folder, which `load` opens anywhere."""
        folder = Path(folder)
        save_pretrained(folder, self.model.pretrained, self.tokenizer)
        if added := self._added_weights():
            write_tensors(folder / ADDED_WEIGHTS, dict(added))
        write_card(folder, type(self), self.settings, self.seed)

    @staticmethod
    def load(folder: str | Path, *, trust_code: bool = False) -> "Method":
        """Open a model folder. One with a user's own method holds Python code, and needs `trust_code`."""
        return open_model(Path(folder), trust_code)

    def source_item(self, example: Example) -> Item:
        """The input for `example`, built from what a generator may see, and cut to `source_tokens`."""
        if missing := [field for field in self.uses if not getattr(example, field)]:
            raise KitError(f"Example '{example.id}' has no {missing[0]}, which {type(self).__name__} needs.")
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
