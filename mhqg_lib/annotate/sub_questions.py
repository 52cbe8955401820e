"""A data set's decomposition as questions that stand alone."""

import re

from mhqg_lib.examples import Example, SubQuestion

_RELATIONS = {
    "located in the administrative territorial entity": "In which administrative territory is {} located?",
    "contains administrative territorial entity": "Which administrative territory does {} contain?",
    "located in or next to body of water": "Which body of water is {} in or next to?",
    "located on terrain feature": "On which terrain feature is {} located?",
    "original language of film or TV show": "What is the original language of {}?",
    "languages spoken, written or signed": "Which language does {} use?",
    "country": "In which country is {}?",
    "continent": "On which continent is {}?",
    "location": "Where is {} located?",
    "headquarters location": "Where are the headquarters of {}?",
    "location of formation": "Where was {} formed?",
    "place of birth": "Where was {} born?",
    "place of death": "Where did {} die?",
    "educated at": "Where was {} educated?",
    "country of citizenship": "Of which country is {} a citizen?",
    "member of sports team": "Which sports team is {} a member of?",
    "member of political party": "Which political party is {} a member of?",
    "mouth of the watercourse": "What does {} flow into?",
    "shares border with": "What shares a border with {}?",
    "part of the series": "Which series is {} part of?",
    "applies to jurisdiction": "To which jurisdiction does {} apply?",
    "award received": "Which award did {} receive?",
    "conflict": "In which conflict did {} take part?",
    "instance of": "What is {} an instance of?",
    "participant in": "What did {} take part in?",
    "present in work": "In which work does {} appear?",
    "has part": "What is a part of {}?",
    "follows": "What does {} follow?",
    "crosses": "What does {} cross?",
}
_PERSONS = {"spouse", "child", "father", "mother", "sibling", "winner", "cast member"}
_PERSONS |= {"author", "performer", "creator", "director", "producer", "composer", "screenwriter"}


def verbalise(step: str) -> str:
    """A `subject >> relation` template as a question. Any other step gets a capital and a question mark."""
    subject, template, relation = (part.strip() for part in step.rpartition(">>"))
    if not template:
        question = re.sub(r" (?=,|['’]s\b)", "", " ".join(step.split())).rstrip("? ")
        return f"{question[:1].upper()}{question[1:]}?"
    if relation in _RELATIONS:
        return _RELATIONS[relation].format(subject)
    if relation.endswith((" by", " of", " to", " after", " in", " at", " with")):
        return f"What is {subject} {relation}?"
    return f"{'Who' if relation in _PERSONS else 'What'} is the {relation} of {subject}?"


def from_decomposition(example: Example) -> tuple[SubQuestion, ...]:
    """Each step with `#k` replaced by an earlier step's answer. Any other `#k` is part of a name."""
    answers: dict[str, str] = {}
    labels = []
    for k, step in enumerate(example.decomposition, 1):
        question = re.sub(r"#\d+\b", lambda found: answers.get(found[0], found[0]), step.question)
        labels.append(SubQuestion(question=verbalise(question), answer=step.answer, passage=step.passage))
        answers[f"#{k}"] = re.sub(r"(?<=[a-z]{4})\.$", "", step.answer)  # a full stop, but not that of "Inc."
    return tuple(labels)
