from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import smoke_run

from mhqg_lib.data.starter import load_starter
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, Passage
from mhqg_lib.files import write_lines
from mhqg_lib.runs.results import collect_results
from mhqg_lib.views.cards import case_card
from mhqg_lib.views.export import export_table
from mhqg_lib.views.report import write_report
from mhqg_lib.views.tables import surface_faults

TEXT = st.lists(
    st.sampled_from(["<script>", "</p>", "&amp;", "b", " ", "(", "{0}", '"', "$x$"]), min_size=1
).map("".join)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(str(html))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@given(TEXT, TEXT, TEXT, TEXT)
def test_a_users_text_stays_text_on_a_card(title, text, answer, question):
    passage = Passage(title=title, text=f"{text} {answer}", evidence=[text])
    page = Page(case_card(Example(id="x", passages=[passage], answer=answer), {question: question}))
    assert page.tags <= {"div", "p", "b", "u", "mark", "hr"}
    assert f"{title}. {passage.text}" in page.text
    assert f"{question}: {question}" in page.text


def test_surface_faults():
    bridge = Example(id="x", passages=[Passage(text="Ada dug it."), Passage(text="Bo, Canada")], answer="Ada")
    assert surface_faults(bridge, "Who dug the canal in Canada?") == []
    assert surface_faults(bridge, "Ada dug the canal and dug the canal") == [
        "no question mark",
        "repeats itself",
        "names its answer",
        "draws on one passage",
    ]
    assert surface_faults(bridge, "Who is older, Ada or Bo?") == []


def test_tables_export_with_their_text_intact(tmp_path):
    table = pd.DataFrame({"Entity %": ["−1.5 [a|b]", None]}, ["my_method", "=SUM(1)"])
    export_table(table, tmp_path, "t")
    assert (tmp_path / "t.md").read_text("utf-8").splitlines()[2] == r"| my_method | −1.5 [a\|b] |"
    assert r"my\_method & $-$1.5 [a$|$b] \\" in (tmp_path / "t.tex").read_text("utf-8")
    back = pd.read_csv(tmp_path / "t.csv", index_col=0)
    assert (list(back.index), back["Entity %"].iloc[0]) == (["my_method", "'=SUM(1)"], "−1.5 [a|b]")


def test_another_systems_file_meets_the_same_scorer_and_is_never_stale(tmp_path):
    theirs = {"name": "theirs", "method": "external", "dataset": "starter"}
    theirs["overrides"] = {"options.file": str(file := tmp_path / "theirs.jsonl")}

    def bleu4(questions):
        write_lines(file, ({"ID": name, "prediction": text} for name, text in questions.items()))
        run = smoke_run(tmp_path / "out", experiments=[theirs], reader=None)
        results = collect_results(run)
        write_report(run, results)
        return results["experiments"][0]["metrics"]["bleu4"]["mean"]

    gold = {example.id: example.question for example in reversed(load_starter()["test"])}
    assert bleu4(gold) == pytest.approx(100)
    assert bleu4(dict.fromkeys(gold, "Zzz")) == pytest.approx(0, abs=0.01)
    with pytest.raises(KitError, match="ids without a prediction"):
        bleu4({"other": "Who?"})
