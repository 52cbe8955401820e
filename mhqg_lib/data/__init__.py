"""Readers for data sets and users' own files, and named splits. `docs/data.md` is the manual."""

from mhqg_lib.data.grouping import clusters
from mhqg_lib.data.reading import Reading, Setting, read_examples
from mhqg_lib.data.settings import DatasetSettings
from mhqg_lib.data.sources import source_fingerprint
from mhqg_lib.data.splits import Splits, load_splits, split_hash

__all__ = [
    "DatasetSettings",
    "Reading",
    "Setting",
    "Splits",
    "clusters",
    "load_splits",
    "read_examples",
    "source_fingerprint",
    "split_hash",
]
