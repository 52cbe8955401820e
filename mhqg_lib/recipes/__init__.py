"""What combines the layers below: checked questions from a user's documents. See `docs/documents.md`."""

from mhqg_lib.recipes.documents import Questions
from mhqg_lib.recipes.export import save, to_dataset

__all__ = ["Questions", "save", "to_dataset"]
