"""DPKG's question and document keywords (its section 4.1 and appendix B)."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from itertools import groupby
from typing import Any

from mhqg_lib.annotate.names import FUNCTION_WORDS, MONTH, key, stems
from mhqg_lib.annotate.settings import ConstraintSettings
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, Passage, split_sentences

SPACY_MODEL = "en_core_web_sm"
WH_WORDS = frozenset(["how", "what", "when", "where", "which", "who", "whom", "whose", "why"])
_AT_ONCE = 1000
_CAPITALISED = {"TEXT": {"REGEX": r"^[^\W\da-z_]"}, "IS_LOWER": False}
_NAME_PART = _CAPITALISED | {"LOWER": {"NOT_IN": sorted(FUNCTION_WORDS)}}
_RULES = [
    [_NAME_PART | {"OP": "+"}],
    [_NAME_PART | {"OP": "+"}, {"TEXT": {"IN": ["of", "de", "van", "&", "-"]}}, _NAME_PART | {"OP": "+"}],
    [{"LIKE_NUM": True}],
    [
        {"LIKE_NUM": True, "OP": "?"},
        {"LOWER": {"REGEX": f"^{MONTH}$"}},
        {"TEXT": {"REGEX": r"^\d{1,2}$|^,$"}, "OP": "{0,2}"},
        {"SHAPE": "dddd"},
    ],
]


def annotator_version(kind: str) -> str:
    """What decides the keywords beside this code. A KitError names a missing model."""
    try:
        return version(SPACY_MODEL if kind == "spacy" else "spacy")
    except PackageNotFoundError:
        raise KitError(
            f"Keywords need spaCy's English model. Run `python -m spacy download {SPACY_MODEL}`, use the "
            "environment.yml environment, or set `constraints.keywords: rules`."
        ) from None


@cache
def pipeline(kind: str) -> Any:
    annotator_version(kind)
    import spacy

    if kind == "spacy":
        return spacy.load(SPACY_MODEL, exclude=["parser", "lemmatizer", "senter"])
    nlp = spacy.blank("en")
    ruler: Any = nlp.add_pipe("entity_ruler")
    ruler.add_patterns([{"label": "NAME", "pattern": pattern} for pattern in _RULES])
    return nlp


def relevant_sentences(passage: Passage, example: Example) -> str:
    """The marked evidence; MuSiQue's whole paragraph; else the sentences most like question and answer."""
    if passage.evidence or example.decomposition:
        return " ".join(passage.evidence) or passage.text
    wanted, sentences = stems(f"{example.question} {example.answer}"), split_sentences(passage.text)
    overlaps = [len(stems(sentence) & wanted) for sentence in sentences]
    best = max(overlaps, default=0)
    chosen = [s for s, overlap in zip(sentences, overlaps, strict=True) if overlap >= 0.75 * best]
    return "".join(chosen[: 2 if best else 1])


def split_keywords(question: Any, evidence: Sequence[Any], version: int = 1) -> dict[str, tuple[str, ...]]:
    """Both kinds, each in reading order, from spaCy documents."""
    seen = key(" ".join(document.text for document in evidence))
    phrases = [(token.i, token.text) for token in question if token.lower_ in WH_WORDS]
    phrases += [(e.start, e.text) for e in question.ents if version == 2 or key(e.text) in seen]
    for are_nouns, run in groupby(question, lambda t: _is_noun(t) and (version == 2 or key(t.text) in seen)):
        if are_nouns:  # "record label" is one keyword
            first, *rest = run
            phrases.append((first.i, question[first.i : first.i + 1 + len(rest)].text))
    asked = [phrase for _, phrase in sorted(phrases)]
    taken = set(map(key, asked))
    others = (entity.text for document in evidence for entity in document.ents)
    return {
        "question_keywords": _distinct(asked),
        "document_keywords": _distinct(name for name in others if key(name) not in taken),
    }


def _is_noun(token: Any) -> bool:
    """Outside names. Without a tagger, any content word that does not look like a past participle."""
    if token.ent_type_ or token.lower_ in WH_WORDS:
        return False
    if token.pos_:
        return token.pos_ in ("NOUN", "PROPN")
    return token.is_alpha and not token.is_stop and not token.lower_.endswith("ed")


def _distinct(phrases: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for phrase in phrases:
        first.setdefault(key(phrase), " ".join(phrase.split()))
    return tuple(phrase for words, phrase in first.items() if words.strip())


def annotate_keywords(examples: Sequence[Example], settings: ConstraintSettings) -> list[Example]:
    """Every example with its gold keywords. A record's own are kept."""
    done = list(examples)
    wanting = [
        n for n, e in enumerate(done) if e.question and not (e.question_keywords or e.document_keywords)
    ]
    if not wanting:
        return done
    nlp = pipeline(settings.keywords)
    for start in range(0, len(wanting), _AT_ONCE):
        block = {n: done[n] for n in wanting[start : start + _AT_ONCE]}
        evidence = [
            [relevant_sentences(p, e) for p in e.passages if not p.distractor] for e in block.values()
        ]
        texts = list(dict.fromkeys(text for own in evidence for text in own))
        needless = [name for name in nlp.pipe_names if name not in ("ner", "entity_ruler")]
        documents = dict(zip(texts, nlp.pipe(texts, disable=needless, batch_size=64), strict=True))
        for n, question, own in zip(
            block, nlp.pipe(e.question for e in block.values()), evidence, strict=True
        ):
            found = split_keywords(question, [documents[text] for text in own], settings.keyword_version)
            done[n] = done[n].model_copy(update=found)
    return done
