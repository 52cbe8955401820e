"""Published data sets on the Hugging Face Hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mhqg_lib.data.records import Record
from mhqg_lib.errors import KitError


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
    from huggingface_hub import hf_hub_download

    with _reaching(repo):
        # Every repository has this file, and the cache keeps it in a folder named after the commit.
        return Path(hf_hub_download(repo, ".gitattributes", repo_type="dataset")).parent.name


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
