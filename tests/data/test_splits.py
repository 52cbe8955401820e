import shutil

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from mhqg_lib.data import DatasetSettings, clusters, load_splits, source_fingerprint, split_hash
from mhqg_lib.data.grouping import hold_out
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, Passage, Step

TRAIN, DEV = "hotpot_train_v1.1.json", "hotpot_dev_distractor_v1.json"
hop_lists = st.lists(st.lists(st.integers(0, 30), max_size=3), max_size=25)


def load(folder, **settings):
    return load_splits(DatasetSettings(**settings), folder)


def parts(splits):
    return splits.train, splits.validation, splits.test


def ids(splits):
    return [[example.id for example in part] for part in parts(splits)]


def sizes(splits):
    return [len(part) for part in parts(splits)]


def hops(examples):
    return {step.id for example in examples for step in example.decomposition}


def with_hops(lists):
    return [
        Example(
            id=f"e{n}",
            passages=(Passage(text=f"p{n}"),),
            answer="a",
            decomposition=tuple(Step(question="q", answer="a", passage=0, id=str(hop)) for hop in own),
        )
        for n, own in enumerate(lists)
    ]


@pytest.fixture
def official(write, hotpot):
    write(DEV, [hotpot(n) for n in range(5000, 5450)])
    return write(TRAIN, [hotpot(n) for n in range(1100)]).parent


@given(hop_lists)
def test_clusters_are_the_connected_components(lists):
    graph = nx.Graph((n, f"hop {hop}") for n, own in enumerate(lists) for hop in own)
    graph.add_nodes_from(range(len(lists)))
    labels = clusters(with_hops(lists))
    for n, label in enumerate(labels):
        connected = {m for m in nx.node_connected_component(graph, n) if isinstance(m, int)}
        assert connected == {m for m, other in enumerate(labels) if other == label}


@given(hop_lists, st.integers(0, 10), st.integers())
def test_hold_out_loses_nothing_shares_no_hop_and_ignores_order(lists, size, seed):
    examples = with_hops(lists)
    rest, held = hold_out(examples, size, seed)
    assert sorted(e.id for e in rest + held) == sorted(e.id for e in examples)
    assert len(held) <= size
    assert not hops(rest) & hops(held)
    assert hold_out(examples[::-1], size, seed)[1] == held


def test_official_recipes(official):
    default, dpkg, ruby = (load(official, source="hotpotqa", recipe=r) for r in ("auto", "dpkg", "ruby"))
    assert [sizes(s) for s in (default, dpkg, ruby)] == [[990, 110, 450], [600, 500, 450], [1000, 200, 200]]
    assert {e.id for e in ruby.validation + ruby.test} < {e.id for e in default.test}
    assert ruby.counts["examples left out by the recipe"] == 150
    assert dpkg.counts["examples short of the paper's sizes"] == 89_347 + 6_955


def test_the_seed_decides_the_draw_and_a_limit_takes_its_start(official):
    whole = ids(load(official, source="hotpotqa"))
    limited = load(official, source="hotpotqa", limit={"train": 7, "test": 9000})
    assert ids(limited) == [whole[0][:7], *whole[1:]]
    assert limited.counts["train examples left out by the limit"] == 983
    assert set(ids(load(official, source="hotpotqa", seed=1))[1]) != set(whole[1])


