"""RUBY's constraints, plans and sub-question labels. `docs/constraints.md` is the manual."""

from mhqg_lib.annotate.completion import complete
from mhqg_lib.annotate.pipeline import annotate
from mhqg_lib.annotate.settings import ConstraintSettings

__all__ = ["ConstraintSettings", "annotate", "complete"]
