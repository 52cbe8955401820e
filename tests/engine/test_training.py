import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tiny import FAMILIES, largest_difference, random_items, trainer
from transformers import get_linear_schedule_with_warmup

from mhqg_lib.engine.batching import Item, pad, training_batches
from mhqg_lib.engine.dropout import Dropout
from mhqg_lib.engine.pretrained import load_model
from mhqg_lib.engine.settings import Training
from mhqg_lib.engine.training import learning_rate
from mhqg_lib.errors import KitError

TRAIN, VALIDATION = random_items(27), random_items(9, seed=1)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("tokens_per_pass", [10_000, 50], ids=["whole", "accumulated"])
def test_equals_a_textbook_loop_on_the_transformers_model(family, tokens_per_pass, tmp_path):
    ours = trainer(family, epochs=2, dropout=0, warmup=0, weight_decay=0, tokens_per_pass=tokens_per_pass)
    history = ours.fit(TRAIN, [], tmp_path)

    stock, losses = load_model(family), []
    optimizer = torch.optim.AdamW(stock.parameters(), 1e-2, weight_decay=0)
    schedule = get_linear_schedule_with_warmup(optimizer, 0, 8)
    for epoch in range(2):
        for batch in training_batches([len(item.source) for item in TRAIN], 8, f"0/{epoch}"):
            tokens, real = pad([TRAIN[i].source for i in batch], 0, stock.device)
            labels, _ = pad([TRAIN[i].target for i in batch], -100, stock.device)
            loss = stock(tokens, attention_mask=real, labels=labels).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(stock.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            losses.append(loss.item())
    assert [step["loss"] for step in history.train] == pytest.approx(losses, abs=1e-3)


def test_the_rate_warms_up_then_falls_and_no_step_is_wasted():
    rates = [learning_rate(step, 6, Training(learning_rate=1, warmup=0.3)) for step in range(6)]
    assert rates == pytest.approx([0.5, 1, 1, 0.75, 0.5, 0.25])
    assert learning_rate(0, 1, Training(learning_rate=1)) == 1


def test_stops_early_and_keeps_the_best_weights(tmp_path):
    unlike = [Item(item.source, [200, 201, 202]) for item in VALIDATION]  # training makes these less likely
    ours = trainer(epochs=50, patience=2)
    history = ours.fit(TRAIN, unlike, tmp_path)
    losses = [check["loss"] for check in history.validation]
    assert len(losses) == losses.index(min(losses)) + 3 < 50
    assert ours.evaluate(unlike)["loss"] == pytest.approx(min(losses))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["best.safetensors", "last.safetensors"]


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    settings = {"epochs": 8, "checkpoint_minutes": 0, "patience": 99, "tokens_per_pass": 100}
    script = f"""
import pathlib, sys, time
from tiny import random_items, trainer
ours = trainer(**{settings})
loss = ours.objective.loss
def slow(*items):
    time.sleep(0.05)
    return loss(*items)
ours.objective.loss = slow
ours.fit(random_items(27), random_items(9, seed=1), pathlib.Path(sys.argv[1]))
"""
    paths = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    killed = tmp_path / "killed"
    with subprocess.Popen(
        [sys.executable, "-c", script, killed], env=os.environ | {"PYTHONPATH": paths}
    ) as child:
        while child.poll() is None and not (killed / "best.safetensors").exists():
            time.sleep(0.01)
        time.sleep(0.3)
        child.kill()
    assert 4 <= int(load_file(killed / "last.safetensors")["pretrained.shared.weight/step"]) < 32

    resumed, whole = trainer(**settings), trainer(**settings)
    histories = resumed.fit(TRAIN, VALIDATION, killed), whole.fit(TRAIN, VALIDATION, tmp_path / "whole")
    assert largest_difference(resumed.model, whole.model) == 0
    assert histories[0].train == histories[1].train


def test_a_checkpoint_of_other_data_or_settings_is_refused(tmp_path):
    done = trainer(epochs=1).fit(TRAIN, VALIDATION, tmp_path)
    assert trainer(epochs=1, tokens_per_pass=50).fit(TRAIN, VALIDATION, tmp_path).train == done.train
    for other, items in (trainer(epochs=2), TRAIN), (trainer(epochs=1), TRAIN[1:]):
        with pytest.raises(KitError, match="other data or settings"):
            other.fit(items, VALIDATION, tmp_path)


def test_a_damaged_checkpoint_is_named(tmp_path):
    trainer(epochs=1).fit(TRAIN, VALIDATION, tmp_path)
    last = tmp_path / "last.safetensors"
    last.write_bytes(last.read_bytes()[:-100])
    with pytest.raises(KitError, match=r"last\.safetensors is damaged"):
        trainer(epochs=1).fit(TRAIN, VALIDATION, tmp_path)


def test_a_loss_that_is_not_finite_stops_before_it_reaches_the_weights(tmp_path):
    ours = trainer()
    loss = ours.objective.loss
    ours.objective.loss = lambda *items: {"question": loss(*items)["question"] * torch.nan}
    with pytest.raises(KitError, match="not finite at step 1"):
        ours.fit(TRAIN, VALIDATION, tmp_path)
    assert largest_difference(ours.model, trainer().model) == 0


def test_running_out_of_memory_names_the_setting(tmp_path):
    ours = trainer()
    ours.objective.loss = lambda *_: torch.empty(2**58)
    with pytest.raises(KitError, match=r"training\.tokens_per_pass"):
        ours.fit(TRAIN, VALIDATION, tmp_path)


@pytest.mark.parametrize("family", FAMILIES)
def test_bf16_follows_fp32(family, tmp_path):
    runs = [trainer(family, precision=p).fit(TRAIN, VALIDATION, tmp_path / p) for p in ("fp32", "bf16")]
    exact, rough = ([check["loss"] for check in run.validation] for run in runs)
    assert rough != exact
    assert rough == pytest.approx(exact, abs=0.1)
    assert rough[-1] < rough[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_training_attention_equals_the_fused_kernel(family):
    model = trainer(family, dropout=1e-12).model
    assert torch.allclose(model.train().nll(TRAIN), model.eval().nll(TRAIN), atol=1e-4)


def test_dropout_masks_are_fair_and_independent():
    torch.manual_seed(0)
    masks = torch.stack([Dropout(0.1)(torch.ones(2000)) for _ in range(500)])
    assert masks.unique().tolist() == pytest.approx([0, 1 / 0.9])
    assert float(masks.mean()) == pytest.approx(1, abs=0.002)
    assert float(masks.mean(0).std()) == pytest.approx((0.1 / 0.9 / 500) ** 0.5, rel=0.1)
    assert float((torch.corrcoef(masks) - torch.eye(500)).abs().quantile(0.999)) < 0.09
