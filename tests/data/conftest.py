import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or records under a name whose ending chooses JSON Lines or JSON."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = "\n".join(map(json.dumps, content)) if name.endswith("jsonl") else json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def hotpot():
    """An invented record in HotpotQA's official shape, distinct for each number."""
    return lambda n=0: {
        "_id": f"h{n}",
        "question": f"Who founded the town where Mill {n} stands?",
        "answer": "Zoë Marr",
        "type": "bridge",
        "level": "easy",
        "supporting_facts": [[f"Mill {n}", 1], ["Tarn &amp; Fell", 0]],
        "context": [
            ["Tarn &amp; Fell", ["Tarn was founded by  Zoë Marr.", " It is wet.", " "]],
            ["Oss", ["Oss is a river."]],
            [f"Mill {n}", [f"Mill {n} grinds rye.", f" Mill {n} is in Tarn."]],
        ],
    }


@pytest.fixture
def musique():
    """An invented record in MuSiQue's official shape: a chain of two hops, given by their ids."""
    return lambda first=1, second=2: {
        "id": f"2hop__{first}_{second}",
        "question": f"Who rules land {second}, where Fort {first} lies?",
        "answer": "Ida",
        "answer_aliases": ["Queen Ida"],
        "answerable": True,
        "paragraphs": [
            {"idx": 9, "title": "Ves", "paragraph_text": f"Ida rules land {second}.", "is_supporting": True},
            {"idx": 2, "title": "Ves", "paragraph_text": "Ves is also a fish.", "is_supporting": False},
            {"idx": 4, "title": "Fort", "paragraph_text": f"Fort {first} is in Ves.", "is_supporting": True},
        ],
        "question_decomposition": [
            {"id": first, "question": "Fort >> country", "answer": "Ves", "paragraph_support_idx": 4},
            {"id": second, "question": "Who rules #1 ?", "answer": "Ida", "paragraph_support_idx": 9},
        ],
    }
