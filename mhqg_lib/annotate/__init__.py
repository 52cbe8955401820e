"""RUBY's constraints, plans and labels, and DPKG's keywords. `docs/constraints.md` is the manual."""

from mhqg_lib.annotate.completion import complete
from mhqg_lib.annotate.keywords import annotate_keywords
from mhqg_lib.annotate.pipeline import annotate
from mhqg_lib.annotate.settings import ConstraintSettings

__all__ = ["ConstraintSettings", "annotate", "annotate_keywords", "complete"]
