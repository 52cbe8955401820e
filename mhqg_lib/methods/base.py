"""What all generators share: `fit`, `generate`, `save` and `load`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import Tensor, nn

from mhqg_lib.annotate import annotate, annotate_keywords, complete
from mhqg_lib.data.cutting import cut_to_fit
from mhqg_lib.engine import generation
from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.engine.batching import Item, clipped, target_tokens
from mhqg_lib.engine.checkpoints import History, read_weights, write_tensors
from mhqg_lib.engine.hub import locate_backbone
from mhqg_lib.engine.pretrained import load_model, load_tokenizer, save_pretrained
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.engine.training import Trainer
from mhqg_lib.errors import KitError
from mhqg_lib.examples import ANNOTATED, KEYWORDS, Example, Passage, mentions
from mhqg_lib.methods.folders import open_model, write_card
from mhqg_lib.methods.settings import MethodSettings
from mhqg_lib.settings import Settings, checked
from mhqg_lib.verify.selection import rank

if TYPE_CHECKING:
    from mhqg_lib.llm import Client

ADDED_WEIGHTS = "added.safetensors"
TRACED = 8
"""How many of an example's candidates its trace keeps."""


def answer_last(example: Example) -> list[Passage]:
    """A question starts from the other passages and ends at the answer, so show them in that order."""
    return sorted(example.passages, key=lambda passage: mentions(passage.text, example.answer))


