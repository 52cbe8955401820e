"""A run: the stages of each experiment, built on demand and reused while their inputs stay the same."""

import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mhqg_lib import engine
from mhqg_lib.data import source_fingerprint
from mhqg_lib.engine.hub import locate, locate_backbone
from mhqg_lib.engine.settings import PACE
from mhqg_lib.errors import KitError
from mhqg_lib.examples import ANNOTATED, Example
from mhqg_lib.files import digest, read_json, write_json, write_lines
from mhqg_lib.methods.folders import CARD, read_card
from mhqg_lib.methods.registry import find_method, method_digest
from mhqg_lib.runs import worker
from mhqg_lib.runs.inputs import SUMMARY, Inputs, code_digest, read_split
from mhqg_lib.runs.params import Experiment, Params
from mhqg_lib.runs.store import publish, stage
from mhqg_lib.scoring import Score, missing_pieces, score
from mhqg_lib.scoring.constraints import entity_consistency
from mhqg_lib.scoring.judges import judge
from mhqg_lib.settings import checked

if TYPE_CHECKING:
    from mhqg_lib.methods.base import Method


def with_prediction(example: Example, prediction: str) -> dict[str, Any]:
    """The record that `mhqg score` reads."""
    reference = {"reference": example.question} if example.question else {}
    return example.to_record() | {"prediction": prediction} | reference


