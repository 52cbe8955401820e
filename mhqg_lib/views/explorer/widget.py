"""The explorer's controls and tabs."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import ipywidgets as w

from mhqg_lib.data.own import phrases
from mhqg_lib.examples import HOP_GRAPHS, KEYWORDS, Example, Passage
from mhqg_lib.files import digest, write_text
from mhqg_lib.views.explorer import panels
from mhqg_lib.views.explorer.cases import CHECKS, GOLD, METRICS, ORDERS, Cases, Query, experiments_in
from mhqg_lib.views.explorer.controls import WIDE, button, choice, guarded, row
from mhqg_lib.views.explorer.probing import Models, look_inside, regenerate
from mhqg_lib.views.explorer.rating_tab import RatingTab
from mhqg_lib.views.tables import METRIC_NAMES

_EDITABLE = ("answer", "entity", "intent", *KEYWORDS)
_TABS = ("Case", "Inside A", "What if", "Rate blind")


class Explorer:
    """Display it in a notebook. Where no widget can run, the current case shows as a static card."""

    def __init__(self, folder: str | Path, *, trust_code: bool = False) -> None:
        self.folder = Path(folder)
        self.models, self._cases_of = Models(self.folder, trust_code), cache(partial(Cases, self.folder))
        self.dataset = choice("Data set", list(experiments_in(self.folder)))
        self.query: dict[str, Any] = {
            "a": choice("A", []),
            "b": choice("B", []),
            "metric": choice("Score", [(METRIC_NAMES[metric], metric) for metric in METRICS]),
            "a_beats_b": w.Checkbox(
                description="Only where A beats B", indent=False, layout={"width": "auto"}
            ),
            "text": w.Text(placeholder="Search passages, answers and questions", layout={"width": "24em"}),
            "hop_type": choice("Hop type", []),
            "fails": choice("A fails", [("(any case)", None), *zip(CHECKS, CHECKS, strict=True)]),
            "order": choice("Order", ORDERS),
        }
        self.place = w.BoundedIntText(1, min=1, layout={"width": "6em"})
        self.against = choice("Mark differences from", [])
        self.total, self.message, self.view, self.trace, self.weights, self.outcome = (
            w.HTML() for _ in range(6)
        )
        self.passages, self.rating = w.VBox(), RatingTab()
        labels = {"style": {"description_width": "11em"}, "layout": WIDE}
        self.fields = {
            name: w.Text(description=name.replace("_", " ").capitalize(), **labels) for name in _EDITABLE
        }
        self.box, self._adjusting = self._laid_out(), False
        for control in self.query.values():
            control.observe(guarded(self.message, self._search), "value")
        for control in (self.place, self.against):
            control.observe(guarded(self.message, self._show), "value")
        self.dataset.observe(guarded(self.message, self._open), "value")
        self._open()

    @property
    def method(self) -> str:
        return self.query["a"].value

    @property
    def case(self) -> int:
        """The position in the test set of the case on show."""
        return self.found[self.place.value - 1]

    def export(self) -> Path:
        """Write the case on show as a page of its own."""
        name = digest(self.cases.examples[self.case].id)[:8]
        path = self.folder / "cases" / f"{self.cases.dataset}-{self.case + 1}-{name}.html"
        write_text(path, panels.page(self.cases, self.method, self.case, self.against.value))
        self.message.value = panels.note(f"Wrote {path}")
        return path

    def look_inside(self) -> None:
        self.weights.value = panels.note("Working…")
        example = panels.shown_example(self.cases, self.method, self.case)
        question = self.cases.attempts[self.method][self.case].question
        self.weights.value = look_inside(self.models(self.cases.dataset, self.method), example, question)

    def regenerate(self) -> None:
        self.outcome.value = panels.note("Working…")
        before = self.cases.examples[self.case]
        texts = [[part.value.strip() for part in box.children] for box in self.passages.children]
        passages = tuple(Passage(title=title, text=text) for title, text in texts if text)
        typed: dict[str, Any] = {name: field.value.strip() for name, field in self.fields.items()}
        typed |= {name: phrases(typed[name] + ";") for name in KEYWORDS}
        shape = (
            before.model_dump(include={"type", "hop_type"}) if len(passages) == len(before.passages) else {}
        )
        edited = Example(id=before.id, passages=passages, **shape, **typed)
        self.outcome.value = regenerate(self.models(self.cases.dataset, self.method), edited)

    def _laid_out(self) -> w.VBox:
        def step(by: int) -> None:
            self.place.value += by

        back, onward = (
            button(label, self.message, partial(step, by)) for label, by in (("Previous", -1), ("Next", 1))
        )
        controls = list(self.query.values())
        browsing = w.VBox([row(*controls[:4]), row(*controls[4:]), row(back, self.place, self.total, onward)])
        pages = [
            [self.view, row(self.against, button("Export as HTML", self.message, self.export))],
            [
                self.trace,
                button("Load the model and look inside", self.weights, self.look_inside),
                self.weights,
            ],
            [
                self.passages,
                *self.fields.values(),
                button("Regenerate with A", self.outcome, self.regenerate),
                self.outcome,
            ],
            [self.rating.box],
        ]
        self.tabs = w.Tab([w.VBox(parts) for parts in pages], titles=_TABS)

        def hide_while_rating(change: Any) -> None:
            browsing.layout.display = "none" if change.new == len(_TABS) - 1 else None

        self.tabs.observe(hide_while_rating, "selected_index")
        return w.VBox([row(self.dataset), browsing, self.tabs, self.message])

    def _open(self) -> None:
        self.cases, self._adjusting = self._cases_of(self.dataset.value), True
        methods, kinds = self.cases.methods, {example.hop_type for example in self.cases.examples}
        for control, options, value in (
            (self.query["a"], methods, methods[-1]),
            (self.query["b"], methods, methods[0]),
            (self.query["hop_type"], [("(all)", None), *((k, k) for k in HOP_GRAPHS if k in kinds)], None),
            (self.against, [("(nothing)", None), *((name, name) for name in (GOLD, *methods))], None),
        ):
            control.options = options
            control.index = [o if isinstance(o, str) else o[1] for o in options].index(value)
        self.rating.open(self.cases)
        self.found: list[int] = []
        self._adjusting = False
        self._search()

    def _search(self) -> None:
        """Stay on the case on show if the same cases are found, as when only the method has changed."""
        if self._adjusting:
            return
        before, place = self.found, self.place.value
        self.found = self.cases.find(Query(**{name: control.value for name, control in self.query.items()}))
        self._adjusting = True
        self.place.max = max(1, len(self.found))
        self.place.value = place if before == self.found else 1
        self._adjusting = False
        self.total.value = f"of {len(self.found):,}"
        self._show()

    def _show(self) -> None:
        if self._adjusting:
            return
        self.message.value = self.weights.value = self.outcome.value = ""
        for tab in self.tabs.children[1:3]:
            tab.layout.visibility = None if self.found else "hidden"
        if not self.found:
            self.view.value = panels.note("No case matches.")
            return
        given = self.cases.as_given(self.method, self.case)
        self.view.value = panels.case_view(self.cases, self.method, self.case, self.against.value)
        self.trace.value = panels.trace_view(given, self.cases.attempts[self.method][self.case].trace)
        for name, field in self.fields.items():
            value = getattr(given, name) or ""
            field.value = value if isinstance(value, str) else "; ".join(value)
        boxes = list(self.passages.children)
        while len(boxes) <= len(given.passages):  # one more, empty, to add a passage in
            text = w.Textarea(placeholder="Another passage", rows=4, layout={"flex": "1"})
            boxes.append(w.HBox([w.Text(placeholder="Title", layout={"width": "11em"}), text], layout=WIDE))
        for n, box in enumerate(boxes):
            passage = given.passages[n] if n < len(given.passages) else Passage(text="")
            box.children[0].value, box.children[1].value = passage.title, passage.text
            box.layout.display = None if n <= len(given.passages) else "none"
        self.passages.children = boxes

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return self.box._repr_mimebundle_(**options) | {
            "text/plain": "The case explorer",
            "text/html": self.view.value,
        }
