"""CycleQAG without its cycle: highlighted answers, an intermediate stage, and the type-dependent prompt."""

import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic import NonNegativeInt

from mhqg_lib.annotate.completion import guess_hop_type
from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.engine.batching import Item
from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.pretrained import add_markers
from mhqg_lib.examples import Example
from mhqg_lib.methods.base import Method, answer_last, numbered_passages
from mhqg_lib.settings import Settings


class TypedOptions(Settings):
    typed_prompt: bool = True
    """In the last stage, open the input with the question's type and the answer-related words."""
    intermediate_examples: NonNegativeInt = 400
    """How many training examples the intermediate stage draws, and how many single-hop ones. 0 skips it."""


class PlainTyped(Method):
    """CycleQAG's control. It has the same inputs, data and stages, but only ever the question's own loss."""

    uses = ("type",)
    extra_roles: ClassVar[tuple[str, ...]] = ("single_hop",)
    lesson = "08"
    Options: Any = TypedOptions

    def build_model(self, pretrained: Any) -> Backbone:
        self.highlight = add_markers(pretrained, self.tokenizer, ["answer"])["answer"]
        return Backbone(pretrained)

    def prompt(self, example: Example) -> str:
        """The input up to the passages. The answer is a field too, since yes and no have no span."""
        task = "Write a question."
        if example.type and self.options.typed_prompt:
            related = "; ".join(dict.fromkeys(p.title for p in answer_last(example) if p.title))
            task = f"Write a {example.type} question" + (f" about {related}." if related else ".")
        return f"{task} Answer: {example.answer}. Passages:"

    def item(self, example: Example) -> Item:
        """The prompt, then the passages with a marker on each side of the answer wherever it stands."""
        *source, end = self.tokenizer.encode(self.prompt(example))
        spans = rf"(?<!\w)({re.escape(example.answer)})(?!\w)"
        for n, text in enumerate(re.split(spans, numbered_passages(example), flags=re.IGNORECASE)):
            piece = self.tokenizer.encode_piece(text) if text.strip() else []
            source += [self.highlight, *piece, self.highlight] if n % 2 else piece
        return Item([*source, end])

    def with_constraints(self, examples: Sequence[Example], *, training: bool = False) -> list[Example]:
        """A record without a type gets one from its passages and answer."""

        def guess(example: Example) -> str:
            return "comparison" if guess_hop_type(example.for_generation()) == "2hop_comparison" else "bridge"

        return [e if e.type else e.model_copy(update={"type": guess(e)}) for e in examples]

    def train(self, train: Sequence[Example], validation: Sequence[Example], folder: Path) -> History:
        earlier = {}
        if count := self.options.intermediate_examples:
            rng, pools = random.Random(self.seed), (train, self.extra.get("single_hop", ()))
            drawn = [e for pool in pools for e in rng.sample(list(pool), min(count, len(pool)))]
            untyped, checked = (
                [e.model_copy(update={"type": None}) for e in split]
                for split in (drawn, validation[: max(1, count // 10)])
            )
            earlier = self.intermediate(untyped, checked, folder)
        return super().train(train, validation, folder / "prompt").after(earlier)

    def intermediate(
        self, train: list[Example], validation: list[Example], folder: Path
    ) -> dict[str, History]:
        return {"intermediate": super().train(train, validation, folder / "intermediate")}
