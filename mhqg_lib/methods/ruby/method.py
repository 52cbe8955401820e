"""RUBY as one method: train SQAG and MHQG, and chain them (Eq. 6)."""

import random
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

from mhqg_lib.annotate.sub_questions import from_decomposition
from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example, SubQuestion
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.ruby.pairs import held_back, hops, labelled_hops, noisy, to_decompose
from mhqg_lib.methods.ruby.stages import BlockMethod, Composer, RubyOptions, SubQuestioner, read_pair, route

SQAG = "sqag"


class Ruby(Method):
    uses = BlockMethod.uses
    labels = ("sub_questions",)
    extra_roles = ("decompositions",)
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
        earlier: dict[str, History] = {}
        if self.asker:
            if teachers := self.extra.get("decompositions"):
                labelled = self._decomposed([*train, *validation], teachers, folder / "decomposer", earlier)
                train, validation = labelled[: len(train)], labelled[len(train) :]
            train = self._train_asker(self.asker, train, validation, folder, earlier)
            if self.options.warm_start:
                self.model.load_state_dict(self.asker.model.state_dict())
        else:
            train = self.with_own_pairs(train)
        return self.composer.train(train, self.with_own_pairs(validation), folder / "mhqg").after(earlier)

    def decode(
        self, examples: Sequence[Example], decoding: Decoding, journal: Path | None
    ) -> list[list[str]]:
        asked = self.with_own_pairs(examples, journal and journal / SQAG)
        self.traces = [e.model_dump(mode="json", include={"plan", "sub_questions"}) for e in asked]
        return self.composer.decode(asked, decoding, journal)

    def _decomposed(
        self, examples: list[Example], teachers: Sequence[Example], folder: Path, earlier: dict[str, History]
    ) -> list[Example]:
        """Label the examples that have no sub-questions, with a model that learns from `teachers`."""
        lessons = [
            step for e in teachers if e.decomposition for step in to_decompose(e, from_decomposition(e))
        ]
        if not lessons:
            raise KitError("The data set named in `extra_data.decompositions` has no decompositions.")
        decomposer = SubQuestioner(self.settings, self.seed)
        earlier["decomposer"] = decomposer.train(lessons, [], folder)
        wanting = [example for example in examples if not example.sub_questions]
        steps = [to_decompose(e)[position] for e in wanting for position in route(e, self.options.hdr)]
        labelled = iter(self._with_pairs(wanting, self._ask(decomposer, steps, folder)))
        return [example if example.sub_questions else next(labelled) for example in examples]

    def with_own_pairs(self, examples: Sequence[Example], journal: Path | None = None) -> list[Example]:
        """Examples that have their plan, with SQAG's sub-questions in place of any gold ones."""
        if not self.asker:
            return [example.model_copy(update={"sub_questions": ()}) for example in examples]
        asked = [hop for example in examples for hop in hops(example, self.options.hdr)]
        return self._with_pairs(examples, self._ask(self.asker, asked, journal))

    def _train_asker(
        self,
        asker: SubQuestioner,
        train: Sequence[Example],
        validation: Sequence[Example],
        folder: Path,
        earlier: dict[str, History],
    ) -> list[Example]:
        """Train SQAG. Returns the training set with the pairs that MHQG is to learn from.

        SQAG recites labels that it has seen, and such output would teach MHQG to trust it blindly. So it
        writes its pairs for a held-back share of the passages first, and learns their labels afterwards.
        """
        options, rng = self.options, random.Random(self.seed)
        taught, checked = (labelled_hops(split, options.hdr) for split in (train, validation))
        if not (first := [hop for hop in taught if not held_back(hop, options.own_share)]):
            raise KitError(
                "RUBY needs sub-question labels, and the training set has too few decompositions. Set "
                "`extra_data: {decompositions: musique}`, `constraints.sub_questions: llm` or "
                "`options.sqag: false`."
            )
        earlier["sqag"] = asker.train(first, checked, folder / "first")
        steps = [hop for example in train for hop in hops(example, options.hdr)]
        own = [not hop.question or held_back(hop, options.own_share) for hop in steps]
        written = iter(self._ask(asker, list(compress(steps, own)), folder / "own"))
        labels = [hop.question or "" for hop in taught]
        texts = [
            next(written) if mine else noisy(hop.question or "", labels, options.noise, rng)
            for hop, mine in zip(steps, own, strict=True)
        ]
        if rest := [hop for hop in taught if held_back(hop, options.own_share)]:
            earlier["sqag, held back"] = asker.train(rest, checked, folder / "rest")
        return self._with_pairs(train, texts)

    def _with_pairs(self, examples: Sequence[Example], texts: list[str]) -> list[Example]:
        pairs, done = map(read_pair, texts), []
        for example in examples:
            steps = zip(route(example, self.options.hdr), pairs, strict=False)
            found = tuple(SubQuestion(question=q, answer=a, passage=position) for position, (q, a) in steps)
            done.append(example.model_copy(update={"sub_questions": found}))
        return done

    def _ask(self, asker: SubQuestioner, asked: list[Example], journal: Path | None) -> list[str]:
        """Always greedy, and short enough to leave room for the passages in MHQG's input."""
        greedy = self.settings.decoding.at_same_pace(max_tokens=min(self.settings.decoding.max_tokens, 40))
        return [found[0] for found in asker.decode(asked, greedy, journal)]
