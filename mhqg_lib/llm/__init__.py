"""One cached client for any OpenAI-compatible endpoint. See docs/llm.md."""

from mhqg_lib.llm.client import Client, DryRun
from mhqg_lib.llm.settings import LlmSettings
from mhqg_lib.llm.spending import Counts, Estimate
from mhqg_lib.llm.templates import fill

__all__ = ["Client", "Counts", "DryRun", "Estimate", "LlmSettings", "fill"]
