"""An intent by rule. It is built from fixed phrases, so it can hold no name and cannot copy a question."""

import re

from mhqg_lib.annotate.names import FUNCTION_WORDS, MONTH, find_names
from mhqg_lib.examples import HOP_GRAPHS, Example

INTENT_WORDS, CONCISE_WORDS = 14, 8
"""The mean lengths of the paper's intents, and of its concise ones."""

_TOPICS = {
    "a birth": r"born|birth\w*|native",
    "a death": r"die[ds]?|death|killed|buried",
    "a marriage": r"spouse|wife|husband|married|partner",
    "a family tie": r"father|mother|parents?|sons?|daughters?|child\w*|sibling|brother|sister|grand[fm]\w+",
    "schooling": r"educat\w+|universit\w+|college|school|stud(?:y|ied)|attended|alma",
    "employment": r"employ\w+|work(?:s|ed)",
    "a musical act": r"perform\w+|s[aiu]ngs?|singer|band|musician|compos\w+",
    "a recording": r"albums?|songs?|label|record(?:ed|s)?",
    "authorship": r"author\w*|wr[io]te\w*|written|novel\w*|books?|poe[mt]\w*|screenwriter",
    "a screen work": r"films?|filmed|movies?|series|show|episode|sitcom|direct(?:ed|or)",
    "an acting role": r"act(?:or|ress)|star(?:s|red|ring)|cast|character|voiced?",
    "broadcasting": r"network|broadcast\w*|channel|radio|aired|licensed",
    "a sport": r"teams?|league|clubs?|players?|cup|season|olympics?|draft\w*|scored?",
    "a victory": r"w[io]ns?|winner|beat|defeat\w*|award\w*|prize|champion\w*",
    "a founding": r"found(?:ed|er|ing)|establish\w+|formed|creat\w+",
    "a maker": r"ma[dk]e[rs]?|manufactur\w+|buil[dt]\w*|design\w*|develop\w+|produc\w+|invent\w+",
    "ownership": r"own(?:s|ed|er)?|bought|acquired|subsidiary|operat\w+",
    "a business": r"compan(?:y|ies)|corporation|firm|publish\w+",
    "a home base": r"headquarter\w*|based",
    "membership": r"members?|belongs?|joined|party|organi[sz]ation",
    "a ruler": r"president|king|queen|emperor|governor|mayor|minister|leader|ruled?",
    "a conflict": r"wars?|battles?|army|military|invade\w*|invasion|troops|fought",
    "a faith": r"religio\w+|church|cathedral|basilica|saint|temple",
    "a tongue": r"languages?|dialect|spoken|speaks?",
    "a namesake": r"named|nickname\w*|mean(?:s|ing)|abbreviat\w+",
    "a seat of government": r"capit[ao]l|seat",
    "a neighbour": r"border\w*|adjacent|next|neighbo\w+",
    "a body of water": r"rivers?|lakes?|sea|ocean|flows?|tributary|water|canal|bay",
    "a landform": r"islands?|mountains?|peak|valley|desert|continent",
    "a nation": r"countr(?:y|ies)|nation\w*|citizen\w*",
    "an administrative area": r"county|state|province|district|region|territor\w+",
    "a settlement": r"city|cities|town|village",
    "inhabitants": r"population|people|inhabitants|residents",
}
_CUES = re.compile(r"\b(?:" + "|".join(f"({words})" for words in _TOPICS.values()) + r")\b")


def _goal(answer: str, cues: str) -> str:
    """What kind of thing is asked for, by the first test that holds."""
    tests = (
        ("Decide whether a claim holds", r"^(yes|no)\W*$", answer.lower()),
        ("Determine a quantity", r"\bhow (many|much|long|old|far|large|tall|high)\b", cues),
        ("Determine a date", rf"\b{MONTH}\b.*\d|\d.*\b{MONTH}\b", answer.lower()),
        ("Determine a time", r"\b(1\d|20)\d\ds?\b|century", answer),
        ("Determine a quantity", r"^\W*\d", answer),
        ("Identify a person or group", r"^who|\bwhom?\W*$", cues),
        ("Identify a place", r"^where|\bwhere\W*$|^(\w+ )?(what|which) (city|count|state|region|town)", cues),
        ("Explain a cause or manner", r"^(why|how)\b", cues),
        ("Name something", r"^(the )?[^\Wa-z]", answer),
    )
    return next((goal for goal, pattern, text in tests if re.search(pattern, text)), "State a fact")


def rule_intent(example: Example, cues: str) -> str:
    """The kind of answer, then the topics that the common words of `cues` touch, in their order."""
    for name in find_names(cues):
        cues = cues if cues.startswith(name) else cues.replace(name, " ")
    cues = cues.strip().lower()
    phrases = list(_TOPICS)
    topics = list(dict.fromkeys(phrases[(match.lastindex or 0) - 1] for match in _CUES.finditer(cues)))
    hops = HOP_GRAPHS[example.hop_type].hops if example.hop_type else 2
    *others, last = topics[: hops + 1] or ["related facts"]
    means = {"2hop_comparison": "by comparing two things on", "2hop_two_sided": "from two clues about"}
    listed = f"{', '.join(others)} and {last}" if others else last
    return f"{_goal(example.answer, cues)} {means.get(example.hop_type or '', 'by way of')} {listed}"


def concise(intent: str) -> str:
    """The opening words, which say what is sought, ending on a content word."""
    words = intent.split()
    if len(words) <= CONCISE_WORDS:
        return intent
    words = words[:CONCISE_WORDS]
    while len(words) > 1 and (words[-1].lower() in FUNCTION_WORDS | {"way"} or words[-1].endswith("'s")):
        words.pop()
    return " ".join(words).rstrip(",;:")
