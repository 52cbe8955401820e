"""Where each constraint comes from."""

from typing import Literal

from mhqg_lib.settings import Settings


class ConstraintSettings(Settings):
    entity: Literal["auto", "rule", "llm", "none"] = "auto"
    """`auto` is the record's, else `rule`: a seeded choice among the gold question's capitalised names."""
    intent: Literal["auto", "given", "rule", "llm"] = "auto"
    """`auto` is the record's, else `rule`. With `given`, a record without one is an error."""
    concise_intent: bool = False
    """Intents of about eight words: the paper's simplified input."""
    planner: Literal["links", "llm"] = "links"
    sub_questions: Literal["decomposition", "llm"] = "decomposition"
    seed: int = 42

    @property
    def needs_llm(self) -> bool:
        return "llm" in (self.entity, self.intent, self.planner, self.sub_questions)
