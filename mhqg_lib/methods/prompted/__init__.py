"""An LLM that is only prompted (DPKG's appendix C.1)."""

from mhqg_lib.methods.prompted.method import Prompted, PromptedKeywords

__all__ = ["Prompted", "PromptedKeywords"]
