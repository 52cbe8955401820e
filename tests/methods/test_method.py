import pytest
import torch
from tiny import FAMILIES, largest_difference
from transformers import AutoModelForSeq2SeqLM

from mhqg_lib.data.starter import load_starter
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, Passage
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.plain import Plain
from mhqg_lib.methods.registry import find_method
from mhqg_lib.methods.settings import MethodSettings

EXAMPLES = load_starter()["train"][:8]
GATED = """
import torch
from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.methods.plain import Plain

class GatedBackbone(Backbone):
    def __init__(self, pretrained):
        super().__init__(pretrained)
        self.gates = torch.nn.Parameter(torch.ones(len(self.decoder.layers)))

    def read_source(self, index, states, memory):
        return self.gates[index] * super().read_source(index, states, memory)

class Gated(Plain):
    def build_model(self, pretrained):
        return GatedBackbone(pretrained)
"""


def settings(backbone="tiny-random-bart", **more):
    return MethodSettings(backbone=backbone, training={"epochs": 1}, decoding={"max_tokens": 6}, **more)


class Snoop(Plain):
    """Puts everything that it is handed into its prompt."""

    def prompt(self, example):
        return str(example.to_record())


@pytest.mark.parametrize("kind", [Plain, Snoop])
@pytest.mark.parametrize("source_tokens", [1024, 300], ids=["whole", "cut"])
def test_deleting_all_that_comes_from_the_gold_question_changes_nothing(kind, source_tokens):
    method = kind(settings(source_tokens=source_tokens))
    bare = [
        Example(id=e.id, answer=e.answer, passages=[Passage(title=p.title, text=p.text) for p in e.passages])
        for e in EXAMPLES
    ]
    assert [method.source_item(e) for e in EXAMPLES] == [method.source_item(e) for e in bare]
    assert method.generate(EXAMPLES) == method.generate(bare)


def test_a_declared_field_is_seen_and_required():
    class Typed(Snoop):
        uses = ("type",)

    method = Typed(settings(source_tokens=1024))
    assert "'type': 'bridge'" in method.tokenizer.decode(method.source_item(EXAMPLES[0]).source)
    with pytest.raises(KitError, match="has no type"):
        method.generate([EXAMPLES[0].model_copy(update={"type": None})])


def test_cuts_are_counted():
    method = Plain(settings(source_tokens=200, target_tokens=20))
    items = [method.training_item(example) for example in EXAMPLES]
    assert method.counts == {"inputs cut to source_tokens": 8, "questions cut to target_tokens": 8}
    assert all(len(i.source) <= 200 and len(i.target) == 20 and i.target[-1] == 1 for i in items)


@pytest.mark.parametrize("backbone", [*FAMILIES, "google/flan-t5-small"])
def test_a_saved_model_opens_elsewhere_and_in_transformers(backbone, tmp_path):
    method = Plain(settings(backbone, source_tokens=150, options={"titles": False}))
    method.fit(EXAMPLES[:2], [])
    method.save(tmp_path / "here")
    folder = (tmp_path / "here").rename(tmp_path / "there")
    loaded = Method.load(folder)
    assert loaded.settings == method.settings
    assert loaded.generate(EXAMPLES[:2]) == method.generate(EXAMPLES[:2])
    item = method.training_item(EXAMPLES[0])
    stock = AutoModelForSeq2SeqLM.from_pretrained(folder)
    logits = stock(torch.tensor([item.source]), labels=torch.tensor([item.target])).logits[0]
    assert torch.allclose(logits, method.model.target_logits([item])[0], atol=1e-4)


def test_a_users_model_is_saved_with_its_code_and_added_weights_and_needs_trust(tmp_path):
    (tmp_path / "mine.py").write_text(GATED)
    method = find_method(f"{tmp_path / 'mine.py'}:Gated")(settings())
    method.fit(EXAMPLES, [])
    assert (method.model.gates != 1).all()
    method.save(tmp_path / "model")
    (tmp_path / "mine.py").unlink()
    with pytest.raises(KitError, match="--trust-code"):
        Method.load(tmp_path / "model")
    assert largest_difference(Method.load(tmp_path / "model", trust_code=True).model, method.model) == 0


def test_damaged_weights_are_named(tmp_path):
    Plain(settings()).save(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(KitError, match="Could not load the weights"):
        Method.load(tmp_path)