class Run(Inputs):
    """Each step builds the ones before it if they are missing. Without a `seed`, it takes the run's first."""

    def __init__(self, params: Params) -> None:
        super().__init__(params)
        self._revision = cache(lambda name: locate(name).revision)
        self.method = cache(find_method)

    def problems(self) -> list[str]:
        """Everything that would stop this run, found in seconds, each with its remedy."""
        params, scoring = self.params, self.params.scoring
        found = missing_pieces(scoring)

        def attempt(check: Callable[..., Any], *arguments: Any) -> None:
            try:
                check(*arguments)
            except KitError as error:
                found.append(str(error))

        def check_experiment(experiment: Experiment) -> None:
            settings = params.settings_of(experiment)
            checked(self.method(experiment.method).Options, settings.options, f"{experiment}: options")
            locate_backbone(settings.backbone, settings.source_tokens)
            if not params.llm and any(
                params.constraints_of(experiment, s).needs_llm for s in ("train", "test")
            ):
                raise KitError(
                    f"{experiment}: its constraints ask for an LLM. Set llm.base_url and llm.model."
                )

        attempt(partial(self.claim_folder, mark=False))
        if params.llm:
            attempt(params.llm.api_key)
        for experiment in self.experiments:
            attempt(check_experiment, experiment)
        for dataset in self.datasets:
            attempt(source_fingerprint, params.datasets[dataset], params.data_dir)
        if "bertscore" in scoring.metrics:
            attempt(locate, scoring.bertscore_model)
        return list(dict.fromkeys(found))

    def taught_in(self, lesson: str) -> list[Experiment]:
        """The experiments that notebook `lesson` trains."""
        return [e for e in self.experiments if self.method(e.method).lesson == lesson]

    def inputs_of(self, experiment: Experiment, split: str) -> Path:
        """The stage that holds the split as this experiment reads it: annotated, if its method needs that."""
        dataset = experiment.dataset_of(split)
        if set(self.method(experiment.method).uses).isdisjoint(ANNOTATED):
            return self.data_stage(dataset)
        return self.annotation_stage(dataset, split, self.params.constraints_of(experiment, split))

    def contents(self, experiment: Experiment, split: str, *fields: str) -> list[str]:
        """A hash of each of these fields over the split."""
        found = read_json(self.inputs_of(experiment, split) / SUMMARY)["splits"][split]["fields"]
        return [found[field] for field in fields]

    def test_examples(self, experiment: Experiment) -> list[Example]:
        return read_split(self.inputs_of(experiment, "test"), "test")

    def train(self, experiment: Experiment, seed: int | None = None) -> dict[str, Any]:
        """Train, and put the model in `model_folder`. Returns its `history`, `counts` and `machine`."""
        folder = self._model_stage("train", experiment, seed)
        settings = self.params.settings_of(experiment).model_dump(mode="json")
        setting = self.params.datasets[experiment.dataset].setting
        card = read_card(folder / "model") | {"settings": settings, "setting": setting, "stage": folder.name}
        target = self.model_folder(experiment, seed)
        if not (target / CARD).exists() or read_card(target) != card:
            publish(folder / "model", target, lambda copy: write_json(copy / CARD, card))
        return read_json(folder / worker.TRAINED)

    def model(self, experiment: Experiment, seed: int | None = None) -> "Method":
        self.train(experiment, seed)
        settings, folder = self.params.settings_of(experiment), self.model_folder(experiment, seed)
        return self.method(experiment.method)(settings, self._seed(seed), folder)

    def generate(self, experiment: Experiment, seed: int | None = None) -> dict[str, Any]:
        """Write the test set's questions to `predictions_file`. Returns them as `predictions`."""
        self.train(experiment, seed)
        generated = read_json(self._model_stage("generate", experiment, seed) / worker.GENERATED)
        records = map(with_prediction, self.test_examples(experiment), generated["predictions"])
        write_lines(self.predictions_file(experiment, seed), records)
        return generated

    def scores(self, experiment: Experiment, seed: int | None = None) -> dict[str, Score]:
        predictions = self.generate(experiment, seed)["predictions"]

        def make(folder: Path) -> None:
            examples, client = self.test_examples(experiment), self.client()
            found = score(predictions, [example.question or "" for example in examples], self.params.scoring)
            if "entity" in self.method(experiment.method).uses and any(
                example.entity for example in examples
            ):
                found["entity_consistency"] = entity_consistency(examples, predictions)
            if client:
                found |= judge(examples, predictions, client)
            write_json(folder / "scores.json", {metric: value.to_json() for metric, value in found.items()})

        saved = read_json(stage(self.stage_folder("score", experiment, seed), make) / "scores.json")
        return {metric: Score.from_json(value) for metric, value in saved.items()}

    def model_folder(self, experiment: Experiment, seed: int | None = None) -> Path:
        return self.folder / "models" / self._label(experiment, seed)

    def predictions_file(self, experiment: Experiment, seed: int | None = None) -> Path:
        return self.folder / "predictions" / f"{self._label(experiment, seed)}.jsonl"

    def stage_folder(self, kind: str, experiment: Experiment, seed: int | None = None) -> Path:
        """Where the `train`, `generate` or `score` stage is, or will be. Its name hashes its inputs."""
        settings, scoring = self.params.settings_of(experiment), self.params.scoring
        method, contents = self.method(experiment.method), partial(self.contents, experiment)
        seen = ("passages", "answer", *method.uses)
        elsewhere = dict.fromkeys(["backbone", "constraints", "decoding", "options"], True)
        inputs: list[Any] = [
            (engine.VERSION, method_digest(method), self._revision(settings.backbone), self._seed(seed)),
            settings.model_dump(exclude={**elsewhere, "training": PACE}),
            method.Options(**settings.options).model_dump(mode="json"),
            [contents(split, *seen, *method.labels, "question") for split in ("train", "validation")],
        ]
        if kind != "train":
            inputs += [settings.decoding.model_dump(exclude=PACE), contents("test", *seen)]
        if kind == "score":
            embedder = "bertscore" in scoring.metrics and self._revision(scoring.bertscore_model)
            recipe = scoring.model_dump(exclude={"resamples", "seed", "bertscore_model"})
            inputs += [recipe, embedder, code_digest("scoring"), contents("test", "question")]
            inputs += [
                self.params.llm and (self.params.llm.identity(), contents("test", "intent", "hop_type"))
            ]
        return self.folder / "stages" / f"{kind}-{digest(inputs)}"

    def _model_stage(self, kind: str, experiment: Experiment, seed: int | None) -> Path:
        splits = ("train", "validation") if kind == "train" else ("test",)
        job = {
            "method": experiment.method,
            "settings": self.params.settings_of(experiment).model_dump(mode="json"),
            "seed": self._seed(seed),
            "splits": {split: self.inputs_of(experiment, split).name for split in splits},
            "trained": None if kind == "train" else self.stage_folder("train", experiment, seed).name,
        }

        def make(folder: Path) -> None:
            print(f"{experiment}, seed {job['seed']}: {kind}", file=sys.stderr)
            worker.carry_out(folder, job, self.params.processes)

        return stage(self.stage_folder(kind, experiment, seed), make)

    def _seed(self, seed: int | None) -> int:
        return self.params.seeds[0] if seed is None else seed

    def _label(self, experiment: Experiment, seed: int | None) -> str:
        return str(experiment) if seed in (None, self.params.seeds[0]) else f"{experiment}@seed{seed}"
