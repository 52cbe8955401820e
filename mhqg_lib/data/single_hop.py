"""BoolQ, ARC and Quora's question pairs, rewritten as the kit's own records."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, model_validator

from mhqg_lib.data.records import Record
from mhqg_lib.data.shape import Shape, tidy


class BoolQ(Shape):
    """The Hub's copy has `answer`, and SuperGLUE's has `label`."""

    question: str
    passage: str
    title: str = ""
    verdict: bool = Field(validation_alias=AliasChoices("answer", "label"))
    idx: int | None = None

    def to_records(self, counts: Counter[str]) -> Iterator[Record]:
        yield self._record(
            passages=[{"title": tidy(self.title), "text": tidy(self.passage)}],
            question=tidy(self.question).rstrip("?") + "?",
            answer="yes" if self.verdict else "no",
        )


class _Choice(BaseModel, coerce_numbers_to_str=True):
    text: str
    label: str


class Arc(Shape, coerce_numbers_to_str=True):
    question: str
    choices: list[_Choice]
    answerKey: str

    @model_validator(mode="before")
    @classmethod
    def _one_layout(cls, given: Any) -> Any:
        match given:
            case {"question": {"stem": stem, "choices": choices}}:
                return given | {"question": stem, "choices": choices}
            case {"choices": {"text": list(texts), "label": list(labels)}}:
                return given | {
                    "choices": [{"text": t, "label": n} for t, n in zip(texts, labels, strict=True)]
                }
        return given

    def to_records(self, counts: Counter[str]) -> Iterator[Record]:
        options = {choice.label.strip().upper(): tidy(choice.text) for choice in self.choices}
        if (key := self.answerKey.strip().upper()) not in options:
            raise ValueError(f"the answerKey '{self.answerKey}' is none of the labels {', '.join(options)}")
        yield self._record(
            passages=[], question=tidy(self.question), options=list(options.values()), answer=options[key]
        )


class QuestionPair(Shape, coerce_numbers_to_str=True):
    """One question becomes the passage and the other the question. The answer is the pair's label."""

    question1: str = Field(validation_alias=AliasChoices("question1", "anchor"))
    question2: str = Field(validation_alias=AliasChoices("question2", "positive"))
    is_duplicate: bool = True

    def to_records(self, counts: Counter[str]) -> Iterator[Record]:
        first, second = tidy(self.question1), tidy(self.question2)
        if not (self.is_duplicate and first and second):
            counts["pairs skipped: not duplicates, or half empty"] += 1
            return
        yield self._record(passages=[first], question=second, answer="duplicate")
