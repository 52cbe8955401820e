"""What every method is told. Importing this does not import torch."""

from typing import Any

from pydantic import Field

from mhqg_lib.annotate import ConstraintSettings
from mhqg_lib.engine.settings import Decoding, Training
from mhqg_lib.settings import Settings
from mhqg_lib.verify.settings import Selection


class ModelSettings(Settings):
    backbone: str = "google/flan-t5-small"
    """A T5 or BART: a Hub name or a folder. `tiny-random-t5` and `tiny-random-bart` need no download."""
    source_tokens: int = Field(512, ge=16, le=4096)
    """The longest input. A longer one is cut, and counted."""
    target_tokens: int = Field(128, ge=4, le=1024)
    """The longest training question. A longer one is cut, and counted."""
    constraints: ConstraintSettings = ConstraintSettings()
    """Where the intent, entity and plan come from, for the methods that use them."""
    training: Training = Training()
    """See the training parameters."""
    decoding: Decoding = Decoding()
    """See the decoding parameters."""
    selection: Selection = Selection()
    """Sample several questions, and choose one by consensus and the checks."""


class MethodSettings(ModelSettings):
    options: dict[str, Any] = Field(default_factory=dict)
    """The method's own parameters, checked against its `Options`."""
