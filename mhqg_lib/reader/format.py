"""UnifiedQA's one input format for every kind of question, and the way back from its output."""

from difflib import SequenceMatcher
from string import ascii_lowercase

from mhqg_lib.examples import NO_ANSWER, Example, Passage

SEPARATOR = " \\n "
"""A backslash and an n, as UnifiedQA was trained. A real newline would vanish in T5's tokenizer."""


def for_reading(example: Example) -> Example:
    """What a reader may see: the question, its options and the passages' text. No answer, no marks."""
    passages = tuple(Passage(title=p.title, text=p.text) for p in example.passages)
    return Example(
        id=example.id, passages=passages, answer="", question=example.question, options=example.options
    )


def fields(example: Example) -> list[str]:
    """The question, then the options and the context if there are any, all in lower case."""
    options = " ".join(
        f"({letter}) {text}" for letter, text in zip(ascii_lowercase, example.options, strict=False)
    )
    context = " ".join(passage.titled for passage in example.passages)
    return [text.lower() for text in (example.question or "", options, context) if text]


def prose(example: Example) -> tuple[str, str]:
    """The passages, which may be cut, and the request after them."""
    options = f" Options: {'; '.join(example.options)}" if example.options else ""
    return (
        f"Passages: {' '.join(passage.titled for passage in example.passages)}",
        f"Using these passages, answer this question, or say unanswerable. "
        f"Question: {example.question}{options}",
    )


def as_answer(output: str, example: Example) -> str:
    """The option nearest to the output, if there are options. UnifiedQA's own refusal is `no answer>`."""
    if example.options:
        return max(
            example.options, key=lambda option: SequenceMatcher(None, option.lower(), output.lower()).ratio()
        )
    return NO_ANSWER if output.lower().strip("<«> ") == "no answer" else output
