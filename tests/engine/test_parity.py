"""The backbone and the decoder against `transformers`, on real weights."""

import pytest
import torch
from transformers import GenerationConfig

from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.engine.batching import Item, pad
from mhqg_lib.engine.decoding import decode
from mhqg_lib.engine.pretrained import load_model, load_tokenizer
from mhqg_lib.engine.settings import Decoding

PAIRS = [
    (
        "Write a question. Answer: Orrin. The river Orrin flows past the mill at Dunmere.",
        "What flows by the mill?",
    ),
    (
        "summarize: Ada Venn built the lighthouse in 1871. It burned down twice, and was rebuilt in stone.",
        "Who?",
    ),
    ("translate English to German: The ferry leaves at noon.", "Die Fähre legt am Mittag von der Insel ab."),
    ("Is a whale a fish?", "No, it is a mammal."),
    ("Name the capital of France and the river on which it stands.", "Paris, on the Seine"),
]
MODELS = [
    "google-t5/t5-small",
    "google/flan-t5-small",
    "facebook/bart-base",
    "tiny-random-t5",
    "tiny-random-bart",
]


@pytest.fixture(scope="module", params=MODELS)
def case(request):
    stock, tokenizer = load_model(request.param), load_tokenizer(request.param)
    config = stock.config
    # BART's own generation config turns on beams and n-gram blocking.
    stock.generation_config = GenerationConfig(
        decoder_start_token_id=config.decoder_start_token_id,
        eos_token_id=config.eos_token_id,
        pad_token_id=config.pad_token_id,
    )
    items = [Item(tokenizer.encode(source), tokenizer.encode(target)) for source, target in PAIRS]
    tokens, real = pad([item.source for item in items], config.pad_token_id, stock.device)
    return stock, Backbone(stock), items, {"input_ids": tokens, "attention_mask": real.long()}


def test_logits_equal(case):
    stock, ours, items, inputs = case
    labels, real = pad([item.target for item in items], -100, stock.device)
    with torch.no_grad():
        expected = stock(**inputs, labels=labels)
        assert (ours.target_logits(items)[0] - expected.logits[real]).abs().max() < 1e-4
        assert ours.nll(items).mean() == pytest.approx(float(expected.loss), abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [{}, {"beams": 4}, {"beams": 3, "length_penalty": 0.4}],
    ids=["greedy", "beam", "length-penalty"],
)
def test_decoded_tokens_equal(case, options):
    stock, ours, items, inputs = case
    settings = Decoding(max_tokens=20, **options)
    width, end = settings.width, stock.config.eos_token_id
    search = {"num_beams": width, "length_penalty": settings.length_penalty} if width > 1 else {}
    rows = stock.generate(**inputs, max_new_tokens=20, num_return_sequences=width, **search)[:, 1:].tolist()
    expected = [row[: row.index(end) + 1] if end in row else row for row in rows]
    assert [row for found in decode(ours, items, settings) for row in found] == expected
