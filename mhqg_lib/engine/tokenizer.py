"""Text to token ids and back, without losing the letters that a vocabulary lacks."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from anyascii import anyascii

_ASCII_STAND_INS = {"<": "«", "{": "(", "}": ")", "`": "'", "\\": "/", "^": "**", "~": "ca."}


class _StandIns(dict[int, str]):
    """A table for `str.translate`, filled as characters are met: itself if known, else a transliteration."""

    def __init__(self, pretrained: Any) -> None:
        self.pretrained = pretrained

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if not self._known(character):
            character = "".join(
                c if self._known(c) else _ASCII_STAND_INS.get(c, "") for c in anyascii(character)
            )
        self[code] = character
        return character

    def _known(self, character: str) -> bool:
        probe = f"a{character}a"
        ids = self.pretrained.encode(probe, add_special_tokens=False)
        return character == " " or self.pretrained.decode(ids, clean_up_tokenization_spaces=False) == probe


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


class Tokenizer:
    """T5 cannot write "Łódź". It reads and writes "Lódz", and `decode` restores the passage's spelling."""

    def __init__(self, pretrained: Any) -> None:
        self.pretrained = pretrained
        self._stand_ins = _StandIns(pretrained)

    def encode(self, text: str) -> list[int]:
        """Ids with the family's start and end tokens. A `</s>` typed in `text` stays text."""
        text = _tidy(text).translate(self._stand_ins)
        return self.pretrained.encode(text, split_special_tokens=True, verbose=False)

    def encode_piece(self, text: str) -> list[int]:
        """Ids for `text` in the middle of an input: after a space, with no start or end token."""
        text = " " + _tidy(text).translate(self._stand_ins)
        return self.pretrained.encode(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )

    def decode(self, ids: Sequence[int], spelled_as_in: Iterable[str] = ()) -> str:
        text = _tidy(
            self.pretrained.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        )
        spellings = self._spellings(_tidy(" ".join(spelled_as_in)))
        if not spellings:
            return text
        choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)(?:{choices})(?!\w)", lambda match: spellings[match[0]], text)

    def _spellings(self, source: str) -> dict[str, str]:
        """From the words of `source` as the model saw them to the words themselves, where they differ."""
        if source.translate(self._stand_ins) == source:
            return {}
        words = [word.strip(".,;:!?()\"'") for word in source.split()] + re.findall(r"\w+", source)
        written, spellings = set(words), dict[str, str]()
        for word in words:
            seen = word.translate(self._stand_ins).strip()
            # A lone letter or sign, or a word that the source also has plainly, may well be meant as it is.
            if seen not in written and sum(map(str.isalnum, seen)) > 1:
                spellings.setdefault(seen, word)
        return spellings
