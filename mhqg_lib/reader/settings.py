"""What a reader is told. Importing this does not import torch."""

from typing import Literal

from pydantic import Field

from mhqg_lib.engine.settings import Decoding, Training
from mhqg_lib.settings import Settings

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


class ReaderSettings(Settings):
    backbone: str = "google/flan-t5-base"
    """A T5 or BART. The paper starts from allenai/unifiedqa-t5-base."""
    prompt: Literal["unified", "prose"] = "unified"
    """UnifiedQA's lower-case format, or an instruction with the text as it is, for an untuned flan-t5."""
    source_tokens: int = Field(512, ge=16, le=4096)
    """The longest input. The passages that rank lowest are cut."""
    ranking: Literal["embedding", "words", "none"] = "embedding"
    """How passages that do not all fit are ordered: by `ranker`, by rare shared words, or as they came."""
    ranker: str = EMBEDDER
    training: Training = Training()
    decoding: Decoding = Decoding(max_tokens=24)
