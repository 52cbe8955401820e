"""Names and content words, found by their spelling alone."""

import random
import re
from collections.abc import Sequence

from mhqg_lib.examples import Example

_FUNCTION_WORDS = """a about according after against all along also although am among an and another any are
as at be because been before being besides between both but by can could despite did do does during each
following for from had has have he her here him his how however i if in into is it its many more most much
my no nor not of on once one only or other our out over s she since so some such than that the their them
then there these they this those though through to under until up upon was we were what when where whether
which while who whom whose why will with within would you"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_OPENERS = frozenset(map(str.capitalize, FUNCTION_WORDS))
MONTH = "(?:january|february|march|april|may|june|july|august|september|october|november|december)"

_CAPITAL = "[" + "".join(filter(str.isupper, map(chr, range(0x2000)))) + "]"
_PART = rf"(?:(?:{_CAPITAL}\.)+(?!\w)|(?:St|Mt|Dr|Mrs?|Bros)\.|{_CAPITAL}\w*(?:[-&]\w+|['’](?!s\b)\w+)*)"
_JOINT = r"(?:['’]s)? (?:(?:of|the|de|del|da|la|van|von|der|upon|&) ){0,2}"
_NAME = re.compile(rf"(?<!\w){_PART}(?:{_JOINT}{_PART})*(?: \d{{1,3}}\b(?![,.]\d))?")


def key(text: str) -> str:
    """Lower-case words with a space on each side, so that `key(a) in key(b)` matches whole words."""
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "


def stems(text: str) -> set[str]:
    """The first five letters of each content word: enough to equate Vietnam and Vietnamese."""
    return {word[:5] for word in key(text).split() if word not in FUNCTION_WORDS}


def find_names(text: str) -> list[str]:
    """Runs of capitalised words, each once, less a "The" or "In" that opens a sentence."""
    names = []
    for run in _NAME.finditer(text):
        words = run[0].split(" ")
        inside = len(words) > 1 and re.fullmatch(r"[\w,] ", text[max(run.start() - 2, 0) : run.start()])
        while not inside and words and words[0] in _OPENERS:
            words = words[2:] if words[1:2] in (["the"], ["of"]) else words[1:]
        names.append(" ".join(words))
    return [name for name in dict.fromkeys(names) if len(name) > 1]


def question_names(example: Example) -> list[str]:
    """The gold question's names. Its first word is capitalised anyway, so a passage must confirm that one."""
    question = (example.question or "").strip()
    opening = question.partition(" ")[0]
    if not any(opening[:5] in f"{passage.title} {passage.text}" for passage in example.passages):
        question = question.removeprefix(opening)
    return find_names(question)


def choose_entity(names: Sequence[str], example: Example, seed: int) -> str | None:
    """One of `names` at random. The draw depends on the seed and this example's id alone."""
    return random.Random(f"{seed}:{example.id}").choice(sorted(names)) if names else None