def test_all_settings_get_one_split(write, hotpot):
    rows = [hotpot(n // 2) | {"_id": f"q{n}", "question": f"Question {n}?"} for n in range(60)]
    for row in rows[::2]:
        row["supporting_facts"][0][1] = 0
    path = write("all.json", rows)
    found = [
        ids(load(None, files=path, setting=s))
        for s in ("supporting_sentences", "gold_paragraphs", "distractor")
    ]
    assert found[0] == found[1] == found[2]


def test_ruby_keeps_musique_questions_that_name_something(write, musique):
    write("data/musique_ans_v1.0_train.jsonl", [musique(n // 3, 100 + n) for n in range(60)])
    dev = [musique(500, 501), musique(502, 503) | {"question": "Who rules the oldest fort?"}]
    splits = load(write("data/musique_ans_v1.0_dev.jsonl", dev).parents[1], source="musique", recipe="ruby")
    assert ids(splits)[2] == ["2hop__500_501"]
    assert not hops(splits.train) & hops(splits.validation)


def test_one_file_is_split_by_shared_hop(write, musique):
    splits = load(None, files=write("all.jsonl", [musique(n // 5, 100 + n) for n in range(100)]))
    assert sizes(splits) == [80, 10, 10]
    assert sum(len(hops(part)) for part in parts(splits)) == 120


def test_one_cluster_cannot_be_split(write, musique):
    with pytest.raises(KitError, match="share a hop"):
        load(None, files=write("all.jsonl", [musique(0, n) for n in range(1, 30)]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ids.json", {"train": ["h5000", "h2"], "validation": ["h3"], "test": ["h1"]}),
        ("ids.csv", "ID,Split\nh5000,train\nh3,Validation\nh2,train\nh1,test\n"),
    ],
)
def test_id_list(official, write, name, content):
    write(name, content)
    assert ids(load(official, source="hotpotqa", ids=name)) == [["h5000", "h2"], ["h3"], ["h1"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"train": ["h1"], "test": ["nope"]}, r"nope \(test\)"),
        ({"train": ["h1"], "test": ["h1"]}, "h1 is in train and test"),
        ({"tran": ["h1"]}, "Did you mean 'train'"),
    ],
)
def test_bad_id_list(official, write, content, message):
    with pytest.raises(KitError, match=message):
        load(official, source="hotpotqa", ids=write("ids.json", content))


@pytest.mark.parametrize("split", ["validation", "test"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"question": "Another?"}, "h3 is in train and"),
        ({"_id": "new", "question": "who founded the town where mill 3 stands ?"}, "new in .* repeats h3"),
        ({"_id": "new", "question": None}, "need a 'question'"),
    ],
)
def test_overlaps_and_missing_questions_are_refused(write, hotpot, split, change, message):
    files = {
        "train": [hotpot(3)],
        "validation": [hotpot(4)],
        "test": [hotpot(5)],
        split: [hotpot(3) | change],
    }
    with pytest.raises(KitError, match=message):
        load(None, files={name: write(f"{name}.json", rows) for name, rows in files.items()})


def test_split_hash_follows_content_alone():
    a, b = with_hops([[1], [2]])
    assert split_hash([a, b]) == split_hash([b, a.model_copy(update={"id": "z", "intent": "Ask."})])
    assert split_hash([a, b]) != split_hash([a, b.model_copy(update={"answer": "other"})])


def test_fingerprint_follows_content_alone(official, write, tmp_path_factory):
    settings = DatasetSettings(source="hotpotqa")
    before = source_fingerprint(settings, official)
    moved = shutil.copytree(official, tmp_path_factory.mktemp("moved") / "data")
    assert source_fingerprint(settings, moved) == before
    write("hotpotqa/intents.jsonl", [{"id": "h1", "intent": "Ask."}])
    assert source_fingerprint(settings, official) != before
    (official / DEV).unlink()
    with pytest.raises(KitError, match=f"{DEV}, or hotpotqa/train.json"):
        source_fingerprint(settings, official)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"source": "files"}, "go together"),
        ({"source": "squad", "files": "a.csv"}, "go together"),
        ({"source": "musique", "recipe": "dpkg"}, "is for hotpotqa"),
        ({"limit": {"trian": 3}}, "Did you mean 'train'"),
        ({"limit": {"test": 0}}, "greater than 0"),
    ],
)
def test_contradictory_settings(settings, message):
    with pytest.raises(ValidationError, match=message):
        DatasetSettings(**settings)


def test_starter_is_the_default_and_follows_the_setting():
    whole, short = (load(None, setting=s).test[0] for s in ("gold_paragraphs", "supporting_sentences"))
    assert [p.text for p in short.passages] == [" ".join(p.evidence) for p in whole.passages]


@pytest.mark.parametrize(
    ("source", "expected", "intents", "test_clusters"),
    [
        ("hotpotqa", [3989, 200, 700], 1400, 700),
        ("musique", [1435, 221, 401], 2057, 76),
        ("2wiki", [450, 50, 110], 0, 110),
        ("squad", [17361, 500, 2910], 0, 2910),
    ],
)
def test_real_folders(real_data, source, expected, intents, test_clusters):
    splits = load(real_data, source=source)
    assert sizes(splits) == expected
    assert sum(bool(e.intent) for part in parts(splits) for e in part) == intents
    assert len(set(clusters(splits.test))) == test_clusters
