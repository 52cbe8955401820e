"""The plain method on a decoder-only model, tuned with LoRA (DPKG's appendix C.2; RUBY's Table 1)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from mhqg_lib.engine import generation
from mhqg_lib.engine.batching import Item, pad
from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.decoding import Tokens
from mhqg_lib.engine.hub import locate
from mhqg_lib.engine.pretrained import load_model, load_tokenizer
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example
from mhqg_lib.methods.plain import Plain, PlainConstrained
from mhqg_lib.methods.settings import MethodSettings


class Causal(nn.Module):
    """A `transformers` language model. Rows are padded on the left, so that all targets end together."""

    def __init__(self, pretrained: Any, end: int) -> None:
        super().__init__()
        self.pretrained, self.end = pretrained, end
        pretrained.generation_config = transformers.GenerationConfig()  # the model's own may sample

    def nll(self, items: Sequence[Item]) -> Tensor:
        """The negative log-likelihood of each target token, item after item."""
        tokens, real = self._padded([item.source + item.target[:-1] for item in items])
        targets, wanted = self._padded([item.target for item in items])
        positions = (real.cumsum(1) - 1).clamp(min=0)
        logits = self.pretrained(
            tokens,
            attention_mask=real,
            position_ids=positions,
            logits_to_keep=targets.shape[1],
            use_cache=False,
        ).logits
        return cross_entropy(logits[wanted].float(), targets[wanted], reduction="none")

    def decode(self, items: Sequence[Item], settings: Decoding, seed: int) -> list[list[Tokens]]:
        tokens, real = self._padded([item.source for item in items])
        how: dict[str, Any] = {"do_sample": False, "num_beams": settings.beams}
        if settings.samples:
            how = {"do_sample": True, "top_k": 0, "epsilon_cutoff": settings.epsilon}
            how |= settings.model_dump(include={"temperature", "top_p"})
        elif settings.beams > 1:
            how["length_penalty"] = settings.length_penalty
        torch.manual_seed(seed)
        rows = self.pretrained.generate(
            tokens,
            attention_mask=real.long(),
            max_new_tokens=settings.max_tokens,
            num_return_sequences=settings.width,
            eos_token_id=self.end,
            pad_token_id=self.end,
            **how,
        )
        return rows[:, tokens.shape[1] :].unflatten(0, (len(items), -1)).tolist()

    def _padded(self, rows: Sequence[list[int]]) -> tuple[Tensor, Tensor]:
        tokens, real = pad([row[::-1] for row in rows], self.end, self.pretrained.device)
        return tokens.flip(1), real.flip(1)


class LoraOptions(Plain.Options):
    rank: PositiveInt = 16
    """The rank of the update to each linear layer. Its scale, alpha over rank, is 2."""


class Lora(Plain):
    Options: Any = LoraOptions

    @classmethod
    def revision(cls, settings: MethodSettings) -> str:
        source = locate(settings.backbone)
        if source.family in ("t5", "bart"):
            raise KitError(
                f"LoRA needs a decoder-only backbone, such as HuggingFaceTB/SmolLM2-135M-Instruct, "
                f"not '{settings.backbone}'."
            )
        return source.revision

    def prompt(self, example: Example) -> str:
        return f"{super().prompt(example)} Question:"

    def target(self, question: str) -> list[int]:
        return [*self.tokenizer.encode_piece(question), self.model.end]

    def open_weights(self, folder: Path | None) -> None:
        name = str(folder or self.settings.backbone)
        self.revision(self.settings.model_copy(update={"backbone": name}))
        self.tokenizer = load_tokenizer(name)
        self.model = Causal(load_model(name, "AutoModelForCausalLM"), self.tokenizer.pretrained.eos_token_id)

    def train(self, train: Sequence[Example], validation: Sequence[Example], folder: Path) -> History:
        """Afterwards the update is merged in, so the saved model is an ordinary one."""
        from peft import LoraConfig, get_peft_model

        torch.manual_seed(self.seed)
        rank = self.options.rank
        adapted = get_peft_model(
            self.model.pretrained, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        )
        try:
            return super().train(train, validation, folder)
        finally:
            self.model.pretrained = adapted.merge_and_unload()

    def decode(
        self, examples: Sequence[Example], decoding: Decoding, journal: Path | None
    ) -> list[list[str]]:
        items = [self.source_item(example) for example in examples]
        outputs = generation.generate(self.model, items, decoding, self.seed, journal, Causal.decode)
        return self.texts_of(outputs, examples)


class LoraConstrained(Lora, PlainConstrained):
    """With RUBY's constraints in the prompt."""
