"""Rewrites of English: a statement to a question, that to a description, and a description for a name.

Each gives None where it is not sure of the grammar. The caller has other questions to try.
"""

import re

from mhqg_lib.annotate.names import FUNCTION_WORDS, key

_BE = "is|was|are|were"
_PREPOSITION = "in|on|at|for|from|to|by|with|of|under|after"
_VERB = (
    "(?:has|have|had|won|wrote|made|led|built|took|sang|became|began|[a-z]{2,}ed"
    "|owns|plays|uses|provides|contains|runs|stars|features)"
)
_NOUN = rf"(?!(?:{_BE}|did|does|do|{_PREPOSITION}|{_VERB}) )[\w-]+"
_NOUNS = rf"{_NOUN}(?: {_NOUN}){{0,3}}"
_IRREGULAR = {"win": "won", "write": "wrote", "make": "made", "lead": "led", "build": "built", "have": "had"}
_IRREGULAR |= {"take": "took", "sing": "sang", "become": "became", "begin": "began", "leave": "left"}


def description(question: str, sentence: str) -> str | None:
    """From "Who built it?" to "the person who built it". `sentence` has the verbs' forms."""
    text = re.sub(rf"^(?:What|Who) (?:{_BE}) the name of (?=the )", "What is ", question.strip().rstrip("? "))
    if found := re.fullmatch(r"(.+) (?:is|was) an? (\w+) by which (\w+)", text):
        return f"the {found[3]} behind the {found[2]} {found[1]}"
    if found := re.fullmatch(r"(.+) which (\w+)", text):
        return f"the {found[2]} that {found[1]}"
    if found := re.fullmatch(rf"(?:What|Who) (?:{_BE}) ((?:the|an?) .+|[A-Z].+'s [a-z]+)", text):
        stranded = re.search(rf" (?:{_PREPOSITION}|as|called|named|about)$", found[1])
        return None if stranded else found[1]
    if found := re.fullmatch(rf"Who ({_VERB} .+)", text):
        return f"the person who {found[1]}"
    if found := re.fullmatch(
        rf"(?:What|Which) ({_NOUNS}) ((?:{_VERB}|(?:{_BE}) (?:{_VERB}|an?|known|part)) .+)", text
    ):
        return f"the {found[1]} that {found[2]}"
    if (found := re.fullmatch(r"Which ([a-z]+) (.+)", text)) and sentence.endswith(f" {found[2]}."):
        return f"the {found[1]} that {found[2]}"
    opening = rf"(?:(?i:({_PREPOSITION})) )?(?:(?i:what|which) ({_NOUNS})|(Where))"
    if not (found := re.fullmatch(rf"{opening} ({_BE}|did|does) (.+)", text)):
        return None
    preposition, nouns, where, auxiliary, rest = found.groups()
    head = (
        "the place where"
        if where
        else f"the {nouns} {f'{preposition.lower()} which' if preposition else 'that'}"
    )
    clause = _statement(auxiliary, rest, sentence)
    return clause and f"{head} {clause}"


def _statement(auxiliary: str, rest: str, sentence: str) -> str | None:
    """Undo the inversion: "did", "Ida Roon join" gives "Ida Roon joined". The subject must be a name."""
    found = re.fullmatch(
        r"((?:the )?[\"A-Z0-9]\S*(?: (?:(?:of|the|and|in|de|&) )*[\"A-Z0-9]\S*)*) ([a-z]+)\b(.*)", rest
    )
    if not found:
        return None
    name, verb, tail = found.groups()
    if auxiliary not in ("did", "does"):
        predicate = re.fullmatch(rf"{_VERB}|{_PREPOSITION}|an?|born|known|part|held|set", verb)
        return f"{name} {auxiliary} {verb}{tail}" if predicate else None
    if auxiliary == "does":
        forms = [f"{verb}s", f"{verb}es", *["has"] * (verb == "have")]
    else:
        forms = [f"{verb}ed", f"{verb}d", f"{verb}{verb[-1]}ed", f"{verb[:-1]}ied", _IRREGULAR.get(verb, "?")]
    known = key(sentence).split()
    return next((f"{name} {form}{tail}" for form in forms if form in known), None)


def substitute(question: str, name: str, described: str) -> str | None:
    """`question` with `described` where it has `name`, which must stand there once and as a whole name."""
    spots = list(
        re.finditer(rf"""(?<![\w-])["']?{re.escape(name)}(?![\w-])(?:"|'(?!s))?""", question, re.IGNORECASE)
    )
    if len(spots) != 1:
        return None
    before, after = question[: spots[0].start()], question[spots[0].end() :]
    if owned := re.fullmatch(r"'s ((?:(?!born|located|based)[a-z]+ ?){1,3})\?", after):
        described, after = f"the {owned[1]} of {described}", "?"
    # "the 1999 film Oak Hall" goes as a whole.
    apposition = re.search(r"\b[Tt]he (?:[\w-]+ ){0,3}$", before)
    clause = re.match(rf" (?:{_BE}|died)\b", after) and re.search(
        rf"\b(?:{_BE}) ", before
    )  # "was the day Ida died"
    if apposition and not clause and not FUNCTION_WORDS & set(apposition[0].split()[1:]):
        before = before[: apposition.start()]
    last = before.split()[-1] if before.split() else ""
    if (last and not last.islower()) or last in ("a", "an") or re.match(r"['’]| [A-Z0-9(]|, [A-Z]", after):
        return None
    return f"{before}{described}{after}"


def echo(statement: str, answer: str, kind: str) -> str:
    """The statement itself as a question: "Oak Hall was designed by which architect?"."""
    if statement.startswith(answer):
        return f"Which {kind or 'one'}{statement.removeprefix(answer).removesuffix('.')}?"
    if kind in ("date", "month") and (
        event := re.fullmatch(r"(.+) (?:was (\w+)|died) [oi]n [^a-z].*\d\.", statement)
    ):
        return f"When was {event[1]} {event[2]}?" if event[2] else f"When did {event[1]} die?"
    stem = statement.removesuffix(f" {answer}.").removesuffix(" the")
    return "" if stem == statement else f"{stem} {f'which {kind}' if kind else 'what'}?"
