"""How much several questions for one input differ from each other."""

from collections.abc import Sequence
from itertools import permutations

from mhqg_lib.errors import KitError
from mhqg_lib.scoring.scorer import score
from mhqg_lib.scoring.tokens import RECIPES


def distinct(groups: Sequence[Sequence[str]], n: int = 2) -> float:
    """The percentage of each group's n-grams that are different, over all groups. Higher is more varied."""
    different = total = 0
    for group in groups:
        texts = map(RECIPES["default"].tokenise, group)
        grams = [tuple(words[i : i + n]) for words in texts for i in range(len(words) - n + 1)]
        different, total = different + len(set(grams)), total + len(grams)
    return 100 * different / max(total, 1)


def self_bleu(groups: Sequence[Sequence[str]]) -> float:
    """Corpus BLEU-4 of each question against each other one of its group. Lower is more varied."""
    pairs = [pair for group in groups for pair in permutations([text for text in group if text.strip()], 2)]
    if not pairs:
        raise KitError("Self-BLEU needs at least two questions for one input. Set decoding.samples.")
    return score([a for a, _ in pairs], [b for _, b in pairs])["bleu4"].value
