import pytest
from mock_llm import MockLlm, refusal

from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, Passage
from mhqg_lib.llm import Client, DryRun
from mhqg_lib.scoring import interval, paired_test
from mhqg_lib.scoring.judges import judge

EXAMPLE = Example(
    id="mill",
    passages=[
        Passage(title="Mill", text="Ada Lune built the mill."),
        Passage(title="Ada Lune", text="She was born in Orsk."),
        Passage(text="Bees make honey.", distractor=True),
    ],
    answer="Orsk",
    question="Where was the mill's builder born?",
    intent="the birthplace of a builder",
    hop_type="2hop",
)
GOOD = {"score": 4, "grounded": 1, "derivable": 1}


@pytest.fixture
def server():
    with MockLlm(lambda _: GOOD) as running:
        yield running


@pytest.fixture
def client(server, tmp_path):
    return Client(server.settings(), tmp_path)


def values(scores):
    return pytest.approx([score.value for score in scores.values()])


def test_each_judge_sees_its_own_constraint_and_no_distractor(server, client):
    scores = judge([EXAMPLE], ["Who $target?"], client)
    assert list(scores) == ["intent_consistency", "hop_type_consistency", "hop_accuracy"]
    assert values(scores) == [4, 4, 3]
    for target in EXAMPLE.intent, '["step 1 -> step 2", "step 2 -> answer"]', 'Answer: "Orsk"':
        assert sum(target in prompt for prompt in server.prompts) == 1
    for prompt in server.prompts:
        assert 'Candidate: "Who $target?"' in prompt and EXAMPLE.question in prompt and "honey" not in prompt


@pytest.mark.parametrize(
    ("question", "grounded", "derivable", "points"),
    [("Where?", 0, 0, 1), ("Where?", True, "0", 2), ("In Orsk?", 1, 1.0, 1), ("In Orsk?", 0, 1, 0)],
)
def test_hop_accuracy_sums_three_criteria(server, client, question, grounded, derivable, points):
    server.reply = lambda _: GOOD | {"grounded": grounded, "derivable": derivable}
    assert judge([EXAMPLE], [question], client)["hop_accuracy"].value == pytest.approx(points)


def test_an_empty_question_gets_the_lowest_values_without_a_call(server, client):
    assert values(judge([EXAMPLE], [" "], client)) == [1, 1, 0]
    assert not server.requests


@pytest.mark.parametrize("bad", [refusal(), [4], {"score": 0}, {"score": 6}, {"score": 3.5}, {"score": True}])
def test_a_failed_judgement_has_no_weight(server, client, bad):
    server.reply = lambda prompt: bad if "Odd?" in prompt else GOOD
    scores = judge([EXAMPLE] * 2, ["Odd?", "Where?"], client)
    assert values(scores) == [4, 4, 3]
    assert all(score.statistics[:, 1].tolist() == [0, 1] for score in scores.values())
    assert client.counts.failed == 3


def test_a_judge_that_always_fails_gives_no_score(server, client):
    server.reply = lambda _: "I would say four."
    with pytest.raises(KitError, match="no usable intent_consistency"):
        judge([EXAMPLE], ["Where?"], client)


def test_missing_constraints(client):
    bare = EXAMPLE.for_generation()
    assert list(judge([bare], ["Where?"], client)) == ["hop_accuracy"]
    assert judge([bare, EXAMPLE], ["Where?"] * 2, client)["intent_consistency"].statistics[0, 1] == 0


def test_systems_compare_only_under_one_judge(server, client, tmp_path):
    server.reply = lambda prompt: refusal() if "Odd?" in prompt else GOOD | {"score": 2 + ("Fine?" in prompt)}

    def intent(predictions, by=client):
        return [judge([EXAMPLE] * 20, predictions, by)["intent_consistency"]]

    better, worse = intent(["Fine?"] * 19 + ["Odd?"]), intent(["Where?"] * 20)
    assert interval(better) == pytest.approx((3, 3))
    difference = paired_test(better, worse)
    assert difference.delta == pytest.approx(1) and difference.p_value < 0.01
    with pytest.raises(KitError, match="differ"):
        paired_test(better, intent(["Where?"] * 20, Client(server.settings(seed=1), tmp_path)))


def test_a_dry_run_covers_all_three_judges(server, tmp_path):
    with pytest.raises(DryRun, match="6 uncached calls"):
        judge([EXAMPLE] * 2, ["Who?", "Where?"], Client(server.settings(dry_run=True), tmp_path))
