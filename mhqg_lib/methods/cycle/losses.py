"""CycleQAG's loss terms, as functions of tensors alone."""

from typing import Literal

from torch import Tensor
from torch.nn.functional import cross_entropy

Diversity = Literal["printed", "entropy"]


def negative_cross_entropy(logits: Tensor, gold: Tensor) -> Tensor:
    """Eq. 3 for each token. It is Eq. 4 without the minus sign."""
    return -cross_entropy(logits, gold, reduction="none")


def negative_entropy(logits: Tensor) -> Tensor:
    """What Eq. 3 is described as doing: this is lowest where the distribution is flat."""
    log_p = logits.log_softmax(-1)
    return (log_p.exp() * log_p).sum(-1)


def question_loss(logits: Tensor, gold: Tensor, weight: float, diversity: Diversity) -> Tensor:
    """λ NCE + (1 − λ) CE for each token."""
    nce = negative_cross_entropy(logits, gold) if diversity == "printed" else negative_entropy(logits)
    return weight * nce + (1 - weight) * cross_entropy(logits, gold, reduction="none")


def cycle_loss(answer_from_question: Tensor, question_from_answer: Tensor) -> Tensor:
    """Eq. 2: the mean of the QGA and QAG directions."""
    return (answer_from_question + question_from_answer) / 2


def similarity_loss(log_likelihoods: Tensor, similarities: Tensor) -> Tensor:
    """1 − similarity for each example, weighted by how the generator shares out its paraphrases' likelihood.

    Both are [examples, paraphrases]. Text has no gradient, so these weights are the only path to the model.
    """
    return (log_likelihoods.softmax(-1) * (1 - similarities.clamp(0, 1))).sum(-1)
