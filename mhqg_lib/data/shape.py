"""What the readers of published data sets share."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from mhqg_lib.data.records import Record

ENTITY = re.compile(r"&#?\w+;")


class Shape(BaseModel, extra="allow"):
    """One data set's record. Fields that it does not name pass through."""

    def to_records(self, counts: Counter[str]) -> Iterator[Record]:
        raise NotImplementedError

    def _record(self, **fields: Any) -> Record:
        return (self.model_extra or {}) | fields


def tidy(text: str | None) -> str:
    # Only entities with their semicolon: `html.unescape` alone would also turn "Law&notes" into "Law¬es".
    return " ".join(ENTITY.sub(lambda entity: html.unescape(entity[0]), text or "").split())
