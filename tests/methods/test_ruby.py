import json
import random

import pytest
import torch
from mock_llm import MockLlm
from tiny import FAMILIES, largest_difference, smoke_run

from mhqg_lib.data.starter import load_starter
from mhqg_lib.engine.backbone import Backbone
from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.decoding import decode
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.errors import KitError
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.plain import Plain, PlainConstrained
from mhqg_lib.methods.ruby import Ruby
from mhqg_lib.methods.ruby.pairs import noisy
from mhqg_lib.methods.ruby.stages import Composer, SubQuestioner
from mhqg_lib.methods.settings import MethodSettings
from mhqg_lib.runs.profiles import KIT, load_params
from mhqg_lib.runs.results import collect_results
from mhqg_lib.runs.run import Run
from mhqg_lib.views.report import write_report

EXAMPLES = load_starter()["train"][:4]


def settings(backbone="tiny-random-bart", **options):
    model = {"training": {"epochs": 1, "learning_rate": 1e-2}, "decoding": {"max_tokens": 6, "samples": 1}}
    return MethodSettings(backbone=backbone, source_tokens=900, options=options, **model)


def items_of(composer):
    return [composer.training_item(e) for e in composer.with_constraints(EXAMPLES, training=True)]


@pytest.fixture(scope="module", params=FAMILIES)
def composer(request):
    composer = Composer(settings(request.param, gate=1.0))
    for parameter in composer.model.enhancers.parameters():
        if parameter.ndim:
            torch.nn.init.normal_(parameter, std=0.2)
    return composer


class AsPrinted(Backbone):
    """Eq. 9-13 for one example, token by token."""

    def encode(self, items):
        (self.item,) = items
        tokens = torch.tensor([self.item.source])
        self.source = self.run_encoder(tokens, torch.ones_like(tokens, dtype=torch.bool))[0]
        self.block_weights = []
        return super().encode(items)

    def read_source(self, index, states, memory):
        enhancer, queries = self.enhancers[index], []
        first_layer = torch.cat([enhancer.from_state.weight, enhancer.from_marker.weight], dim=1)
        for q in states[0]:
            scores = torch.full([len(self.source)], -torch.inf)
            for marker, end in self.item.spans:
                hidden = (
                    first_layer @ torch.cat([q, self.source[marker]]) + enhancer.from_marker.bias
                ).relu()
                scores[marker + 1 : end] = enhancer.score.weight[0] @ hidden
            weights = scores.softmax(0)
            self.block_weights.append([float(weights[a:b].sum()) for a, b in self.item.spans])
            queries.append((q + weights @ self.source) @ enhancer.theta.weight.T)
        return super().read_source(index, torch.stack(queries)[None], memory)


@torch.no_grad()
def test_projection_equals_the_equations_as_printed(composer):
    items, naive = items_of(composer), AsPrinted(composer.model.pretrained)
    naive.enhancers = composer.model.enhancers
    expected = torch.cat([naive.target_logits([item])[0] for item in items])
    assert torch.allclose(composer.model.target_logits(items)[0], expected, atol=1e-4)
    assert not torch.allclose(Backbone(naive.pretrained).target_logits(items)[0], expected, atol=1e-2)
    exposed = composer.model.block_weights(items[-1]).flatten(0, 1)
    assert torch.allclose(exposed, torch.tensor(naive.block_weights), atol=1e-5)


@torch.no_grad()
def test_cached_decoding_equals_teacher_forcing_in_any_batch(composer):
    items, greedy, beam = items_of(composer), Decoding(max_tokens=8), Decoding(max_tokens=8, beams=3)
    for item, (written,) in zip(items, decode(composer.model, items, greedy), strict=True):
        item.target = written
        assert composer.model.target_logits([item])[0].argmax(-1).tolist() == written
    assert decode(composer.model, items, beam) == [decode(composer.model, [item], beam)[0] for item in items]