def numbered_passages(example: Example, titles: bool = True) -> str:
    return " ".join(f"[{n}] {p.titled if titles else p.text}" for n, p in enumerate(answer_last(example), 1))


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
    extra_roles: ClassVar[tuple[str, ...]] = ()
    """The kinds of further training data that it can take. `train` finds them in `self.extra`."""
    writes_keywords: ClassVar[bool] = False
    """Whether each of its `traces` has `keywords`, which a run then scores."""
    needs_llm: ClassVar[bool] = False
    client: "Client | None" = None
    """Given by whoever runs a method that `needs_llm`. A model folder never names an endpoint."""

    class Options(Settings):
        """The method's own parameters."""

    def __init__(self, settings: MethodSettings, seed: int = 0, weights: Path | None = None) -> None:
        """Start from `settings.backbone`, or from the `weights` that `save` wrote."""
        self.settings, self.seed = settings, seed
        self.options: Any = checked(self.Options, settings.options, "options")
        self.counts: Counter[str] = Counter()
        self.extra: Mapping[str, Sequence[Example]] = {}
        self.traces: list[dict[str, Any]] = []
        """For each example of the last generation, what the method wrote on the way, if anything."""
        self.open_weights(weights)

    @classmethod
    def revision(cls, settings: MethodSettings) -> str:
        """Which pretrained weights `settings` stand for. A KitError says why they do not suit this method."""
        return locate_backbone(settings.backbone, settings.source_tokens).revision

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
        self,
        train: Sequence[Example],
        validation: Sequence[Example],
        folder: Path | None = None,
        extra: Mapping[str, Sequence[Example]] | None = None,
    ) -> History:
        """Train. With a `folder` for checkpoints, a run that was killed goes on from where it was."""
        if not train:
            raise KitError("There is no example to train on.")
        self.extra = extra or {}
        if unknown := set(self.extra) - set(self.extra_roles):
            raise KitError(f"{type(self).__name__} takes no '{min(unknown)}' data.")
        train, validation = (self.with_constraints(split, training=True) for split in (train, validation))
        with TemporaryDirectory() as scratch:
            return self.train(train, validation, folder or Path(scratch))

    def candidates(
        self, examples: Sequence[Example], decoding: Decoding | None = None, journal: Path | None = None
    ) -> list[list[str]]:
        """Every beam or sample for each example. With a `journal` folder, a killed run goes on."""
        examples, self.traces = self.with_constraints(examples), []
        found = self.decode(examples, decoding or self.settings.decoding, journal)
        return list(map(_naming_entity_first, examples, found)) if "entity" in self.uses else found

    def generate(
        self, examples: Sequence[Example], decoding: Decoding | None = None, journal: Path | None = None
    ) -> list[str]:
        """One question for each example: by `decoding` if given, else as the model's settings say."""
        if decoding or not (selection := self.settings.selection).candidates:
            return [found[0] for found in self.candidates(examples, decoding, journal)]
        examples = self.with_constraints(examples)
        drawn = self.candidates(examples, selection.sampling(self.settings.decoding), journal)
        ranked = rank([example.for_generation(self.uses) for example in examples], drawn, selection, journal)
        self.traces = [
            (trace or {}) | {"candidates": list(map(asdict, pool[:TRACED]))}
            for pool, trace in zip_longest(ranked, self.traces)
        ]
        return [pool[0].question for pool in ranked]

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
        self.model: Any = self.build_model(pretrained)
        if folder and (added := self._added_weights()):
            read_weights(folder / ADDED_WEIGHTS, added)

    def save_weights(self, folder: Path) -> None:
        save_pretrained(folder, self.model.pretrained, self.tokenizer)
        if added := self._added_weights():
            write_tensors(folder / ADDED_WEIGHTS, dict(added))

    def train(self, train: Sequence[Example], validation: Sequence[Example], folder: Path) -> History:
        trainer = Trainer(self.model, self.loss, self.settings.training, self.seed)
        return trainer.fit(self.training_items(train), self.training_items(validation), folder)

    def decode(
        self, examples: Sequence[Example], decoding: Decoding, journal: Path | None
    ) -> list[list[str]]:
        items = [self.source_item(example) for example in examples]
        return self.texts_of(generation.generate(self.model, items, decoding, self.seed, journal), examples)

    def with_constraints(self, examples: Sequence[Example], *, training: bool = False) -> list[Example]:
        """The examples with what this method uses. A run annotates them beforehand; others are done here."""
        if training and set(KEYWORDS) & set(self.uses):
            examples = annotate_keywords(examples, self.settings.constraints)
        for field in set(self.uses) - {*ANNOTATED, *KEYWORDS}:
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

    def source_item(self, example: Example) -> Any:
        """The input for `example`, built from what a generator may see, and cut to `source_tokens`."""
        item, was_cut = self.fitted(example.for_generation(self.uses), self.item)
        self.counts.update(["inputs cut to source_tokens"] * was_cut)
        return item

    def fitted(self, example: Example, build: Callable[[Example], Item]) -> tuple[Item, bool]:
        """What `build` makes of as much of `example` as fits, and whether any had to go."""
        if len((item := build(example)).source) <= (limit := self.settings.source_tokens):
            return item, False
        return build(cut_to_fit(example, lambda shorter: len(build(shorter).source), limit)), True

    def target(self, question: str) -> list[int]:
        return self.tokenizer.encode(question)

    def training_items(self, examples: Sequence[Example]) -> list[Any]:
        return [self.training_item(example) for example in examples]

    def training_item(self, example: Example) -> Any:
        if not example.question:
            raise KitError(f"Example '{example.id}' has no question to train on.")
        target, limit = self.target(example.question), self.settings.target_tokens
        self.counts.update(["questions cut to target_tokens"] * (len(target) > limit))
        return replace(self.source_item(example), target=clipped(target, limit))

    def text_of(self, ids: Sequence[int], example: Example) -> str:
        """The model's output, with names spelled as in what it saw of `example`."""
        seen = example.for_generation(self.uses)
        declared = [seen.entity or "", seen.intent or "", *seen.question_keywords, *seen.document_keywords]
        return self.tokenizer.decode(ids, [*declared, seen.answer, *(p.titled for p in seen.passages)])

    def texts_of(
        self, outputs: Sequence[Sequence[list[int]]], examples: Sequence[Example]
    ) -> list[list[str]]:
        return [[self.text_of(ids, e) for ids in found] for found, e in zip(outputs, examples, strict=True)]

    def _added_weights(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.model.named_parameters() if not name.startswith("pretrained.")}
