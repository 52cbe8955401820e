"""Zero- and few-shot prompting, with and without keywords."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.errors import KitError
from mhqg_lib.examples import KEYWORDS, Example
from mhqg_lib.files import read_json, write_json
from mhqg_lib.llm import fill
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.settings import MethodSettings
from mhqg_lib.settings import Settings

SOLVED = "solved.json"


def _question(_: int, reply: Any) -> str:
    if not (isinstance(reply, dict) and isinstance(text := reply.get("question"), str) and text.strip()):
        raise ValueError('the reply must be a JSON object whose "question" is one text')
    return " ".join(text.split())


class Prompted(Method):
    uses: ClassVar[tuple[str, ...]] = ()
    needs_llm = True

    class Options(Settings):
        shots: int = Field(0, ge=0, le=16)
        """Solved training examples in the prompt. They are drawn once, by the seed."""

    @classmethod
    def revision(cls, settings: MethodSettings) -> str:
        return "no weights"

    def case(self, example: Example) -> dict[str, Any]:
        return example.for_generation(self.uses).model_dump(exclude={"id"}, exclude_defaults=True)

    def prompt(self, example: Example) -> str:
        return fill(Path(__file__).with_name("question.txt"), solved=self.solved, case=self.case(example))

    def open_weights(self, folder: Path | None) -> None:
        self.solved: list[dict[str, Any]] = read_json(folder / SOLVED)["cases"] if folder else []

    def save_weights(self, folder: Path) -> None:
        write_json(folder / SOLVED, {"cases": self.solved})

    def train(self, train: Sequence[Example], validation: Sequence[Example], folder: Path) -> History:
        drawn = random.Random(self.seed).sample(list(train), min(self.options.shots, len(train)))
        self.solved = [self.case(example) | {"question": example.question} for example in drawn]
        return History()

    def decode(
        self, examples: Sequence[Example], decoding: Decoding, journal: Path | None
    ) -> list[list[str]]:
        """One question each, whatever `decoding` says. The client's cache is the journal."""
        if not self.client:
            raise KitError(
                "This method needs an LLM endpoint: add --llm-url and --llm-model, or set `client`."
            )
        replies = self.client.ask([self.prompt(example) for example in examples], _question, "questions")
        self.counts.update("unusable LLM replies" for reply in replies if reply is None)
        return [[reply or ""] for reply in replies]


class PromptedKeywords(Prompted):
    uses = KEYWORDS

    @classmethod
    def revision(cls, settings: MethodSettings) -> str:
        if not settings.constraints.gold_keywords:
            raise KitError(
                "prompted_keywords writes no keywords of its own. Set `constraints.gold_keywords`."
            )
        return super().revision(settings)
