"""An example as a static HTML card. Its text is escaped, and it takes the page's light or dark colours."""

import re
from collections.abc import Mapping
from typing import Any

from markupsafe import Markup, escape

from mhqg_lib.examples import Example, Passage
from mhqg_lib.runs.params import Experiment
from mhqg_lib.runs.run import Run

_CARD = Markup(
    '<div class="tex2jax_ignore mathjax_ignore" style="border:1px solid #8886;border-radius:6px;'
    'padding:.4em 1em;margin:.6em 0;max-width:60em;overflow-wrap:anywhere">{}</div>'
)
_LINE = Markup('<p style="margin:.45em 0"><b>{}</b> {}</p>')
_ANSWER = Markup('<mark style="background:#de8f0555;color:inherit;font-weight:bold">{}</mark>')
_QUESTION_KEYWORD = Markup(
    '<mark style="background:#0173b240;color:inherit;outline:1px solid #0173b2">{}</mark>'
)
_DOCUMENT_KEYWORD = Markup('<mark style="background:#029e7340;color:inherit;font-style:italic">{}</mark>')


class Cards(Markup):
    """HTML that a notebook displays and a template takes as it is."""

    def _repr_html_(self) -> str:
        return str(self)


def _marked(passage: Passage, example: Example) -> Markup:
    """The evidence underlined; the answer, and each kind of keyword, in a colour and a type of its own."""
    marks = dict.fromkeys(map(str.casefold, example.document_keywords), _DOCUMENT_KEYWORD)
    marks |= dict.fromkeys(map(str.casefold, example.question_keywords), _QUESTION_KEYWORD)
    marks |= {example.answer.casefold(): _ANSWER}
    phrases = "|".join(map(re.escape, sorted(filter(None, marks), key=len, reverse=True))) or "(?!)"

    def with_marks(text: str) -> Markup:
        parts = re.split(rf"(?<!\w)({phrases})(?!\w)", text, flags=re.IGNORECASE)
        return Markup().join(
            marks.get(part.casefold(), _ANSWER).format(part) if n % 2 else part
            for n, part in enumerate(parts)
        )

    evidence = "|".join(re.escape(sentence.strip()) for sentence in passage.evidence if sentence.strip())
    parts = re.split(f"({evidence})", passage.text) if evidence else [passage.text]
    return Markup().join(
        Markup("<u>{}</u>").format(with_marks(part)) if n % 2 else with_marks(part)
        for n, part in enumerate(parts)
    )


def case_card(example: Example, questions: Mapping[str, str] | None = None) -> Cards:
    """The passages, answer and gold question, then other `questions`, each under its label."""
    lines = [
        _LINE.format(f"{p.title or f'Passage {n}'}.", _marked(p, example))
        for n, p in enumerate(example.passages, 1)
    ]
    gold = {"Gold question": example.question} if example.question else {}
    keywords = {
        name: Markup(" ").join(map(mark.format, phrases))
        for name, mark, phrases in (
            ("Question keywords", _QUESTION_KEYWORD, example.question_keywords),
            ("Document keywords", _DOCUMENT_KEYWORD, example.document_keywords),
        )
        if phrases
    }
    rows = {"Answer": example.answer, **gold, **keywords, **(questions or {})}
    lines.append(Markup('<hr style="margin:.4em 0;border:0;border-top:1px solid #8886">'))
    lines += [_LINE.format(f"{name}:", escape(text) or Markup("<i>empty</i>")) for name, text in rows.items()]
    return Cards(_CARD.format(Markup().join(lines)))


def checked_card(record: Mapping[str, Any]) -> Cards:
    """A question from documents, with its evidence underlined and its sources named."""
    passages = tuple(
        Passage(**passage, evidence=tuple(e["text"] for e in record["evidence"] if e["passage"] == n))
        for n, passage in enumerate(record["passages"])
    )
    sources = (e["file"] + (f", page {e['page']}" if e["page"] else "") for e in record["evidence"])
    checks = "answerable {answerable:.2f}, multi-hop {multi_hop:g}".format(**record["checks"])
    rows = {"Question": record["question"], "Checks": checks, "From": "; ".join(dict.fromkeys(sources))}
    return case_card(Example(id=record["id"], passages=passages, answer=record["answer"]), rows)


def ranked_cases(run: Run, experiments: list[Experiment], metric: str, quantiles: list[float]) -> Cards:
    """For each data set, the test cases at `quantiles` of its first experiment's scores (0 is the worst)."""
    cards = []
    for dataset in dict.fromkeys(experiment.dataset for experiment in experiments):
        peers = [experiment for experiment in experiments if experiment.dataset == dataset]
        examples = run.examples(dataset, "test")
        found = [(e.name, run.generate(e)["predictions"], run.scores(e)[metric].per_item()) for e in peers]
        order = found[0][2].argsort(kind="stable")
        for index in dict.fromkeys(order[round(quantile * (len(order) - 1))] for quantile in quantiles):
            questions = {
                f"{name} ({metric} {values[index]:.0f})": texts[index] for name, texts, values in found
            }
            cards.append(case_card(examples[index], questions))
    return Cards().join(cards)
