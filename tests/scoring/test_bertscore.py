"""BERTScore against the bert-score package."""

import re
import shutil
from importlib.resources import files

import pytest
import torch
from bert_score import BERTScorer
from transformers import AutoConfig, AutoModel, AutoTokenizer

from mhqg_lib.errors import KitError
from mhqg_lib.scoring import ScoringSettings, bertscore, missing_pieces, score

ROBERTA = "distilbert/distilroberta-base"
PREDICTIONS = ["Who founded the mill?", " Which river flows past Łódź? ", "Bananas.", "Who founded the mill?"]
REFERENCES = [
    "Who built the old mill?",
    "Through which city does it flow?",
    "Who built the old mill?",
    "Who?",
]


def bertscore_of(model, predictions=PREDICTIONS, references=REFERENCES, **options):
    settings = ScoringSettings(metrics=["bertscore"], bertscore_model=str(model), **options)
    return score(predictions, references, settings)["bertscore"]


def package_f1(oracle):
    return 100 * oracle.score(PREDICTIONS, REFERENCES)[2].numpy()


def save_tiny(folder, kind, **sizes):
    tokenizer = AutoTokenizer.from_pretrained(ROBERTA, add_prefix_space=True)
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), num_hidden_layers=2, **sizes)
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    sizes = {"hidden_size": 24, "intermediate_size": 8, "max_position_embeddings": 40}
    return save_tiny(tmp_path_factory.mktemp("encoder"), "roberta", **sizes)


@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")  # from the package
@pytest.mark.parametrize("model", [ROBERTA, "distilbert/distilbert-base-uncased"])
def test_a_namespaced_model_equals_the_package(model, monkeypatch):
    monkeypatch.setattr(bertscore, "_BATCH", 2)
    monkeypatch.setattr(bertscore, "_PAIRS_IN_MEMORY", 3)
    name = model.split("/")[1]
    baseline = files("bert_score") / "rescale_baseline" / "en" / f"{name}.tsv"
    oracle = BERTScorer(model, num_layers=5, lang="en", rescale_with_baseline=True, baseline_path=baseline)
    # The package asks for the space on each call, which transformers 5 ignores.
    oracle._tokenizer = AutoTokenizer.from_pretrained(model, add_prefix_space=True)

    result = bertscore_of(model, [*PREDICTIONS, "", " "], [*REFERENCES, "Who?", "Why?"])
    assert result.per_item() == pytest.approx([*package_f1(oracle), 0, 0], abs=1e-2)
    assert re.search(rf"model:{name}@[0-9a-f]{{8}}\|layer:5\|rescaled:yes", result.signature)


def test_robertas_first_word_gets_its_space():
    tokenizer = bertscore.BertScorer(ScoringSettings(bertscore_model=ROBERTA, bertscore_layer=1)).tokenizer
    assert tokenizer.tokenize("Who won") == ["ĠWho", "Ġwon"]


def test_a_folder_equals_the_package_wherever_it_lies(tiny, tmp_path):
    result = bertscore_of(tiny, bertscore_layer=1, bertscore_rescale=False)
    assert result.per_item() == pytest.approx(package_f1(BERTScorer(str(tiny), num_layers=1)), abs=1e-3)
    moved = shutil.copytree(tiny, tmp_path / "moved")
    assert bertscore_of(moved, bertscore_layer=1, bertscore_rescale=False).signature == result.signature


def test_an_encoder_decoder_folder_uses_its_encoder(tmp_path):
    folder = save_tiny(tmp_path, "bart", d_model=16, encoder_ffn_dim=8, decoder_ffn_dim=8, decoder_layers=1)
    result = bertscore_of(folder, bertscore_layer=1, bertscore_rescale=False)
    assert result.per_item() == pytest.approx(package_f1(BERTScorer(str(folder), num_layers=1)), abs=1e-3)


def test_overlong_and_all_empty_predictions(tiny):
    options = {"bertscore_layer": 2, "bertscore_rescale": False}
    assert bertscore_of(tiny, ["why " * 900], ["why " * 900], **options).value == pytest.approx(100)
    assert bertscore_of(tiny, [""], ["Why?"], **options).value == 0


@pytest.mark.parametrize("options", [{}, {"bertscore_layer": 1}, {"bertscore_rescale": False}])
def test_a_folder_needs_a_layer_and_no_rescaling(tiny, options):
    (message,) = missing_pieces(ScoringSettings(metrics="bertscore", bertscore_model=str(tiny), **options))
    assert "`bertscore_layer` and `bertscore_rescale: false`" in message


def test_unusable_models_are_refused(tiny, tmp_path):
    with pytest.raises(KitError, match="has 2 layers"):
        bertscore_of(tiny, bertscore_layer=3, bertscore_rescale=False)
    with pytest.raises(KitError, match="Cannot load"):
        bertscore_of(tmp_path, bertscore_layer=1, bertscore_rescale=False)
    deeper = shutil.copytree(tiny, tmp_path / "deeper")
    AutoConfig.from_pretrained(tiny, num_hidden_layers=3).save_pretrained(deeper)
    with pytest.raises(KitError, match="lacks 16 weights"):
        bertscore_of(deeper, bertscore_layer=3, bertscore_rescale=False)
