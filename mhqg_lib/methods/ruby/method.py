"""RUBY as one method: train SQAG and MHQG, and chain them (Eq. 6)."""

import random
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, SubQuestion
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.ruby.pairs import held_back, hops, labelled_hops, noisy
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
        self.asker = (
            SubQuestioner(self.settings, self.seed, folder and folder / SQAG) if self.options.sqag else None
        )

    def save_weights(self, folder: Path) -> None:
        self.composer.save_weights(folder)
        if self.asker:
            self.asker.save_weights(folder / SQAG)

    def train(self, train: Sequence[Example], validation: Sequence[Example], folder: Path) -> History:
        seconds = 0.0
        if self.asker:
            train, seconds = self._train_asker(self.asker, train, validation, folder)
            if self.options.warm_start:
                self.model.load_state_dict(self.asker.model.state_dict())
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

    def _train_asker(
        self, asker: SubQuestioner, train: Sequence[Example], validation: Sequence[Example], folder: Path
    ) -> tuple[list[Example], float]:
        """Train SQAG. Returns the training set with the pairs that MHQG is to learn from, and the seconds.

        SQAG recites labels that it has seen, and such output would teach MHQG to trust it blindly. So it
        writes its pairs for a held-back share of the passages first, and learns their labels afterwards.
        """
        options, rng = self.options, random.Random(self.seed)
        taught, checked = (labelled_hops(split, options.hdr) for split in (train, validation))
        if not (first := [hop for hop in taught if not held_back(hop, options.own_share)]):
            raise KitError(
                "RUBY needs sub-question labels, and the training set has too few decompositions. Set "
                "`extra_data: {decompositions: musique}`, `constraints.sub_questions: llm` or `options.sqag: false`."
            )
        seconds = asker.train(first, checked, folder / "first").seconds
        steps = [hop for example in train for hop in hops(example, options.hdr)]
        own = [not hop.question or held_back(hop, options.own_share) for hop in steps]
        written = iter(self._ask(asker, list(compress(steps, own)), folder / "own"))
        labels = [hop.question or "" for hop in taught]
        texts = [
            next(written) if mine else noisy(hop.question or "", labels, options.noise, rng)
            for hop, mine in zip(steps, own, strict=True)
        ]
        if rest := [hop for hop in taught if held_back(hop, options.own_share)]:
            seconds += asker.train(rest, checked, folder / "rest").seconds
        return self._with_pairs(train, texts), seconds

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
