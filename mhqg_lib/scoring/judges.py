"""What a language model makes of a question's intent, hop type and reasoning (RUBY, appendices E and F)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mhqg_lib.errors import KitError
from mhqg_lib.examples import END, HOP_GRAPHS, Example, mentions
from mhqg_lib.files import digest
from mhqg_lib.llm import Client, fill
from mhqg_lib.scoring.constraints import mean_score, paired
from mhqg_lib.scoring.scores import Score


@dataclass(frozen=True)
class Judge:
    metric: str
    lowest: int
    """What an empty question gets, without a call."""
    target: Callable[[Example], Any]
    """What the question is held to; nothing for an example that cannot be judged."""
    points: Callable[[Any, Example, str], int]
    """The value of a reply about a question."""

    @property
    def template(self) -> Path:
        return Path(__file__).with_name("prompts") / f"{self.metric}.txt"

    def prompt(self, example: Example, question: str) -> str:
        passages = [{"title": p.title, "text": p.text} for p in example.passages if not p.distractor]
        target, reference = self.target(example), example.question
        return fill(self.template, passages=passages, target=target, reference=reference, question=question)


def _whole_number(reply: Any, name: str, lowest: int, highest: int) -> int:
    given = reply.get(name) if isinstance(reply, dict) else None
    if isinstance(given, bool) and lowest == 0:
        return int(given)
    for number in range(lowest, highest + 1):
        if str(given) in (f"{number}", f"{number}.0"):
            return number
    raise ValueError(f"it must be an object whose '{name}' is a whole number from {lowest} to {highest}")


def _rating(reply: Any, example: Example, question: str) -> int:
    return _whole_number(reply, "score", 1, 5)


def _hop_points(reply: Any, example: Example, question: str) -> int:
    """The sum of three criteria. A question that holds its answer fails the second and the third."""
    grounded, derivable = (_whole_number(reply, name, 0, 1) for name in ("grounded", "derivable"))
    return grounded if mentions(question, example.answer) else grounded + 1 + derivable


def _hop_graph(example: Example) -> dict[str, Any] | None:
    if example.hop_type is None:
        return None
    graph = HOP_GRAPHS[example.hop_type]
    links = [f"step {j} -> {'answer' if k == END else f'step {k}'}" for j, k in graph.edges]
    return {"shape": graph.description, "links": links}


JUDGES = (
    Judge("intent_consistency", 1, lambda example: (example.intent or "").strip(), _rating),
    Judge("hop_type_consistency", 1, _hop_graph, _rating),
    Judge("hop_accuracy", 0, lambda example: example.answer, _hop_points),
)


def judge(examples: Sequence[Example], predictions: Sequence[str], client: Client) -> dict[str, Score]:
    """`intent_consistency` and `hop_type_consistency` from 1 to 5, and `hop_accuracy` from 0 to 3.

    An item has no weight where it lacks the constraint or its judgement failed. A metric whose constraint no
    example has is left out.
    """
    pairs = paired(examples, predictions)
    values: dict[tuple[Judge, int], int | None] = {
        (each, item): each.lowest for each in JUDGES for item, one in enumerate(examples) if each.target(one)
    }
    asked = [(each, item) for each, item in values if predictions[item].strip()]

    def parse(index: int, reply: Any) -> int:
        each, item = asked[index]
        return each.points(reply, *pairs[item])

    # One batch for all the judges, so that a dry run estimates all of them.
    replies = client.ask([each.prompt(*pairs[item]) for each, item in asked], parse, "Judging")
    values.update(zip(asked, replies, strict=True))
    return {
        each.metric: _score(each, [values.get((each, i)) for i in range(len(pairs))], examples, client)
        for each in dict.fromkeys(each for each, _ in values)
    }


def _score(each: Judge, values: list[int | None], examples: Sequence[Example], client: Client) -> Score:
    model = client.settings.model
    if all(value is None for value in values):
        raise KitError(
            f"'{model}' gave no usable {each.metric}. Raise `llm.max_tokens`, or use another model."
        )
    setup = digest(client.settings.identity(), each.template.read_text(encoding="utf-8"))
    references = [digest(each.target(example), example.question) for example in examples]
    return mean_score(each.metric, f"judge:{model}|setup:{setup[:8]}", values, references)
