"""The one exception for faults that a user can mend, and the wording that goes with it."""

from collections.abc import Iterable
from difflib import get_close_matches


class KitError(Exception):
    """Bad input or a missing piece. The message says where, why and what to do; no traceback is needed."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to `name`, or all of them when none is near."""
    names = sorted(valid)
    nearest = get_close_matches(name.lower(), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
