"""The two checkpoints of a training run: `last`, to resume from, and `best`, to keep."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from mhqg_lib.errors import KitError
from mhqg_lib.files import FORMAT, atomic


@dataclass
class History:
    """How training went. With the weights and the optimiser's moments, it is all that a resume needs."""

    step: int = 0
    best_step: int | None = None
    seconds: float = 0.0
    train: list[dict[str, float]] = field(default_factory=list)
    """For each step: `step`, `epoch`, `loss` and each of its terms."""
    validation: list[dict[str, float]] = field(default_factory=list)
    """Likewise for each validation."""
    earlier: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For a method that trains in stages, the history of each stage before this one."""

    def after(self, earlier: dict[str, "History"]) -> "History":
        seconds = self.seconds + sum(stage.seconds for stage in earlier.values())
        return replace(self, seconds=seconds, earlier={name: asdict(h) for name, h in earlier.items()})


def write_tensors(path: Path, tensors: dict[str, Tensor], **notes: str) -> None:
    with atomic(path) as scratch:
        try:
            save_file(tensors, scratch, {"mhqg_format": str(FORMAT), **notes})
        except SafetensorError as error:
            raise KitError(f"Could not write {path}: {error}") from error


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, "pt") as file:
            yield file
    except SafetensorError as error:
        raise KitError(f"{path} is damaged ({error}). Delete its folder to train again.") from error


def read_weights(path: Path, parameters: dict[str, nn.Parameter]) -> None:
    """Copy `parameters` from the file, one at a time, so that no second model is ever in memory."""
    with _opened(path) as file, torch.no_grad():
        for name, parameter in parameters.items():
            parameter.copy_(file.get_tensor(name))


class Checkpoints:
    def __init__(self, folder: Path, model: nn.Module, optimizer: torch.optim.Optimizer, key: str) -> None:
        """`key` names the training run, so that another one never resumes from these files."""
        self.last, self.best = folder / "last.safetensors", folder / "best.safetensors"
        self.parameters = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self.optimizer, self.key = optimizer, key

    def save(self, history: History) -> None:
        for leftover in self.last.parent.glob(".*tmp*"):  # of a save that a kill interrupted
            leftover.unlink()
        moments = {
            f"{name}/{kind}": value
            for name, parameter in self.parameters.items()
            for kind, value in self.optimizer.state.get(parameter, {}).items()
        }
        write_tensors(self.last, self.parameters | moments, key=self.key, history=json.dumps(asdict(history)))
        self.save_if_best(history)

    def save_if_best(self, history: History) -> None:
        if history.best_step == history.step:
            write_tensors(self.best, dict(self.parameters))

    def resume(self) -> History:
        if not self.last.exists():
            return History()
        with _opened(self.last) as file:
            if file.metadata().get("key") != self.key:
                raise KitError(f"{self.last} is from training on other data or settings. Use another folder.")
            read_weights(self.last, self.parameters)
            for key in file.keys():  # noqa: SIM118 (the file is not iterable)
                name, _, kind = key.partition("/")
                if kind:
                    parameter = self.parameters[name]
                    self.optimizer.state[parameter][kind] = file.get_tensor(key).to(
                        parameter.device, copy=True
                    )
            return History(**json.loads(file.metadata()["history"]))

    def restore_best(self) -> None:
        read_weights(self.best, self.parameters)
