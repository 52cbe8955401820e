import json

import pytest
import torch
from mock_llm import MockLlm
from tiny import smoke_run

from mhqg_lib.data.starter import load_starter
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.errors import KitError
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.lora import Lora, LoraConstrained
from mhqg_lib.methods.settings import MethodSettings

EXAMPLES = load_starter()["train"][:3]


def settings(backbone="tiny-random-llama", source_tokens=400):
    return MethodSettings(
        backbone=backbone,
        source_tokens=source_tokens,
        training={"epochs": 3, "learning_rate": 2e-3, "precision": "fp32", "warmup": 0},
        decoding={"max_tokens": 5, "precision": "fp32"},
    )


@torch.no_grad()
def test_the_padded_loss_is_that_of_transformers_on_each_example_alone():
    lora = Lora(settings(source_tokens=1500))
    items = lora.training_items(EXAMPLES)
    for item, ours in zip(items, lora.model.nll(items).split([len(i.target) for i in items]), strict=True):
        labels = torch.tensor([[-100] * len(item.source) + item.target])
        theirs = lora.model.pretrained(torch.tensor([item.source + item.target]), labels=labels).loss
        assert ours.mean() == pytest.approx(theirs.item(), rel=1e-4)


@pytest.mark.parametrize("backbone", ["tiny-random-llama", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_lora_changes_only_linear_layers_by_a_low_rank_and_is_saved_merged(backbone, tmp_path):
    lora = Lora(settings(backbone, 160).model_copy(update={"options": {"rank": 2}}))
    before = {
        name: weight.clone()
        for name, weight in lora.model.named_parameters()
        if ".0." in name or "embed" in name
    }
    history = lora.fit(EXAMPLES[:1], EXAMPLES[:1])
    assert history.validation[-1]["loss"] < history.train[0]["loss"]
    for name, old in before.items():
        change = lora.model.get_parameter(name).detach() - old.detach()
        assert (torch.linalg.matrix_rank(change, rtol=1e-2) == 2) if "proj" in name else not change.any()
    lora.save(tmp_path)
    assert Method.load(tmp_path).generate(EXAMPLES[:2]) == [lora.generate([e])[0] for e in EXAMPLES[:2]]


def test_beams_and_samples_give_that_many_candidates():
    lora = LoraConstrained(settings())
    assert EXAMPLES[0].intent in lora.prompt(EXAMPLES[0])
    for search in ({"beams": 3}, {"samples": 3, "epsilon": 0.001}):
        assert list(map(len, lora.candidates(EXAMPLES[:2], Decoding(max_tokens=3, **search)))) == [3, 3]


def test_lora_refuses_an_encoder_decoder():
    with pytest.raises(KitError, match="decoder-only"):
        Lora(settings("tiny-random-t5"))


def prompted_run(folder, server, method, **overrides):
    experiment = {"name": "asked", "method": method, "dataset": "starter", "overrides": overrides}
    llm = server and server.settings().model_dump()
    return smoke_run(folder, experiments=[experiment], reader=None, llm=llm)


@pytest.mark.parametrize(("method", "shots"), [("prompted", 0), ("prompted_keywords", 1)])
def test_a_prompt_holds_its_shots_and_keywords_but_never_the_gold_question(tmp_path, method, shots):
    prompts = []

    def reply(prompt):
        prompts.append(prompt)
        return {"question": f"Question {len(prompt)}?"}

    with MockLlm(reply) as server:
        overrides = {"options.shots": shots, "constraints.gold_keywords": bool(shots)}
        run = prompted_run(tmp_path, server, method, **overrides)
        (experiment,) = run.experiments
        assert run.problems() == []
        assert sorted(run.generate(experiment)["predictions"]) == sorted(
            f"Question {len(p)}?" for p in prompts
        )
    train, test = (run.examples("starter", split) for split in ("train", "test"))
    for prompt in prompts:
        assert not any(json.dumps(e.question, ensure_ascii=False) in prompt for e in test)
        assert sum(json.dumps(e.question, ensure_ascii=False) in prompt for e in train) == shots
        assert prompt.count('"question_keywords"') == 2 * shots
    assert "127.0.0.1" not in "".join(path.read_text() for path in run.model_folder(experiment).iterdir())
    with pytest.raises(KitError, match="needs an LLM endpoint"):
        Method.load(run.model_folder(experiment)).generate(test)


def test_what_a_prompted_method_lacks_is_found_before_any_work(tmp_path):
    assert "llm.base_url" in prompted_run(tmp_path, None, "prompted").problems()[0]
    assert "gold_keywords" in prompted_run(tmp_path, None, "prompted_keywords").problems()[0]
