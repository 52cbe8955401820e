"""The tab for blind rating."""

from functools import partial

import ipywidgets as w
import pandas as pd

from mhqg_lib.views.cards import case_card
from mhqg_lib.views.explorer.cases import Cases
from mhqg_lib.views.explorer.controls import button, choice, guarded, row
from mhqg_lib.views.explorer.panels import note, table
from mhqg_lib.views.explorer.ratings import SCALES, Rater, summary, to_rate


class RatingTab:
    def __init__(self) -> None:
        self.name = w.Text(description="Your name")
        self.scale = choice("Scale", [(f"{name}, 1 to {top}", name) for name, (top, _) in SCALES.items()])
        self.card, self.marks, self.status = w.HTML(), w.VBox(), w.HTML()
        self.start = button("Start or resume", self.status, self._start)
        self.moves = row(
            *(
                button(label, self.status, partial(self._move, by))
                for label, by in (("Back", -1), ("Next question", 1))
            )
        )
        self.results = button("Show all raters' results", self.status, self._summarise)
        self.box = w.VBox(
            [row(self.name, self.scale, self.start), self.card, self.marks, self.results, self.status]
        )

    def open(self, cases: Cases) -> None:
        self.cases, self.items = cases, to_rate(cases)
        self.card.value, self.marks.children, self.status.value = "", (), ""

    def _start(self) -> None:
        self.rater, self.chosen = Rater(self.cases.folder, self.name.value), self.scale.value
        open_ones = (n for n, item in enumerate(self.items) if not self.rater.has_rated(self.chosen, item))
        self.place = next(open_ones, len(self.items) - 1)
        self._move(0)

    def _move(self, by: int) -> None:
        self.place = min(max(self.place + by, 0), len(self.items) - 1)
        item, (top, criteria) = self.items[self.place], SCALES[self.chosen]
        blind = self.cases.examples[item.case].for_generation()
        self.card.value = case_card(blind, {f"Question {self.place + 1} of {len(self.items)}": item.question})
        rows = []
        for criterion, asks in criteria.items():
            saved = self.rater.marks.get((self.chosen, item.key, criterion))
            marks = w.ToggleButtons(options=range(1, top + 1), value=saved, style={"button_width": "3em"})
            marks.observe(guarded(self.status, partial(self._give, criterion, marks)), "value")
            rows.append(row(marks, w.Label(f"{criterion.title()}: {asks}")))
        self.marks.children = (*rows, self.moves)
        self._count()

    def _give(self, criterion: str, marks: w.ToggleButtons) -> None:
        self.rater.give(self.chosen, self.items[self.place], criterion, marks.value)
        self._count()

    def _count(self) -> None:
        done = sum(self.rater.has_rated(self.chosen, item) for item in self.items)
        self.status.value = note(f"{done} of {len(self.items)} rated and saved. 1 is the worst mark.")

    def _summarise(self) -> None:
        found = summary(self.cases, self.scale.value)
        rows = (
            [name, *("" if pd.isna(v) else f"{round(v, 2):g}" for v in own)] for name, own in found.iterrows()
        )
        self.status.value = table(["", *found.columns], rows)
