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
    keywords: Literal["spacy", "rules"] = "spacy"
    """What finds DPKG's keywords: spaCy's `en_core_web_sm`, or rules that need no download."""
    keyword_version: Literal[1, 2] = 1
    """Version 2 keeps question keywords that are not in the passages."""
    gold_keywords: bool = False
    """Give a generator the gold keywords of test examples, which it would else have to write."""

    @property
    def needs_llm(self) -> bool:
        return "llm" in (self.entity, self.intent, self.planner, self.sub_questions)
