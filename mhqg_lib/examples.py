"""The record that every reader yields and every method takes, and the eight hop graphs."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

HopType = Literal["2hop", "2hop_two_sided", "2hop_comparison", "3hop1", "3hop2", "4hop1", "4hop2", "4hop3"]
ANNOTATED = ("intent", "entity", "hop_type", "plan", "sub_questions")
"""The fields that the kit fills in where a method uses them and a record lacks them."""
KEYWORDS = ("question_keywords", "document_keywords")
"""DPKG's two perspectives. The kit annotates them for training; in generation they are optional."""
NO_ANSWER = "unanswerable"
END = 0
"""The node that stands for the answer. Passages are nodes 1 to n, in the order of their steps."""


@dataclass(frozen=True)
class HopGraph:
    """How a question's passages depend on each other: an edge (j, k) says that k needs what j gives."""

    description: str
    edges: tuple[tuple[int, int], ...]

    @property
    def hops(self) -> int:
        return len({source for source, _ in self.edges})


HOP_GRAPHS: dict[HopType, HopGraph] = {
    "2hop": HopGraph("chain of two", ((1, 2), (2, END))),
    "2hop_two_sided": HopGraph("two clues to one answer", ((1, END), (2, END))),
    "2hop_comparison": HopGraph("two things compared", ((1, END), (2, END))),
    "3hop1": HopGraph("chain of three", ((1, 2), (2, 3), (3, END))),
    "3hop2": HopGraph("two hops join", ((1, 3), (2, 3), (3, END))),
    "4hop1": HopGraph("chain of four", ((1, 2), (2, 3), (3, 4), (4, END))),
    "4hop2": HopGraph("a join, then a hop", ((1, 3), (2, 3), (3, 4), (4, END))),
    "4hop3": HopGraph("a chain joins a hop", ((1, 2), (2, 4), (3, 4), (4, END))),
}


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class Passage(_Record):
    title: str = ""
    text: str
    distractor: bool = False
    """True for a passage that the gold question does not need."""
    evidence: tuple[str, ...] = ()
    """The sentences of `text` that the gold question rests on, where the data set marks them."""

    @property
    def titled(self) -> str:
        return f"{self.title}: {self.text}" if self.title else self.text


class Step(_Record):
    """One single-hop question of a decomposition. `#k` in it stands for the answer of step k."""

    question: str
    answer: str
    passage: int
    """Position in `Example.passages`, from 0."""
    id: str | None = None
    """Equal for the same hop wherever it occurs in a data set."""


class Plan(_Record):
    """A route through the passages, made without the gold decomposition."""

    order: tuple[int, ...]
    """For each node of the hop graph in turn, its position in `Example.passages`."""
    skeleton: tuple[str, ...]
    """For each node in turn, what its passage contributes."""


class SubQuestion(_Record):
    """A training label: a single-hop question that stands alone, with no `#k` and no template."""

    question: str
    answer: str
    passage: int


class Example(_Record):
    id: str
    passages: tuple[Passage, ...]
    answer: str
    question: str | None = None
    """The gold question. Every field from here to `options` is derived from it."""
    type: str | None = None
    """The data set's own label, such as `bridge` or `comparison`."""
    hop_type: HopType | None = None
    decomposition: tuple[Step, ...] = ()
    intent: str | None = None
    entity: str | None = None
    plan: Plan | None = None
    sub_questions: tuple[SubQuestion, ...] = ()
    question_keywords: tuple[str, ...] = ()
    document_keywords: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    """The choices of a multiple-choice question, which alone may have no passage."""
    answer_aliases: tuple[str, ...] = ()
    extra: dict[str, Any] = {}
    """A user's own columns, which the kit carries from input to output and never reads."""

    def for_generation(self, uses: Collection[str] = ()) -> "Example":
        """What a generator may see: passages, answer, and the gold-derived fields named in `uses`."""
        passages = tuple(Passage(title=p.title, text=p.text) for p in self.passages)
        declared = {field: getattr(self, field) for field in uses}
        return Example(id=self.id, passages=passages, answer=self.answer, **declared)

    def to_record(self) -> dict[str, Any]:
        """The kit's own record: JSON values, without the fields that are unset."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"extra"}) | self.extra


_SENTENCE_END = re.compile(
    r"""(?:(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Jr|Sr|No|Mt|vs))(?<!\b(?:Mrs|Inc|Ltd))\.|[!?])"""
    r"""["'”’)\]]*\s+(?=["'“‘(\[]?[^\Wa-z])|[。！？]"""
)


def split_sentences(text: str) -> list[str]:
    """Sentences of `text`, each with its trailing space, so that joining them gives `text` back."""
    starts = [0, *(match.end() for match in _SENTENCE_END.finditer(text))]
    return [text[a:b] for a, b in zip(starts, [*starts[1:], len(text)], strict=True) if a < b]


def mentions(text: str, phrase: str) -> bool:
    """Whether `text` holds `phrase` as whole words, in any letter case and spacing."""
    text, phrase = (" ".join(s.casefold().split()) for s in (text, phrase))
    if not phrase or phrase not in text:
        return False
    return re.search(rf"(?<![a-z0-9]){re.escape(phrase)}(?![a-z0-9])", text) is not None
