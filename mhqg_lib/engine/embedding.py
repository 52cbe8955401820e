"""Sentence embeddings by a sentence-transformers model: the mean of its token states, at unit length."""

from collections.abc import Sequence

import numpy as np
import torch

from mhqg_lib.engine.batching import pad, passes
from mhqg_lib.engine.pretrained import load_model, load_tokenizer
from mhqg_lib.engine.runtime import computing, pick_device
from mhqg_lib.engine.settings import Precision


class Embedder:
    def __init__(self, name: str, tokens: int = 256, precision: Precision = "fp32") -> None:
        """Only a text's first `tokens` count."""
        self.tokenizer, self.tokens = load_tokenizer(name).pretrained, tokens
        self.precision = precision
        self.model = load_model(name, "AutoModel").to(pick_device())

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        vectors = np.zeros((len(texts), self.model.config.hidden_size), np.float32)
        rows = self.tokenizer(list(texts), truncation=True, max_length=self.tokens).input_ids if texts else []
        for batch in passes([len(row) for row in rows], 4096):
            tokens, real = pad([rows[i] for i in batch], self.tokenizer.pad_token_id, self.model.device)
            with computing(self.precision, self.model.device, "the number of passages"):
                states = self.model(tokens, attention_mask=real).last_hidden_state.float()
            vectors[batch] = torch.nn.functional.normalize((states * real[..., None]).sum(1)).cpu().numpy()
        return vectors