@pytest.mark.parametrize("backbone", [*FAMILIES, "google/flan-t5-small"])
@torch.no_grad()
def test_at_gate_zero_it_starts_as_the_backbone_and_text_cannot_spell_a_marker(backbone):
    composer = Composer(settings(backbone, gate=0.0))
    items = items_of(composer)[:1]
    assert torch.allclose(
        composer.model.nll(items), Backbone(composer.model.pretrained).nll(items), atol=1e-5
    )
    assert [items[0].source[start] for start, _ in items[0].spans][-2:] == [composer.markers["passage"]] * 2
    assert not set(composer.tokenizer.encode_piece("<passage> <answer>")) & set(composer.markers.values())


def test_a_trained_ruby_never_sees_gold_labels_and_survives_saving(tmp_path):
    ruby = Ruby(settings())
    before = Ruby(settings())
    ruby.fit(load_starter()["train"][:24], EXAMPLES)
    pairs = zip(ruby.model.enhancers.parameters(), before.model.enhancers.parameters(), strict=True)
    assert all((after != start).any() for after, start in pairs)
    assert largest_difference(ruby.asker.model, ruby.model) > 0

    labelled = ruby.with_constraints(EXAMPLES, training=True)
    blind = [example.for_generation(ruby.uses) for example in labelled]
    assert ruby.with_own_pairs(labelled)[0].sub_questions == ruby.with_own_pairs(blind)[0].sub_questions
    assert ruby.generate(labelled) == ruby.generate(blind)
    ruby.save(tmp_path)
    loaded, bare = Method.load(tmp_path), [example.for_generation() for example in EXAMPLES]
    assert (
        largest_difference(loaded.model, ruby.model)
        == largest_difference(loaded.asker.model, ruby.asker.model)
        == 0
    )
    assert loaded.generate(bare) == ruby.generate(bare)


def test_training_pairs_come_from_a_model_that_never_saw_the_passage(monkeypatch):
    train, strangers = SubQuestioner.train, []

    def remember(self, examples, *rest):
        self.seen = getattr(self, "seen", set()) | {example.passages[0].text for example in examples}
        return train(self, examples, *rest)

    def recite(self, examples, *_):
        strangers.extend(example.passages[0].text not in self.seen for example in examples)
        return [["Who? Answer: Ada"] for _ in examples]

    monkeypatch.setattr(SubQuestioner, "train", remember)
    monkeypatch.setattr(SubQuestioner, "decode", recite)
    ruby = Ruby(settings())
    ruby.fit(EXAMPLES, [])
    assert set(strangers) == {True}
    assert ruby.asker.seen == {passage.text for example in EXAMPLES for passage in example.passages}


@pytest.mark.parametrize("warm", [True, False])
def test_the_composer_starts_from_the_asker_only_if_told_to(monkeypatch, warm):
    monkeypatch.setattr(Composer, "train", lambda *_: History())
    ruby = Ruby(settings(warm_start=warm))
    ruby.fit(EXAMPLES, [])
    assert (largest_difference(ruby.model, ruby.asker.model) == 0) == warm


def test_a_candidate_that_names_the_entity_goes_first(monkeypatch):
    written = ["Who dug it?", "Who dug the heron cut?", "Who dug the Heron Cutting?", "Where is Heron Cut?"]
    monkeypatch.setattr(Method, "decode", lambda *_: [written])
    example = EXAMPLES[0].model_copy(update={"entity": "Heron Cut"})
    assert PlainConstrained(settings()).candidates([example]) == [[written[n] for n in (1, 3, 0, 2)]]
    assert Plain(settings()).candidates([example]) == [written]  # it is not told the entity


def test_noise_corrupts_its_share():
    pair, other = "Who dug the canal? Answer: Ada", "When? Answer: 1820"
    rng = random.Random(0)
    assert sum(noisy(pair, [other], 0.15, rng) != pair for _ in range(4000)) / 4000 == pytest.approx(
        0.15, abs=0.02
    )


def test_without_labels_the_message_names_the_ways_out():
    with pytest.raises(KitError, match="extra_data"):
        Ruby(settings()).fit([example.model_copy(update={"decomposition": ()}) for example in EXAMPLES], [])


