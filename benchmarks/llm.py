"""Time 200 calls of 200 ms each against the mock server: `PYTHONPATH=tests python benchmarks/llm.py`."""

import tempfile
import time
from pathlib import Path

from mock_llm import MockLlm

from mhqg_lib.llm import Client

CALLS, SECONDS_PER_CALL = 200, 0.2


def main() -> None:
    with MockLlm(delay=SECONDS_PER_CALL) as server, tempfile.TemporaryDirectory() as cache:
        for name, batch in ("first batch, with the import of openai", 1), ("second batch", 2), ("rerun", 2):
            client = Client(server.settings(), Path(cache))
            prompts = [f"Prompt {number} of batch {batch}" for number in range(CALLS)]
            start = time.perf_counter()
            client.ask(prompts, lambda _, value: value, name)
            print(f"{name}: {client.counts.calls} calls in {time.perf_counter() - start:.2f} s")
        print(f"most calls at once: {server.most_in_flight}")


if __name__ == "__main__":
    main()
