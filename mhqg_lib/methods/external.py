"""Another system's predictions as an experiment, so that it meets the same scorer, tests and views."""

from collections.abc import Sequence
from pathlib import Path

from mhqg_lib.data.reading import listing
from mhqg_lib.data.records import read_records
from mhqg_lib.engine.checkpoints import History
from mhqg_lib.engine.settings import Decoding
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example
from mhqg_lib.files import digest, read_json, write_json
from mhqg_lib.methods.base import Method
from mhqg_lib.methods.settings import MethodSettings
from mhqg_lib.settings import Settings, checked

SAVED = "predictions.json"


def read_predictions(path: Path) -> dict[str, str]:
    found: dict[str, str] = {}
    for position, record in read_records(path, columns=("id", "prediction")):
        name, question = str(record.get("id", "")).strip(), record.get("prediction")
        if not name or not isinstance(question, str):
            raise KitError(f"{path}: {position}: it needs an 'id', and text as its 'prediction'.")
        if found.setdefault(name, question) != question:
            raise KitError(f"{path}: {position}: the id '{name}' already has another prediction.")
    return found


class External(Method):
    class Options(Settings):
        file: Path
        """Records with the test set's `id` and a `prediction`. Those of other examples are ignored."""

    @classmethod
    def revision(cls, settings: MethodSettings) -> str:
        return digest(read_predictions(checked(cls.Options, settings.options, "options").file))

    def open_weights(self, folder: Path | None) -> None:
        self.questions = read_json(folder / SAVED)["by_id"] if folder else read_predictions(self.options.file)

    def save_weights(self, folder: Path) -> None:
        write_json(folder / SAVED, {"by_id": self.questions})

    def train(self, train: Sequence[Example], validation: Sequence[Example], folder: Path) -> History:
        return History()

    def decode(
        self, examples: Sequence[Example], decoding: Decoding, journal: Path | None
    ) -> list[list[str]]:
        if missing := [example.id for example in examples if example.id not in self.questions]:
            raise KitError(f"{self.options.file}: ids without a prediction {listing(missing)}")
        return [[self.questions[example.id]] for example in examples]
