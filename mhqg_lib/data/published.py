"""Published data sets' records, rewritten as the kit's own."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, field_validator, model_validator

from mhqg_lib.data.hops import TWO_WIKI_TYPES
from mhqg_lib.data.records import Record
from mhqg_lib.data.shape import ENTITY, Shape, tidy
from mhqg_lib.data.single_hop import Arc, BoolQ, QuestionPair
from mhqg_lib.examples import NO_ANSWER


class _Hotpot(Shape):
    """2WikiMultiHopQA has the same shape."""

    context: list[tuple[str, list[str]]]
    supporting_facts: tuple[tuple[str, int], ...] = ()

    @field_validator("context", "supporting_facts", mode="before")
    @classmethod
    def _from_hub_columns(cls, given: Any) -> Any:
        match given:
            case {"title": list(titles), "sentences": list(values)}:
                return list(zip(titles, values, strict=True))
            case {"title": list(titles), "sent_id": list(values)}:
                return list(zip(titles, values, strict=True))
        return given

    def to_records(self, counts: Counter[str]) -> Iterator[Record]:
        facts: dict[str, set[int]] = {}
        for title, index in self.supporting_facts:
            facts.setdefault(title, set()).add(index)
        passages = []
        for title, sentences in self.context:
            # HotpotQA's sentences bring their own leading space; 2Wiki's do not.
            glue = "" if any(sentence[:1].isspace() for sentence in sentences[1:]) else " "
            marked = facts.pop(title, set())
            evidence = [tidy(s) for n, s in enumerate(sentences) if n in marked and s.strip()]
            counts["supporting facts ignored: no such sentence"] += len(marked) - len(evidence)
            counts["titles with HTML entities decoded"] += bool(ENTITY.search(title))
            marks = {"evidence": evidence, "distractor": bool(self.supporting_facts) and not marked}
            passages.append({"title": tidy(title), "text": tidy(glue.join(sentences)), **marks})
        counts["supporting facts ignored: no such paragraph"] += sum(map(len, facts.values()))
        yield self._record(passages=passages)


class _MusiqueParagraph(BaseModel):
    idx: int
    title: str | None = None
    paragraph_text: str
    is_supporting: bool = True


class _MusiqueStep(BaseModel, coerce_numbers_to_str=True):
    id: str | None = None
    question: str
    answer: str
    paragraph_support_idx: int | None


class _Musique(Shape):
    paragraphs: list[_MusiqueParagraph]
    question_decomposition: tuple[_MusiqueStep, ...] = ()
    answerable: bool = True

    def to_records(self, counts: Counter[str]) -> Iterator[Record]:
        if not self.answerable:
            counts["unanswerable questions skipped"] += 1
            return
        positions: dict[int | None, int] = {p.idx: n for n, p in enumerate(self.paragraphs)}
        steps = []
        for number, step in enumerate(self.question_decomposition, 1):
            if (idx := step.paragraph_support_idx) not in positions:
                raise ValueError(f"step {number} rests on paragraph {idx}, but no paragraph has that idx")
            fields = {"id": step.id, "question": tidy(step.question), "answer": tidy(step.answer)}
            steps.append(fields | {"passage": positions[idx]})
        passages = [
            {"title": tidy(p.title), "text": tidy(p.paragraph_text), "distractor": not p.is_supporting}
            for p in self.paragraphs
        ]
        yield self._record(passages=passages, decomposition=steps)


class _SquadAnswers(BaseModel, coerce_numbers_to_str=True):
    text: list[str]

    @model_validator(mode="before")
    @classmethod
    def _as_hub_columns(cls, given: Any) -> Any:
        if isinstance(given, list):
            return {"text": [item.get("text") if isinstance(item, dict) else item for item in given]}
        return given


class _SquadQuestion(Shape):
    """One row on the Hub. In the official file, the title and context come from the levels above."""

    title: str = ""
    context: str = ""
    answers: _SquadAnswers
    is_impossible: bool = False

    def to_records(self, counts: Counter[str]) -> Iterator[Record]:
        answers = list(dict.fromkeys(map(tidy, self.answers.text)))
        if self.is_impossible or not answers:
            answers = [NO_ANSWER]
        passage = {"title": tidy(self.title.replace("_", " ")), "text": tidy(self.context)}
        yield self._record(passages=[passage], answer=answers[0], answer_aliases=answers[1:])


class _SquadParagraph(BaseModel):
    context: str
    qas: list[_SquadQuestion]


class _SquadArticle(Shape):
    title: str = ""
    paragraphs: list[_SquadParagraph]

    def to_records(self, counts: Counter[str]) -> Iterator[Record]:
        for paragraph in self.paragraphs:
            for question in paragraph.qas:
                question.title, question.context = self.title, paragraph.context
                yield from question.to_records(counts)


SHAPES = (_Hotpot, _Musique, _SquadQuestion, _SquadArticle, Arc, QuestionPair)
COLUMNS = frozenset(name for shape in SHAPES for name in shape.model_fields) | {"anchor", "positive", "label"}


def recognise(record: Record) -> tuple[str, Shape] | None:
    """The name of the data set whose shape `record` has, and the record checked against that shape."""
    match record:
        case {"passages": _}:
            return None
        case {"context": [[_, [*_]], *_] | {"sentences": _}} | {"context": _, "supporting_facts": _}:
            two_wiki = "evidences" in record or record.get("type") in TWO_WIKI_TYPES
            return "2WikiMultiHopQA" if two_wiki else "HotpotQA", _Hotpot.model_validate(record)
        case {"paragraphs": [{"paragraph_text": _}, *_]} | {"paragraphs": _, "question_decomposition": _}:
            return "MuSiQue", _Musique.model_validate(record)
        case {"paragraphs": [{"qas": _}, *_]}:
            return "SQuAD", _SquadArticle.model_validate(record)
        case {"context": str(), "answers": _}:
            return "SQuAD", _SquadQuestion.model_validate(record)
        case {"question": str(), "passage": str(), "answer": bool()}:
            return "BoolQ", BoolQ.model_validate(record)
        case {"question": str(), "passage": str(), "label": _} if "answer" not in record:
            return "BoolQ", BoolQ.model_validate(record)
        case {"answerKey": _}:
            return "ARC", Arc.model_validate(record)
        case {"question1": _, "question2": _} | {"anchor": _, "positive": _}:
            return "question pairs", QuestionPair.model_validate(record)
    return None
