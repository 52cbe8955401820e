"""CycleQAG: a generator and an answerer teach each other, then a typed prompt tunes the generator."""

from mhqg_lib.methods.cycle.method import Cycle
from mhqg_lib.methods.cycle.typed import PlainTyped

__all__ = ["Cycle", "PlainTyped"]
