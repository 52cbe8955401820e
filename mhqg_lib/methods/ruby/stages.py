"""RUBY's two models. Each reads its input as marked blocks, and neither shares weights with the other."""

from typing import Any, ClassVar

from pydantic import Field

from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.engine.pretrained import add_markers
from mhqg_lib.examples import HOP_GRAPHS, Example
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.ruby.projection import BlockItem, RdProjection
from mhqg_lib.settings import Settings

KINDS = ("step", "type", "entity", "answer", "intent", "outline", "passage")
Blocks = list[tuple[str, str]]
"""Pairs of kind and text."""


class RubyOptions(Settings):
    hdr: bool = True
    """Use the plan: passages in its order, and its skeleton."""
    sqag: bool = True
    """Write sub-questions first."""
    projection: bool = True
    """Use RD-Projection, in both models."""
    gate: float = 1.0
    """The first value of the learned scalar on W*. 1 is the paper; at 0 the model starts as its backbone."""
    own_share: float = Field(0.5, ge=0, lt=1)
    """The share of training passages whose pair MHQG gets from SQAG, not from the labels."""
    warm_start: bool = True
    """MHQG starts from SQAG's weights. In the paper both start from the backbone."""
    noise: float = Field(0.15, ge=0, le=1)
    """The share of the gold sub-questions that are corrupted."""


class BlockMethod(Method):
    uses: ClassVar[tuple[str, ...]] = ("intent", "entity", "hop_type", "plan")
    Options: Any = RubyOptions

    def blocks(self, example: Example) -> Blocks:
        raise NotImplementedError

    def shown(self, example: Example) -> Blocks:
        return [(kind, text) for kind, text in self.blocks(example) if text]

    def build_model(self, pretrained: Any) -> Backbone:
        self.markers = add_markers(pretrained, self.tokenizer, KINDS)
        return (
            RdProjection(pretrained, self.options.gate) if self.options.projection else Backbone(pretrained)
        )

    def item(self, example: Example) -> BlockItem:
        *source, end = self.tokenizer.encode("")
        source += self.tokenizer.encode_piece("Write a question.")  # in no block; it orients flan-t5
        spans = []
        for kind, text in self.shown(example):
            start = len(source)
            source += [self.markers[kind], *self.tokenizer.encode_piece(text)]
            spans.append((start, len(source)))
        return BlockItem([*source, end], spans=spans)

    def _outline(self, example: Example) -> Blocks:
        return (
            [("outline", piece) for piece in example.plan.skeleton]
            if example.plan and self.options.hdr
            else []
        )


def route(example: Example, hdr: bool) -> tuple[int, ...]:
    """The passages' positions in the plan's order or, without HDR, as they came."""
    return example.plan.order if example.plan and hdr else tuple(range(len(example.passages)))


class SubQuestioner(BlockMethod):
    """SQAG: one passage and its piece of the skeleton to one sub-question and its answer."""

    def blocks(self, example: Example) -> Blocks:
        constraints = [("entity", example.entity or ""), ("intent", example.intent or "")]
        return [*constraints, *self._outline(example), ("passage", example.passages[0].titled)]


class Composer(BlockMethod):
    """MHQG: the sub-questions, the constraints, the skeleton and the sorted passages to the question."""

    uses = (*BlockMethod.uses, "sub_questions")

    def blocks(self, example: Example) -> Blocks:
        return [
            *(("step", write_pair(pair.question, pair.answer)) for pair in example.sub_questions),
            ("type", HOP_GRAPHS[example.hop_type].description if example.hop_type else ""),
            ("entity", example.entity or ""),
            ("answer", example.answer),
            ("intent", example.intent or ""),
            *self._outline(example),
            *(
                ("passage", example.passages[position].titled)
                for position in route(example, self.options.hdr)
            ),
        ]


def write_pair(question: str, answer: str) -> str:
    return f"{question} Answer: {answer}" if answer else question


def read_pair(text: str) -> tuple[str, str]:
    question, _, answer = text.partition("Answer:")
    return question.strip(), answer.strip()