def test_every_ablation_runs_and_meets_the_right_control(tmp_path, real_data):
    small = {"limit": {"train": 8, "validation": 2, "test": 4}}
    changes = {"datasets": {"musique": small, "hotpotqa": small}, "data_dir": real_data, "out": tmp_path}
    changes |= {
        "backbone": FAMILIES[0],
        "source_tokens": 1024,
        "decoding.max_tokens": 4,
        "scoring.metrics": "bleu4",
    }
    params = load_params(str(KIT / "params/ruby_ablations.yaml"), changes)
    tiny = [
        e.model_copy(update={"overrides": {"backbone": FAMILIES[1]}}) if "backbone" in e.overrides else e
        for e in params.experiments
    ]
    run = Run(params.model_copy(update={"experiments": tiny}))
    results = collect_results(run)
    found = {f"{e['dataset']}/{e['name']}": e for e in results["experiments"]}
    assert found["musique/ruby"]["control"] == found["hotpotqa/ruby"]["control"] == "plain_constrained"
    assert found["musique/ruby_rule_intent"]["control"] == "plain_rule_intent"
    assert found["musique/no_sqag"]["differs_in"] == ["options.sqag"]
    assert "entity_consistency" in set(found["musique/ruby"]["metrics"]) - set(
        found["musique/no_entity"]["metrics"]
    )
    models = {str(e): run.stage_folder("train", e) for e in run.experiments}
    shared = [name for name, folder in models.items() if folder == models["musique/ruby"]]
    assert shared == ["musique/ruby", "musique/no_entity", "musique/concise_intent", "hotpotqa/ruby"]
    page = write_report(run, results).read_text(encoding="utf-8")
    assert "Entity %" in page
    assert "Intent (1-5)" not in page


def test_judges_appear_only_with_an_endpoint_and_are_asked_once(tmp_path):
    with MockLlm(lambda _: json.dumps({"score": 4, "grounded": 1, "derivable": 0})) as mock:
        llm = {"base_url": mock.base_url, "model": "mock"}
        run = smoke_run(tmp_path, llm=llm, select="plain_constrained", decoding__samples=1)
        (found,) = collect_results(run)["experiments"]
        assert found["metrics"]["intent_consistency"]["mean"] == pytest.approx(4)
        assert len(mock.requests) == 3 * 8
        collect_results(run)
        assert len(mock.requests) == 3 * 8
    (found,) = collect_results(smoke_run(tmp_path, select="plain_constrained", decoding__samples=1))[
        "experiments"
    ]
    assert "intent_consistency" not in found["metrics"]


@pytest.mark.parametrize("backbone", FAMILIES)
def test_it_trains_and_decodes_in_bf16(backbone):
    losses, questions = {}, {}
    for precision in ("fp32", "bf16"):
        training, decoding = (
            {"epochs": 2, "precision": precision},
            {"max_tokens": 4, "beams": 2, "precision": precision},
        )
        composer = Composer(
            MethodSettings(backbone=backbone, source_tokens=900, training=training, decoding=decoding)
        )
        losses[precision] = [step["loss"] for step in composer.fit(EXAMPLES, []).train]
        questions[precision] = composer.candidates(EXAMPLES)
    assert losses["bf16"] != losses["fp32"]
    assert losses["bf16"] == pytest.approx(losses["fp32"], abs=0.05)
    assert [len(found) for found in questions["bf16"]] == [2] * len(EXAMPLES)


def test_a_decomposer_learns_from_other_data_and_labels_each_passage_from_the_gold_question(monkeypatch):
    lessons = []
    monkeypatch.setattr(
        SubQuestioner, "train", lambda _, examples, *rest: lessons.append(examples) or History()
    )
    monkeypatch.setattr(
        SubQuestioner,
        "decode",
        lambda _, asked, *rest: [[f"{e.intent} Answer: {e.passages[0].title}"] for e in asked],
    )
    teacher, pupil = EXAMPLES[0], EXAMPLES[3].model_copy(update={"decomposition": ()})
    Ruby(settings(own_share=0)).fit([pupil], [], extra={"decompositions": [teacher]})
    decomposer, sqag = lessons
    assert [step.intent for step in decomposer] == [teacher.question] * len(teacher.passages)
    assert {step.question for step in sqag} == {f"{pupil.question} Answer: {p.title}" for p in pupil.passages}
    assert all(step.question.endswith(step.passages[0].title) for step in sqag)
