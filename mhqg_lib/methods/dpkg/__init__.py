"""DPKG: write the keywords of the question and of the document first, then the question from them."""

from mhqg_lib.methods.dpkg.method import Dpkg
from mhqg_lib.methods.dpkg.two_stage import TwoStage

__all__ = ["Dpkg", "TwoStage"]
