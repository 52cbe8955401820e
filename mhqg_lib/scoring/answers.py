"""Exact match and F1 of answers, strict as in HotpotQA's script and fuzzy as in UnifiedQA-MH."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from mhqg_lib.examples import NO_ANSWER, Example
from mhqg_lib.scoring.constraints import mean_score, paired
from mhqg_lib.scoring.scores import Score

FUZZY = 0.70
_VERDICTS = ("yes", "no", NO_ANSWER)
_PUNCTUATION = str.maketrans("", "", string.punctuation)


def normalised(answer: str) -> str:
    """Lower case, without punctuation and articles."""
    return " ".join(re.sub(r"\b(?:a|an|the)\b", " ", answer.lower().translate(_PUNCTUATION)).split())


def exact(given: str, gold: str) -> float:
    return float(normalised(given) == normalised(gold))


def f1(given: str, gold: str) -> float:
    """Over words. A yes, no or refusal on either side earns nothing in part."""
    ours, theirs = normalised(given), normalised(gold)
    if ours == theirs or ours in _VERDICTS or theirs in _VERDICTS:
        return float(ours == theirs)
    shared = (Counter(ours.split()) & Counter(theirs.split())).total()
    return 2 * shared / (len(ours.split()) + len(theirs.split()))


def fuzzy_exact(given: str, gold: str) -> float:
    """1 if the two are more than 70% alike, letter by letter. So 1987 passes for 1986."""
    return float(SequenceMatcher(None, normalised(given), normalised(gold), autojunk=False).ratio() > FUZZY)


def fuzzy_f1(given: str, gold: str) -> float:
    return fuzzy_exact(given, gold) or f1(given, gold)


MATCHES: dict[str, Callable[[str, str], float]] = {
    "em": exact,
    "f1": f1,
    "fuzzy_em": fuzzy_exact,
    "fuzzy_f1": fuzzy_f1,
}


def answer_scores(examples: Sequence[Example], answers: Sequence[str]) -> dict[str, Score]:
    """Each metric of `MATCHES`, against the best of an example's answer and its aliases."""
    pairs, gold = paired(examples, answers), [example.answer for example in examples]
    return {
        metric: mean_score(
            metric,
            "scorer:hotpotqa",
            [100 * max(match(given, a) for a in (e.answer, *e.answer_aliases)) for e, given in pairs],
            gold,
        )
        for metric, match in MATCHES.items()
    }
