"""RUBY as one method: train SQAG and MHQG, and chain them (Eq. 6)."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, SubQuestion
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.ruby.pairs import fold_of, hops, labelled_hops, noisy
from mhqg_lib.methods.ruby.stages import BlockMethod, Composer, RubyOptions, SubQuestioner, read_pair, route

SQAG = "sqag"


class Ruby(Method):
    uses = BlockMethod.uses
    labels = ("sub_questions",)
    lesson = "05"
    Options: Any = RubyOptions

    def open_weights(self, folder: Path | None) -> None:
        self.composer = Composer(self.settings, self.seed, folder)
        self.composer.counts, self.model, self.tokenizer = (
            self.counts,
            self.composer.model,
            self.composer.tokenizer,
        )
        self.asker = self._new_asker(folder and folder / SQAG) if self.options.sqag else None

    def save_weights(self, folder: Path) -> None:
        self.composer.save_weights(folder)
        if self.asker:
            self.asker.save_weights(folder / SQAG)

    def train(self, train: Sequence[Example], validation: Sequence[Example], folder: Path) -> History:
        seconds = 0.0
        if self.asker:
            taught, checked = (labelled_hops(split, self.options.hdr) for split in (train, validation))
            if len({fold_of(hop) for hop in taught}) < 2:
                raise KitError(
                    "RUBY needs sub-question labels, and the training set has too few decompositions. "
                    "Set `trained_on: musique`, `constraints.sub_questions: llm` or `options.sqag: false`."
                )
            train, seconds = self._with_training_pairs(train, taught, checked, folder)
            seconds += self.asker.train(taught, checked, folder / SQAG).seconds
        else:
            train = self.with_own_pairs(train)
        history = self.composer.train(train, self.with_own_pairs(validation), folder / "mhqg")
        history.seconds += seconds
        return history

    def decode(
        self, examples: Sequence[Example], decoding: Decoding, journal: Path | None
    ) -> list[list[str]]:
        return self.composer.decode(
            self.with_own_pairs(examples, journal and journal / SQAG), decoding, journal
        )

    def with_own_pairs(self, examples: Sequence[Example], journal: Path | None = None) -> list[Example]:
        """Examples that have their plan, with SQAG's sub-questions in place of any gold ones."""
        if not self.asker:
            return [example.model_copy(update={"sub_questions": ()}) for example in examples]
        asked = [hop for example in examples for hop in hops(example, self.options.hdr)]
        return self._with_pairs(examples, self._ask(self.asker, asked, journal))

    def _with_training_pairs(
        self, train: Sequence[Example], taught: list[Example], checked: list[Example], folder: Path
    ) -> tuple[list[Example], float]:
        """Some examples get noisy gold pairs, the others pairs from a model that never saw their passage.

        SQAG recites its own training labels, so its output on them would teach MHQG to trust it blindly.
        """
        options, rng = self.options, random.Random(self.seed)
        own, gold = list[Example](), list[Example]()
        everything = [pair for example in train for pair in example.sub_questions]
        for example in train:
            labels = {pair.passage: pair for pair in example.sub_questions}
            if rng.random() < options.own_share or len(labels) < len(example.passages):
                own.append(example)
            else:
                pairs = (
                    noisy(labels[p], everything, options.noise, rng) for p in route(example, options.hdr)
                )
                gold.append(example.model_copy(update={"sub_questions": tuple(pairs)}))
        asked = [hop for example in own for hop in hops(example, options.hdr)]
        texts, seconds = dict[int, str](), 0.0
        for fold in (0, 1):
            if places := [place for place, hop in enumerate(asked) if fold_of(hop) == fold]:
                stranger, work = self._new_asker(None), folder / f"fold{fold}"
                seconds += stranger.train(
                    [hop for hop in taught if fold_of(hop) != fold], checked, work
                ).seconds
                texts.update(zip(places, self._ask(stranger, [asked[p] for p in places], work), strict=True))
                del stranger  # before the next one is loaded
        return gold + self._with_pairs(own, [texts[place] for place in range(len(asked))]), seconds

    def _with_pairs(self, examples: Sequence[Example], texts: list[str]) -> list[Example]:
        pairs, done = map(read_pair, texts), []
        for example in examples:
            steps = zip(route(example, self.options.hdr), pairs, strict=False)
            found = tuple(SubQuestion(question=q, answer=a, passage=position) for position, (q, a) in steps)
            done.append(example.model_copy(update={"sub_questions": found}))
        return done

    def _ask(self, asker: SubQuestioner, asked: list[Example], journal: Path | None) -> list[str]:
        """Always greedy, and short enough to leave room for the passages in MHQG's input."""
        own = self.settings.decoding
        greedy = Decoding(
            max_tokens=min(own.max_tokens, 40), tokens_per_pass=own.tokens_per_pass, precision=own.precision
        )
        return [found[0] for found in asker.decode(asked, greedy, journal)]

    def _new_asker(self, weights: Path | None) -> SubQuestioner:
        return SubQuestioner(self.settings, self.seed, weights)
