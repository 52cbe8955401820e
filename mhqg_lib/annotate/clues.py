"""The evidence that a passage fits a node of the hop graph, and that a name carries an edge."""

import re
from collections.abc import Iterator

from mhqg_lib.annotate.names import MONTH, find_names, key, stems
from mhqg_lib.examples import Example, Passage, split_sentences

Clues = dict[str, float]

NOT_A_THING = re.compile(rf" (\w+(ican|ian|ese|ish)|french|german|dutch|greek|european|{MONTH}( \d+)?) ")


class Page:
    """A passage, indexed once for all the comparisons that follow."""

    def __init__(self, passage: Passage, example: Example) -> None:
        self.title = re.sub(r"\s*\(.*\)$", "", passage.title).strip()
        self.sentences = split_sentences(passage.text)
        self.sentence_keys = [key(sentence) for sentence in self.sentences]
        self.heading = key(self.title)
        self.topic = key(self.title.partition(",")[0])
        self.body = "".join(self.sentence_keys)
        self.opening = "".join(self.sentence_keys[:1])
        self.words = self.body + self.heading
        self.stems = stems(self.words)
        names = [*find_names(passage.text), self.title.partition(",")[0]]
        self.names = {key(name): name for name in names if key(name).strip()}
        self.name_stems = {name: stems(name) for name in self.names}
        self.answer, self.entity = key(example.answer), key(example.entity or "")
        self.by_answer, self.by_entity = self.around(self.answer), self.around(self.entity)

    def around(self, phrase: str) -> str:
        """The sentences that hold `phrase`."""
        return "".join(sentence for sentence in self.sentence_keys if phrase in sentence)

    def has(self, phrase: str) -> bool:
        return bool(phrase.strip()) and phrase in self.words


def node_clues(page: Page, *, first: bool, last: bool) -> Clues:
    """`first`: no edge leads to the node. `last`: its edge leads to the answer."""
    wanted = stems(page.answer)
    return {
        "last holds the answer": last and page.has(page.answer),
        "last holds the answer's words": last * len(wanted & page.stems) / max(len(wanted), 1),
        "first holds the entity": first and page.has(page.entity),
        "first is titled by the entity": first and page.has(page.entity) and page.entity in page.heading,
        "first opens with its title": first and page.topic in page.body[: len(page.topic) + 20],
        "first is long": first * min(len(page.body) / 1000, 1),
    }


def link_clues(source: Page, target: Page, *, last: bool) -> Iterator[tuple[str, Clues]]:
    """Each name that `source` could hand to `target`. `last`: `target` leads to the answer."""
    names = {name: text for name, text in target.names.items() if name in source.words} | source.names
    common = [name for name in names if target.has(name)]
    for rank, (name, text) in enumerate((names or {key(""): ""}).items()):
        parts = source.name_stems.get(name) or target.name_stems.get(name) or set()
        overlap = len(parts & target.stems) / max(len(parts), 1)
        if not overlap and rank > 5:
            continue
        shared = name in common
        clues = {
            "in both passages": shared,
            "share of its words in the target": overlap,
            "a whole name in the source": name in source.names,
            "a whole name in the target": name in target.names,
            "several words": shared and len(parts) > 1,
            "the target's title": shared and name == target.topic,
            "in the target's title": shared and name in target.heading,
            "the source's title": name == source.topic,
            "in the source's title": name in source.heading,
            "repeated in the target": shared and target.body.count(name) > 1,
            "repeated in the source": source.body.count(name) > 1,
            "late in the source": min(max(source.body.find(name), 0) / 500, 1),
            "beside the entity": name in source.by_entity,
            "beside the answer": last and name in target.by_answer,
            "part of the entity": name in source.entity or source.entity in name,
            "part of the answer": name in source.answer or source.answer in name,
            "in the source's first sentence": name in source.opening,
            "within a longer shared name": any(name in other for other in common if other != name),
            "a nationality or month": bool(NOT_A_THING.fullmatch(name)),
        }
        yield text, clues
