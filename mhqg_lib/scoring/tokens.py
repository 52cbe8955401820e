"""Recipes: how a text becomes the tokens that BLEU, ROUGE-L and METEOR compare."""

from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

Tokens = Sequence[str]

_split_word = Tokenizer13a()


@dataclass(frozen=True)
class Recipe:
    lower: bool
    split_13a: bool

    @property
    def signature(self) -> str:
        return f"case:{'lower' if self.lower else 'kept'}|tok:{'13a' if self.split_13a else 'none'}"

    def tokenise(self, text: str) -> Tokens:
        if self.lower:
            text = text.lower()
        if not self.split_13a:
            return text.split()
        # Rejoining hyphenated lines is 13a's only rule that looks past a word, so plain words can skip it.
        words = text.replace("-\n", "").split()
        return " ".join([word if word.isalnum() else _split_word(word) for word in words]).split()


RECIPES = {
    "default": Recipe(lower=True, split_13a=True),
    "cased": Recipe(lower=False, split_13a=True),
    "tokenised": Recipe(lower=False, split_13a=False),
}
