"""Where a data set's records are: in a folder, on the Hub or in the package."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mhqg_lib.data import hub
from mhqg_lib.data.settings import DatasetSettings
from mhqg_lib.errors import KitError
from mhqg_lib.files import file_digest


@dataclass(frozen=True)
class _Source:
    repo: str
    config: str | None
    official: tuple[str, str]
    """The names of the training and dev downloads. Official test files hold no answers."""
    folder: dict[str, str]
    """Each split's file in a folder that is already split."""


SOURCES = {
    "hotpotqa": _Source(
        "hotpotqa/hotpot_qa",
        "distractor",
        ("hotpot_train_v1.1.json", "hotpot_dev_distractor_v1.json"),
        {"train": "train.json", "validation": "validation.json", "test": "test.json"},
    ),
    "musique": _Source(
        "dgslibisey/MuSiQue",
        None,
        ("musique_ans_v1.0_train.jsonl", "musique_ans_v1.0_dev.jsonl"),
        {"train": "train.jsonl", "validation": "validation.jsonl", "test": "test.jsonl"},
    ),
    "2wiki": _Source(
        "framolfese/2WikiMultihopQA",
        None,
        ("train.json", "dev.json"),
        {"train": "train.json", "test": "test.json"},
    ),
    "squad": _Source(
        "rajpurkar/squad",
        None,
        ("train-v1.1.json", "dev-v1.1.json"),
        {"train": "train-v1.1.json", "test": "dev-v2.0.json"},
    ),
}
Part = Path | hub.HubSplit


@dataclass(frozen=True)
class Inputs:
    parts: dict[str, list[Part]]
    """By split. The official dev split is `test`."""
    official: bool = False
    intents: Path | None = None


def locate(settings: DatasetSettings, data_dir: Path | None) -> Inputs:
    """Find the inputs without reading them, or say what is missing."""
    if settings.source == "starter":
        from mhqg_lib.data.starter import FILES

        return Inputs({"starter": list(FILES)})
    if settings.files:
        return Inputs({split: [find(p, data_dir) for p in paths] for split, paths in settings.files if paths})
    source = SOURCES[settings.source]
    if data_dir is not None:
        return _in_folder(settings, Path(data_dir).expanduser())
    if settings.recipe == "folder":
        raise KitError(f"Recipe 'folder' reads {settings.source} from a folder: name it with --data-dir.")
    revision = hub.current_revision(source.repo)
    train, dev = (hub.HubSplit(source.repo, source.config, revision, s) for s in ("train", "validation"))
    return Inputs({"train": [train], "test": [dev]}, official=True)


def _in_folder(settings: DatasetSettings, data_dir: Path) -> Inputs:
    if not data_dir.is_dir():
        raise KitError(f"--data-dir {data_dir} is not a folder.")
    source, home = SOURCES[settings.source], data_dir / settings.source
    intents = path if (path := home / "intents.jsonl").is_file() else None
    wanted = []
    if settings.recipe != "folder":
        wanted.append(f"the official {' and '.join(source.official)}")
        for folder in (home, home / "data", data_dir, data_dir / "data"):  # The archives unpack to data/.
            train, dev = (folder / name for name in source.official)
            if train.is_file() and dev.is_file():
                return Inputs({"train": [train], "test": [dev]}, official=True, intents=intents)
    if settings.recipe in ("auto", "folder"):
        missing = [name for name in source.folder.values() if not (home / name).is_file()]
        if not missing:
            parts: dict[str, list[Part]] = {split: [home / name] for split, name in source.folder.items()}
            parts["train"] += home.glob("train_extra.jsonl")
            return Inputs(parts, intents=intents)
        wanted.append(", ".join(f"{settings.source}/{name}" for name in missing))
    raise KitError(
        f"--data-dir {data_dir} lacks {settings.source} for recipe '{settings.recipe}': add "
        f"{', or '.join(wanted)}. Without --data-dir, the official data comes from the Hugging Face Hub."
    )


def find(path: Path, data_dir: Path | None) -> Path:
    """A file named in the parameters: under the data folder if it is there, else as it is written."""
    path = path.expanduser()
    places = dict.fromkeys([Path(data_dir or "").expanduser() / path, path])
    for place in places:
        if place.is_file():
            return place
    raise KitError(f"No such file: {' or '.join(str(place.absolute()) for place in places)}.")


def source_fingerprint(settings: DatasetSettings, data_dir: Path | None) -> dict[str, Any]:
    """What the inputs hold, as JSON values: no paths and no times, so that a moved folder matches."""
    inputs = locate(settings, data_dir)
    ids = settings.ids and find(settings.ids, data_dir)
    parts = inputs.parts | {name: [p] for name, p in (("intents", inputs.intents), ("ids", ids)) if p}
    return {"official": inputs.official} | {name: [_identity(p) for p in parts[name]] for name in parts}


def _identity(part: Part) -> str:
    if isinstance(part, hub.HubSplit):
        return f"{part.repo}@{part.revision}"
    try:
        return file_digest(part)
    except OSError as error:
        raise KitError(f"{part}: cannot be read: {error.strerror}.") from error
