"""The Hub is stood in for by Parquet files in its shape, and by a local server that names a revision."""

import json
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import datasets
import huggingface_hub
import pandas as pd
import pytest

from mhqg_lib.data import DatasetSettings, hub, load_splits, source_fingerprint, sources
from mhqg_lib.errors import KitError

HOTPOT = DatasetSettings(source="hotpotqa")
COMMIT = "ab" * 20
CARD = """---
configs:
- config_name: distractor
  data_files:
  - {split: train, path: train.parquet}
  - {split: validation, path: validation.parquet}
---
"""


class Revision(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"id": "hotpotqa/hotpot_qa", "sha": COMMIT}).encode())


@pytest.fixture
def use_hub(monkeypatch, tmp_path):
    """Point the Hub's client at a local port and an empty cache."""

    def use(port):
        api = huggingface_hub.HfApi(endpoint=f"http://127.0.0.1:{port}", token=False)
        monkeypatch.setattr(huggingface_hub, "dataset_info", api.dataset_info)
        monkeypatch.setattr(
            huggingface_hub, "resolve_revision", partial(api.resolve_revision, cache_dir=tmp_path)
        )
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)

    return use


@pytest.fixture
def unplug(use_hub):
    """A running server. Calling the result stops it."""
    server = HTTPServer(("127.0.0.1", 0), Revision)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    use_hub(server.server_port)

    def stop():
        server.shutdown()
        server.server_close()

    yield stop
    stop()


def columnar(record):
    row = {name.lstrip("_"): value for name, value in record.items()}
    for name, second in (("context", "sentences"), ("supporting_facts", "sent_id")):
        row[name] = {"title": [title for title, _ in row[name]], second: [value for _, value in row[name]]}
    return row


def test_hub_and_official_files_give_the_same_splits(write, hotpot, monkeypatch, tmp_path):
    repo = write("repo/README.md", CARD).parent
    for split, name, numbers in (
        ("train", "hotpot_train_v1.1.json", range(30)),
        ("validation", "hotpot_dev_distractor_v1.json", range(30, 40)),
    ):
        write(name, [hotpot(n) for n in numbers])
        pd.DataFrame([columnar(hotpot(n)) for n in reversed(numbers)]).to_parquet(repo / f"{split}.parquet")
    monkeypatch.setitem(sources.SOURCES, "hotpotqa", replace(sources.SOURCES["hotpotqa"], repo=str(repo)))
    monkeypatch.setattr(hub, "current_revision", lambda _: COMMIT)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    assert load_splits(HOTPOT, None) == load_splits(HOTPOT, tmp_path)


def test_fingerprint_holds_offline_once_seen(unplug):
    online = source_fingerprint(HOTPOT, None)
    assert online["train"] == [f"hotpotqa/hotpot_qa@{COMMIT}"]
    unplug()
    assert source_fingerprint(HOTPOT, None) == online


def test_unreachable_hub_points_to_the_folder_option(unplug):
    unplug()
    with pytest.raises(KitError, match=r"hotpotqa/hotpot_qa.*--data-dir"):
        load_splits(HOTPOT, None)


def test_silent_hub_is_not_waited_for(use_hub, monkeypatch):
    monkeypatch.setattr(hub, "TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_hub(silent.getsockname()[1])
        with pytest.raises(KitError, match=r"timed out.*--data-dir"):
            source_fingerprint(HOTPOT, None)
