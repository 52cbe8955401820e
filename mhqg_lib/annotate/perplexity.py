"""How fluent texts are to a causal language model. The paper's Table 10 compares intents with questions."""

import math
from collections.abc import Mapping, Sequence

from mhqg_lib.engine.hub import locate
from mhqg_lib.errors import KitError

GPT2 = "openai-community/gpt2"
_BATCH = 16


def perplexities(groups: Mapping[str, Sequence[str]], model_name: str = GPT2) -> dict[str, float]:
    """For each group, the mean perplexity of its texts, each read after a start token. NaN if it has none."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from mhqg_lib.engine.pretrained import quietly

    locate(model_name)
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    if (start := tokenizer.bos_token_id) is None:
        raise KitError(
            f"Perplexity needs a causal model with a start token, such as {GPT2}, not '{model_name}'."
        )
    with quietly():
        model = AutoModelForCausalLM.from_pretrained(model_name).eval()

    @torch.no_grad()
    def measure(texts: Sequence[str]) -> torch.Tensor:
        encoded = tokenizer(list(texts), add_special_tokens=False)["input_ids"]
        rows = [torch.tensor([start, *ids]) for ids in encoded]
        # Padding comes after the text, where a causal model cannot see it.
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-100)
        logits, targets = model(padded[:, :-1].clamp(min=0)).logits.float(), padded[:, 1:]
        losses = torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none")
        return (losses.view_as(targets).sum(1) / (targets >= 0).sum(1)).exp()

    def mean(texts: list[str]) -> float:
        batches = [measure(texts[n : n + _BATCH]) for n in range(0, len(texts), _BATCH)]
        return torch.cat(batches).mean().item() if batches else math.nan

    return {name: mean(sorted(filter(str.strip, texts), key=len)) for name, texts in groups.items()}
