"""ROUGE-L (Lin 2004), equal to coco-caption's."""

from mhqg_lib.scoring.tokens import Tokens

_BETA = 1.2  # Recall counts for a little more than precision.


def rouge_l(prediction: Tokens, reference: Tokens) -> float:
    common = _longest_common_subsequence(prediction, reference)
    return common and (1 + _BETA**2) * common / (len(prediction) + _BETA**2 * len(reference))


def _longest_common_subsequence(a: Tokens, b: Tokens) -> int:
    """Bit-parallel: one integer holds a row of the usual table, with a zero bit where the row steps up."""
    places: dict[str, int] = {}
    for place, word in enumerate(a):
        places[word] = places.get(word, 0) | 1 << place
    row = full = (1 << len(a)) - 1
    for word in b:
        if matches := row & places.get(word, 0):
            row = (row + matches) | (row - matches)
    return len(a) - (row & full).bit_count()
