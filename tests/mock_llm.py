"""An OpenAI-compatible server on loopback, with scripted faults.

with MockLlm(lambda prompt: {"score": 5}, script=[error(429), cut_off('{"sco')]) as server:
    client = Client(server.settings(), tmp_path)
"""

import json
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from mhqg_lib.llm import LlmSettings

MODEL = "mock"
TOKENS_PER_CALL = 30


@dataclass
class Response:
    body: Any
    """JSON values, or bytes to send as they are."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0


def completion(content, finish_reason="stop", delay=0, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return Response({"choices": [choice], "usage": {"total_tokens": TOKENS_PER_CALL}}, delay=delay)


def cut_off(text):
    return completion(text, "length")


def refusal():
    return completion(None, refusal="I cannot help with that.")


def hang():
    """No answer until the server stops."""
    return completion("{}", delay=600)


def error(status, message="scripted fault", retry_after=0.01, code=None):
    body = {"error": {"message": message, "code": code}}
    return Response(body, status, {"Retry-After": str(retry_after)})


@dataclass
class Request:
    body: dict[str, Any]
    headers: dict[str, str]
    time: float

    @property
    def prompt(self):
        """The first message, which a repair repeats."""
        return self.body["messages"][0]["content"]


class MockLlm(ThreadingHTTPServer):
    """Answers with each item of `script` in turn, and then with `reply(prompt)`.

    An answer is a `Response`, a text to send as it is, or any other value to send as JSON.
    """

    request_queue_size = 128

    def __init__(self, reply=lambda prompt: {"echo": prompt}, script=(), delay=0, key=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.script, self.delay, self.key = reply, deque(script), delay, key
        self.base_url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.most_in_flight = self._in_flight = 0
        self._lock, self._stopped = threading.Lock(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self.shutdown()
        self.server_close()

    @property
    def prompts(self):
        return [request.prompt for request in self.requests]

    def settings(self, **overrides):
        return LlmSettings(**{"base_url": self.base_url, "model": MODEL} | overrides)

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        response = self._choose(request)
        self._stopped.wait(self.delay + response.delay)
        with self._lock:
            self._in_flight -= 1
        return response

    def _choose(self, request):
        given = request.headers.get("authorization")
        if self.key and given != f"Bearer {self.key}":
            return error(401, f"Incorrect key: {given}")
        if request.body["model"] != MODEL:
            return error(404, "No such model.")
        try:
            answer = self.script.popleft()
        except IndexError:
            answer = self.reply(request.prompt)
        if isinstance(answer, Response):
            return answer
        return completion(answer if isinstance(answer, str) else json.dumps(answer))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # The client timed out or was interrupted.
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(Request(body, headers, time.monotonic()))
        content = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        standard = {"Content-Type": "application/json", "Content-Length": str(len(content))}
        for name, value in (standard | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
