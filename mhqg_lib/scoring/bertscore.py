"""BERTScore F1 (Zhang et al. 2020) without idf weights, equal to the bert-score package's."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import cached_file

from mhqg_lib.engine.pretrained import quietly
from mhqg_lib.engine.runtime import pick_device
from mhqg_lib.errors import KitError
from mhqg_lib.scoring.baselines import baselines, short_name
from mhqg_lib.scoring.settings import ScoringSettings

_BATCH = 32
_PAIRS_IN_MEMORY = 1024

Embedded = tuple[torch.Tensor, torch.Tensor]
"""A text's unit vectors, one per token, and which of them count: all but the start and end markers."""


class BertScorer:
    def __init__(self, settings: ScoringSettings) -> None:
        name = settings.bertscore_model
        layer = settings.bertscore_layer or _tuned_layer(name)
        try:
            # RoBERTa's baselines assume a space before the first word; transformers 5 takes that only here.
            self.tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True, padding_side="right")
            self.encoder = _load_encoder(name, layer).to(pick_device())
        except (OSError, ValueError) as error:
            raise KitError(f"Cannot load the BERTScore model '{name}': {error}") from error
        known = baselines(name) if settings.bertscore_rescale else None
        self.baseline = 0.0 if known is None else float(known[layer])
        rescaled = "no" if known is None else "yes"
        self.signature = f"model:{_identity(name)}|layer:{layer}|rescaled:{rescaled}"

    @torch.inference_mode()
    def __call__(self, predictions: Sequence[str], references: Sequence[str]) -> np.ndarray:
        """Each pair's F1; 0 for an empty prediction."""
        values = np.zeros(len(predictions))
        # Pairs that share a reference go together, so that it is embedded once.
        items = sorted((i for i, text in enumerate(predictions) if text.strip()), key=references.__getitem__)
        for start in tqdm(range(0, len(items), _PAIRS_IN_MEMORY), "BERTScore", leave=False, delay=10):
            block = items[start : start + _PAIRS_IN_MEMORY]
            embedded = self._embed(sorted({text for i in block for text in (predictions[i], references[i])}))
            for i in block:
                if (f1 := _f1(embedded[predictions[i]], embedded[references[i]])) is not None:
                    values[i] = (f1 - self.baseline) / (1 - self.baseline)
        return values

    def _embed(self, texts: list[str]) -> dict[str, Embedded]:
        # A tokenizer that states no limit has a huge one; RoBERTa reserves two of its positions.
        limit = self.tokenizer.model_max_length
        if limit > (positions := getattr(self.encoder.config, "max_position_embeddings", 514)):
            limit = positions - 2
        ids = self.tokenizer([text.strip() for text in texts], truncation=True, max_length=limit).input_ids
        markers = (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id)
        by_length = sorted(zip(texts, ids, strict=True), key=lambda pair: len(pair[1]))
        embedded = {}
        for start in range(0, len(texts), _BATCH):
            batch = by_length[start : start + _BATCH]
            inputs = self.tokenizer.pad({"input_ids": [row for _, row in batch]}, return_tensors="pt")
            states = self.encoder(**inputs.to(self.encoder.device)).last_hidden_state
            states = torch.nn.functional.normalize(states, dim=-1).cpu()
            for (text, row), vectors in zip(batch, states, strict=True):
                words = torch.tensor([token not in markers for token in row], dtype=torch.bool)
                embedded[text] = vectors[: len(row)], words
        return embedded


def _f1(prediction: Embedded, reference: Embedded) -> float | None:
    """Match each token to its nearest on the other side. None if the tokenizer left nothing of a text."""
    (predicted, predicted_words), (wanted, wanted_words) = prediction, reference
    if not (predicted_words.any() and wanted_words.any()):
        return None
    cosines = predicted @ wanted.T
    precision, recall = cosines.amax(1)[predicted_words].mean(), cosines.amax(0)[wanted_words].mean()
    return float(2 * precision * recall / (precision + recall))


def _tuned_layer(name: str) -> int:
    from bert_score.utils import model2layers  # Slow to import: it brings matplotlib and pandas.

    return model2layers[short_name(name)]


def _load_encoder(name: str, layer: int) -> Any:
    """The model's first `layer` layers; the rest are never read."""
    config = AutoConfig.from_pretrained(name)
    if layer > config.num_hidden_layers:
        raise KitError(f"`bertscore_layer` is {layer}, but '{name}' has {config.num_hidden_layers} layers.")
    config.num_hidden_layers = layer
    with quietly():  # Or it lists every weight left out on purpose.
        model, report = AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True
        )
    if absent := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise KitError(f"The BERTScore model '{name}' lacks {len(absent)} weights, such as {absent[0]}.")
    return model.get_encoder() if config.is_encoder_decoder else model


def _identity(name: str) -> str:
    """A Hub model's name and commit, or a hash of a folder's weights: never a path."""
    if not Path(name).is_dir():
        snapshot = Path(cached_file(name, "config.json")).parent  # The cache names it after the commit.
        return f"{short_name(name)}@{snapshot.name[:8]}"
    digest = hashlib.sha256()
    for path in sorted([*Path(name).glob("*.safetensors"), *Path(name).glob("*.bin")]):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"folder@{digest.hexdigest()[:8]}"
