from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from mhqg_lib.examples import Example, Passage
from mhqg_lib.views.cards import case_card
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
    bridge = Example(id="x", passages=[Passage(text="t")], answer="Ada", type="bridge")
    assert surface_faults(bridge, "Who dug the canal in Canada?") == []
    assert surface_faults(bridge, "Ada dug the canal and dug the canal") == [
        "no question mark",
        "names its answer",
        "repeats itself",
    ]
    assert surface_faults(bridge.model_copy(update={"type": "comparison"}), "Who is older, Ada or Bo?") == []
