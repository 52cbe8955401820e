import html
import shutil

import pytest

from mhqg_lib.errors import KitError
from mhqg_lib.files import write_lines
from mhqg_lib.verify.checks import LEAKS, ONE_PASSAGE, UNANSWERED
from mhqg_lib.views.explorer import Explorer
from mhqg_lib.views.explorer.cases import Cases, Query
from mhqg_lib.views.explorer.panels import word_differences
from mhqg_lib.views.explorer.ratings import Rater, krippendorff_alpha, summary, to_rate

MARKUP = "<img src=x onerror=alert(1)>"
GOLD = ["Where was the designer of Oak Hall born?", "Which town is Grey Ferry's painter from?"]
WRITTEN = {"good": [GOLD[0], "Is it Velmar?"], "poor": [f"Where was Mira born? {MARKUP}", GOLD[1]]}


@pytest.fixture
def small(tmp_path):
    texts = [
        (f"Oak Hall was designed by Mira. {MARKUP}", "Mira was born in Eastwick.", "Eastwick", "2hop"),
        ("Ida painted Grey Ferry.", "Ida is from Velmar.", "Velmar", "2hop_two_sided"),
    ]
    records = [
        {
            "id": f"../{n}",
            "passages": [{"title": MARKUP, "text": a}, {"text": b}],
            "answer": answer,
            "hop_type": kind,
            "question": GOLD[n],
        }
        for n, (a, b, answer, kind) in enumerate(texts)
    ]
    for name, questions in WRITTEN.items():
        lines = (record | {"prediction": q} for record, q in zip(records, questions, strict=True))
        write_lines(tmp_path / "predictions" / "mine" / f"{name}.jsonl", lines)
    read = [
        {"id": "../0", "question": GOLD[0], "answer": "Mira"},
        {"id": "../1", "question": "an earlier one", "answer": "x"},
    ]
    write_lines(tmp_path / "answers" / "mine" / "good.jsonl", read)
    return tmp_path


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, [0, 1]),
        ({"text": "FERRY ida"}, [1]),
        ({"text": "is it"}, [1]),
        ({"hop_type": "2hop"}, [0]),
        ({"a_beats_b": True}, [0]),
        ({"fails": LEAKS}, [1]),
        ({"fails": ONE_PASSAGE}, [1]),
        ({"fails": UNANSWERED}, [0]),
        ({"order": "A's worst first"}, [1, 0]),
        ({"order": "A's lead over B"}, [0, 1]),
    ],
)
def test_queries(small, query, expected):
    assert Cases(small, "mine").find(Query("good", "poor", **query)) == expected


def test_word_differences_keep_every_word_of_both():
    marked = str(word_differences("Who built <it> then?", "who dug <it> then"))
    assert marked.startswith("Who <del")
    assert ">dug</del>" in marked
    assert marked.endswith(">built</b> &lt;it&gt; then?")


def test_markup_stays_text_in_the_widget_and_the_exported_page(small):
    explorer = Explorer(small)
    explorer.against.value = "gold"
    page = explorer.export()
    assert page.parent == small / "cases"
    for text in (explorer.view.value, page.read_text("utf-8"), explorer._repr_mimebundle_()["text/html"]):
        assert "<img" not in text
        assert "&lt;img" in text


def test_no_match_and_a_missing_model_show_in_the_widget(small):
    explorer = Explorer(small)
    explorer.query["text"].value = "no such word"
    assert "No case matches" in explorer.view.value
    explorer.query["text"].value = "velmar"
    assert explorer.fields["answer"].value == "Velmar"
    explorer.tabs.children[2].children[-2].click()
    assert "not a model folder" in explorer.outcome.value
    with pytest.raises(KitError, match="has no predictions"):
        Explorer(small / "answers")


@pytest.mark.parametrize(
    ("method", "traced", "inside"),
    [
        ("ruby", "Skeleton", "Block weights"),
        ("dpkg", "", "K_weight"),
        ("cycle", "one step", "answerer"),
        ("best", "chosen", "no weights"),
    ],
)
def test_each_method_shows_its_inside_and_an_unedited_case_repeats_the_run(finished, method, traced, inside):
    explorer = Explorer(finished)
    explorer.query["a"].value = method
    assert not explorer.models.loaded
    explorer.look_inside()
    assert traced in explorer.trace.value
    assert inside in explorer.weights.value
    explorer.regenerate()
    assert explorer.cases.attempts[method][0].question in html.unescape(explorer.outcome.value)
    assert len(explorer.models.loaded) == 1


def test_typed_keywords_reach_the_model(finished):
    explorer = Explorer(finished)
    explorer.query["a"].value = "dpkg"
    explorer.fields["question_keywords"].value = "What; Oak Hall, Eastwick"
    explorer.regenerate()
    (model,) = explorer.models.loaded.values()
    assert model.traces[0]["keywords"] == {"question": ["What", "Oak Hall, Eastwick"]}


def test_alpha_of_krippendorffs_own_example():
    """Four observers and twelve units, from Computing Krippendorff's Alpha-Reliability (2011)."""
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11", "3"]
    assert krippendorff_alpha([list(map(int, unit)) for unit in units]) == pytest.approx(0.849, abs=5e-4)


def test_ratings_resume_after_a_kill_and_merge_across_machines(small, tmp_path_factory):
    cases, elsewhere = Cases(small, "mine"), tmp_path_factory.mktemp("elsewhere")
    items = to_rate(cases)
    assert sorted(item.question for item in items) == sorted({*GOLD, *WRITTEN["good"], *WRITTEN["poor"]})
    for rater, bonus in ((Rater(small, "Zoë M."), 0), (Rater(elsewhere, "../Ida"), 1)):
        for item in items:
            rater.give("DPKG", item, "fluency", 3)
            rater.give("DPKG", item, "fluency", 5 if item.question in GOLD else 1 + bonus)
        with rater.path.open("a") as file:
            file.write('\n{"format": 1, "rat')
    shutil.copy(rater.path, small / "ratings")
    assert len(Rater(small, " zoë  m.").marks) == len(items)
    table = summary(cases, "DPKG")["fluency"]
    assert table[["gold", "good", "poor"]].tolist() == [5, 3.25, 3.25]
    assert table.iloc[-1] == pytest.approx(krippendorff_alpha([[5, 5], [5, 5], [1, 2], [1, 2]]))
