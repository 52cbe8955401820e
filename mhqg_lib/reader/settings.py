"""What a reader is told. Importing this does not import torch."""

from typing import Literal

from pydantic import Field

from mhqg_lib.engine.settings import Decoding, Training
from mhqg_lib.settings import Settings


class ReaderSettings(Settings):
    backbone: str = "google/flan-t5-base"
    """A T5 or BART. The paper starts from allenai/unifiedqa-t5-base."""
    source_tokens: int = Field(512, ge=16, le=4096)
    """The longest input. The passages that rank lowest are cut."""
    ranking: Literal["embedding", "words", "none"] = "embedding"
    """How passages that do not all fit are ordered: by `ranker`, by rare shared words, or as they came."""
    ranker: str = "sentence-transformers/all-MiniLM-L6-v2"
    training: Training = Training()
    decoding: Decoding = Decoding(max_tokens=24)
