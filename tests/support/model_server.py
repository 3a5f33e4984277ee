"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: bytes = b'{"error": {"message": "scripted failure"}}'
    status: int = 200
    cut_off: bool = False
    """Promise more bytes than are sent."""


def completion(text=None, calls=(), finish=None, usage=(100, 10)):
    """`calls` are (tool, arguments)."""
    requested = [
        {
            "id": f"c{n}",
            "type": "function",
            "function": {"name": tool, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for n, (tool, a) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": text} | ({"tool_calls": requested} if calls else {})
    body = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}],
        "usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)},
    }
    return Response(json.dumps(body).encode())


@dataclass
class Server:
    script: object
    """From a request's body to a Response."""
    url: str = ""
    requests: list = field(default_factory=list)
    keys: set = field(default_factory=set)
    paths: list = field(default_factory=list)


@contextmanager
def model_server(script):
    state = Server(script)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.requests.append(request)
            state.keys.add(self.headers["api-key"] or self.headers["Authorization"])
            state.paths.append(self.path)
            response = state.script(request)
            self.send_response(response.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(response.body)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(response.body[: len(response.body) // 2] if response.cut_off else response.body)

        def log_message(self, *arguments):
            pass

    class Listener(ThreadingHTTPServer):
        request_queue_size = 256

    with Listener(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()
