"""What both keyword-guided methods share: keywords as a sequence of tokens, and back."""

import random
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field

from mhqg_lib.annotate.keywords import WH_WORDS
from mhqg_lib.engine.batching import clipped
from mhqg_lib.engine.pretrained import add_markers
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.examples import KEYWORDS, Example
from mhqg_lib.methods.base import Method
from mhqg_lib.settings import Settings

Keywords = dict[str, list[str]]
"""By role: `question`, `document` or, where soft mode wrote them and so named no role, `keyword`."""


class KeywordOptions(Settings):
    mode: Literal["hard", "soft"] = "hard"
    """`hard` tags each keyword with its role; `soft` puts one neutral separator before each."""
    roles: Literal["both", "question", "document"] = "both"
    """Which keywords to write and use."""
    keyword_tokens: int = Field(130, ge=4, le=512)
    """The longest keyword sequence."""


def miswritten(keywords: Keywords, rate: float, rng: random.Random) -> Keywords:
    """As a model errs: it finds the passages' phrases, but not which of them the question will use."""
    asked, others = list(keywords.get("question", ())), list(keywords.get("document", ()))
    for place, phrase in enumerate(asked):
        if rng.random() >= rate:
            continue
        if phrase.casefold() in WH_WORDS:
            asked[place] = rng.choice(["What", "what", "Which", "which", "Who", "who"])
        elif others:
            swap = rng.randrange(len(others))
            asked[place], others[swap] = others[swap], phrase
        else:
            asked[place] = ""
    rng.shuffle(asked)
    return {
        role: kept
        for role, own in (("question", asked), ("document", others))
        if (kept := [*filter(None, own)])
    }


class KeywordMethod(Method):
    uses: ClassVar[tuple[str, ...]] = KEYWORDS
    writes_keywords = True
    lesson = "06"
    Options: Any = KeywordOptions

    def add_tags(self, pretrained: Any) -> None:
        self.tags = add_markers(pretrained, self.tokenizer, ("question", "document", "keyword"), written=True)

    def given(self, example: Example) -> Keywords:
        """The record's own keywords, gold or typed, in the roles that this model uses. Empty if none."""
        both = {"question": list(example.question_keywords), "document": list(example.document_keywords)}
        return {role: found for role, found in both.items() if found and self.options.roles in ("both", role)}

    def keyword_ids(self, keywords: Keywords) -> list[int]:
        *ids, end = self.tokenizer.encode("")
        for role, phrases in keywords.items():
            tag = self.tags[role if self.options.mode == "hard" else "keyword"]
            ids += [token for phrase in phrases for token in (tag, *self.tokenizer.encode_piece(phrase))]
        return clipped([*ids, end], self.options.keyword_tokens)

    def read_keywords(self, ids: Sequence[int], example: Example) -> Keywords:
        """What the model wrote, each keyword once. Tokens before the first tag belong to no keyword."""
        roles = {tag: role for role, tag in self.tags.items()}
        starts = [place for place, token in enumerate(ids) if token in roles]
        found: dict[str, tuple[str, str]] = {}
        for start, end in zip(starts, [*starts[1:], len(ids)], strict=False):
            if phrase := self.text_of(ids[start + 1 : end], example):
                found.setdefault(phrase.casefold(), (roles[ids[start]], phrase))
        by_role = {role: [phrase for own, phrase in found.values() if own == role] for role in self.tags}
        return {role: phrases for role, phrases in by_role.items() if phrases}

    def keyword_decoding(self, decoding: Decoding) -> Decoding:
        """The question's search. Samples of a question all start from the same greedy keywords."""
        search = decoding.model_dump(include={"beams", "length_penalty"})
        return decoding.at_same_pace(max_tokens=self.options.keyword_tokens, **search)

    def note(self, examples: Sequence[Example], keywords: Sequence[Keywords]) -> None:
        self.traces = [
            {"keywords": found, "keywords_given": bool(self.given(example))}
            for example, found in zip(examples, keywords, strict=True)
        ]
