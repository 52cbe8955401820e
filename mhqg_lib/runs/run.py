"""A run: the stages of each experiment, built on demand and reused while their inputs stay the same."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mhqg_lib import engine
from mhqg_lib.data import Splits, clusters, load_splits, source_fingerprint, split_hash
from mhqg_lib.data.settings import SPLITS
from mhqg_lib.engine.hub import locate, locate_backbone
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example
from mhqg_lib.files import digest, read_json, source_digest, write_json, write_lines
from mhqg_lib.methods.folders import CARD, read_card
from mhqg_lib.methods.registry import find_method, method_digest
from mhqg_lib.runs import worker
from mhqg_lib.runs.params import Experiment, Params
from mhqg_lib.runs.profiles import PACKAGE
from mhqg_lib.runs.store import publish, stage
from mhqg_lib.scoring import Score, missing_pieces, score
from mhqg_lib.settings import checked

if TYPE_CHECKING:
    from mhqg_lib.methods.base import Method

RESULTS, REPORT = "results.json", "report.html"
_PACE = {"tokens_per_pass", "checkpoint_minutes"}
"""Parameters that trade time against memory. No key holds them, so lowering one resumes the same stage."""


@cache
def code_digest(package: str = "") -> str:
    return source_digest(sorted((PACKAGE / package).rglob("*.py")))


def with_prediction(example: Example, prediction: str) -> dict[str, Any]:
    """The record that `mhqg score` reads."""
    reference = {"reference": example.question} if example.question else {}
    return example.to_record() | {"prediction": prediction} | reference


class Run:
    """Each step builds the ones before it if they are missing. Without a `seed`, it takes the run's first."""

    def __init__(self, params: Params) -> None:
        self.params, self.experiments = params, params.selected
        self.folder = params.out or Path("outputs", params.name)
        self.datasets = list(dict.fromkeys(experiment.dataset for experiment in self.experiments))
        self._data_stage = cache(self._prepare_data)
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

        attempt(self._claim_folder, False)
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

    def data_summary(self, dataset: str) -> dict[str, Any]:
        """Each split's size and hashes, the test set's clusters, and counts of all that was left out."""
        return read_json(self._data_stage(dataset) / "summary.json")

    def examples(self, dataset: str, split: str) -> list[Example]:
        return worker.read_split(self._data_stage(dataset), split)

    def splits(self, dataset: str) -> Splits:
        parts = {split: self.examples(dataset, split) for split in SPLITS}
        return Splits(**parts, counts=self.data_summary(dataset)["counts"])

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
        records = map(with_prediction, self.examples(experiment.dataset, "test"), generated["predictions"])
        write_lines(self.predictions_file(experiment, seed), records)
        return generated

    def scores(self, experiment: Experiment, seed: int | None = None) -> dict[str, Score]:
        predictions = self.generate(experiment, seed)["predictions"]

        def make(folder: Path) -> None:
            references = [example.question or "" for example in self.examples(experiment.dataset, "test")]
            found = score(predictions, references, self.params.scoring)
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
        method, splits = self.method(experiment.method), self.data_summary(experiment.dataset)["splits"]

        def contents(split: str, *fields: str) -> list[str]:
            return [splits[split]["fields"][field] for field in fields]

        seen = ("passages", "answer", *method.uses)
        inputs: list[Any] = [
            (engine.VERSION, method_digest(method), self._revision(settings.backbone), self._seed(seed)),
            settings.model_dump(
                exclude={"backbone": True, "decoding": True, "options": True, "training": _PACE}
            ),
            method.Options(**settings.options).model_dump(mode="json"),
            [contents(split, *seen, "question") for split in ("train", "validation")],
        ]
        if kind != "train":
            inputs += [settings.decoding.model_dump(exclude=_PACE), contents("test", *seen)]
        if kind == "score":
            embedder = "bertscore" in scoring.metrics and self._revision(scoring.bertscore_model)
            recipe = scoring.model_dump(exclude={"resamples", "seed", "bertscore_model"})
            inputs += [recipe, embedder, code_digest("scoring"), contents("test", "question")]
        return self.folder / "stages" / f"{kind}-{digest(inputs)}"

    def _model_stage(self, kind: str, experiment: Experiment, seed: int | None) -> Path:
        job = {
            "method": experiment.method,
            "settings": self.params.settings_of(experiment).model_dump(mode="json"),
            "seed": self._seed(seed),
            "data": self._data_stage(experiment.dataset).name,
            "trained": None if kind == "train" else self.stage_folder("train", experiment, seed).name,
        }

        def make(folder: Path) -> None:
            print(f"{experiment}, seed {job['seed']}: {kind}", file=sys.stderr)
            worker.carry_out(folder, job, self.params.processes)

        return stage(self.stage_folder(kind, experiment, seed), make)

    def _prepare_data(self, dataset: str) -> Path:
        settings, data_dir = self.params.datasets[dataset], self.params.data_dir

        def make(folder: Path) -> None:
            splits, summaries = load_splits(settings, data_dir), {}
            for split in SPLITS:
                examples = getattr(splits, split)
                write_lines(
                    folder / f"{split}.jsonl", (e.model_dump(exclude_defaults=True) for e in examples)
                )
                fields = _field_digests(examples)
                summaries[split] = {"count": len(examples), "hash": split_hash(examples), "fields": fields}
            summary = {"splits": summaries, "clusters": clusters(splits.test), "counts": splits.counts}
            write_json(folder / "summary.json", summary)

        self._claim_folder(mark=True)
        recipe = settings.model_dump(mode="json", exclude={"files", "ids"})
        key = digest(recipe, source_fingerprint(settings, data_dir), code_digest("data"))
        return stage(self.folder / "stages" / f"data-{key}", make)

    def _claim_folder(self, mark: bool) -> None:
        """A run replaces its products without asking, so it must never take another's files for its own."""
        marker = self.folder / ".mhqg-run"
        taken = [name for name in ("models", "predictions", RESULTS, REPORT) if (self.folder / name).exists()]
        if taken and not marker.exists():
            raise KitError(
                f"{self.folder} is not a run folder but has its own {taken[0]}. Choose another --out."
            )
        if mark:
            self.folder.mkdir(parents=True, exist_ok=True)
            marker.touch()

    def _seed(self, seed: int | None) -> int:
        return self.params.seeds[0] if seed is None else seed

    def _label(self, experiment: Experiment, seed: int | None) -> str:
        return str(experiment) if seed in (None, self.params.seeds[0]) else f"{experiment}@seed{seed}"


def _field_digests(examples: list[Example]) -> dict[str, str]:
    """A hash of each field over a split, so that a stage depends only on the fields that it reads."""
    fields = {
        name: digest([example.model_dump(include={name}) for example in examples])
        for name in Example.model_fields
        if name != "passages"
    }
    return fields | {"passages": digest([digest([(p.title, p.text) for p in e.passages]) for e in examples])}
