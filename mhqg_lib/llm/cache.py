"""Replies on disk. Each is one file, written atomically, so processes can share a folder without locks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mhqg_lib.files import digest, read_json, write_json
from mhqg_lib.llm.replies import Conversation, Reply


@dataclass(frozen=True)
class ReplyCache:
    folder: Path
    identity: dict[str, Any]

    def __contains__(self, conversation: Conversation) -> bool:
        return self._path(conversation).is_file()

    def __getitem__(self, conversation: Conversation) -> Reply:
        return Reply(**read_json(self._path(conversation)))

    def __setitem__(self, conversation: Conversation, reply: Reply) -> None:
        write_json(self._path(conversation), reply._asdict())

    def _path(self, conversation: Conversation) -> Path:
        key = digest(self.identity, conversation)
        return self.folder / key[:2] / f"{key}.json"
