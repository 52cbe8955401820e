"""Published data sets on the Hugging Face Hub."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from mhqg_lib.data.records import Record
from mhqg_lib.errors import KitError

TIMEOUT_SECONDS = 10.0


@dataclass(frozen=True)
class HubSplit:
    repo: str
    config: str | None
    revision: str
    split: str

    def __str__(self) -> str:
        return f"{self.repo} ({self.split})"

    def records(self) -> Iterator[tuple[str, Record]]:
        from datasets import load_dataset

        with _reaching(self.repo):
            rows = load_dataset(self.repo, self.config, revision=self.revision, split=self.split)
        return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def current_revision(repo: str) -> str:
    """The repository's newest commit or, offline, the last one seen."""
    from huggingface_hub import dataset_info, errors, resolve_revision

    with _reaching(repo):
        try:
            dataset_info(repo, timeout=TIMEOUT_SECONDS)  # `resolve_revision` would wait without end.
        except Exception:
            with suppress(errors.RevisionResolutionError):
                return resolve_revision(repo, repo_type="dataset", local_files_only=True).resolved
            raise
        return resolve_revision(repo, repo_type="dataset").resolved


@contextmanager
def _reaching(repo: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The Hub's client, its HTTP library and `datasets` share no narrower base.
        cause = str(error).strip().partition("\n")[0]
        raise KitError(
            f"Cannot load {repo} from the Hugging Face Hub ({cause}). Check the connection, or download "
            "the official files and name their folder with --data-dir."
        ) from error
