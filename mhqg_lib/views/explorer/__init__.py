"""The case explorer: browse, probe and rate a run's questions. `docs/explorer.md` is the manual."""

from mhqg_lib.views.explorer.widget import Explorer

__all__ = ["Explorer"]
