"""A stand-in for a model provider, so that the examples run with no key: python scripted_model.py [PORT]

It speaks Chat Completions, Responses, Anthropic Messages and Gemini's generateContent, streamed or not.
"""

import json
import re
import sys
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


def shop_assistant(request, results):
    """From the user's request and the tools' results so far, to what the model says and the calls that it makes."""
    order = re.search(r"[A-Z]\d+", request)[0]
    if not results:
        return "Let me look.", [("find_order", {"order_id": order})]
    if "cancel" in request.lower() and len(results) == 1:
        return "", [("cancel_order", {"order_id": order})]
    return f"{order}: {results[-1]}", []


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())


def read(body):
    """The user's latest request in a request's body, and the tools' results since then."""
    request, results, said = "", [], body.get("messages") or body.get("contents") or body["input"]
    for message in [{"role": "user", "content": said}] if isinstance(said, str) else said:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        if given := [block["content"] for block in blocks if block["type"] == "tool_result"]:
            results += map(text_of, given)
        elif given := [part["functionResponse"] for part in message.get("parts", ()) if "functionResponse" in part]:
            results += (str(value) for one in given for value in one["response"].values())
        elif message.get("role") == "tool" or "output" in message:
            results.append(text_of(message.get("content") or message.get("output")))
        elif message.get("role") == "user":
            request, results = text_of(message.get("content") or message.get("parts")), []
    return request, results


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def chat(body, text, calls, sent, written, signature=None):
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1, "model": body["model"]}
    usage = {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written}
    listed = [{"id": id, "type": "function", "function": {"name": n, "arguments": a}} for id, n, a in calls]
    signed = {"extra_content": {"google": {"thought_signature": signature}}} if signature else {}
    listed[:1] = [call | signed for call in listed[:1]]
    finish = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    message = {"role": "assistant", "content": text or None} | ({"tool_calls": listed} if calls else {})
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in halves(text) if piece)]
    for index, (_, name, arguments) in enumerate(calls):
        opening = listed[index] | {"index": index, "function": {"name": name, "arguments": ""}}
        pieces = ({"index": index, "function": {"arguments": piece}} for piece in halves(arguments))
        deltas += ({"tool_calls": [piece]} for piece in (opening, *pieces))
    chunk = head | {"object": "chat.completion.chunk"}
    events = [chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    events.append(chunk | {"choices": [finish | {"delta": {}}]})
    if (body.get("stream_options") or {}).get("include_usage"):
        events.append(chunk | {"choices": [], "usage": usage})
    whole = head | {"object": "chat.completion", "choices": [finish | {"message": message}], "usage": usage}
    return whole, [*events, "[DONE]"]


def responses(body, text, calls, sent, written, signature=None):
    part = {"type": "output_text", "text": text, "annotations": []}
    said = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": [part]}
    made = [{"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": n, "arguments": a} for id, n, a in calls]
    output = [item | {"status": "completed"} for item in ([said] if text else []) + made]
    if signature:
        output.insert(0, {"type": "reasoning", "id": f"rs_{signature}", "summary": []})
    usage = {"input_tokens": sent, "output_tokens": written, "total_tokens": sent + written}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    whole = {"id": f"resp_{uuid.uuid4().hex}", "object": "response", "created_at": 1, "model": body["model"]}
    whole |= {"instructions": body.get("instructions"), "tools": body.get("tools", []), "tool_choice": "auto"}
    whole |= {"parallel_tool_calls": True, "status": "completed", "output": output, "usage": usage}
    events = [{"type": "response.created", "response": whole | {"output": [], "status": "in_progress", "usage": None}}]
    for index, item in enumerate(output):
        if item["type"] == "reasoning":
            stages = ("response.output_item.added", "response.output_item.done")
            events += ({"type": stage, "output_index": index, "item": item} for stage in stages)
            continue
        at, is_text = {"output_index": index, "item_id": item["id"]}, item["type"] == "message"
        empty = {"content": []} if is_text else {"arguments": ""}
        events.append({"type": "response.output_item.added", "output_index": index, "item": item | empty})
        if is_text:
            at |= {"content_index": 0}
            events.append(at | {"type": "response.content_part.added", "part": part | {"text": ""}})
        kind = "response.output_text.delta" if is_text else "response.function_call_arguments.delta"
        events += (at | {"type": kind, "delta": piece} for piece in halves(text if is_text else item["arguments"]))
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def messages(body, text, calls, sent, written, signature=None):
    blocks = [{"type": "thinking", "thinking": "Let me think.", "signature": signature}] if signature else []
    blocks += [{"type": "text", "text": text}] if text else []
    blocks += ({"type": "tool_use", "id": id, "name": name, "input": json.loads(a)} for id, name, a in calls)
    head = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": body["model"]}
    ending = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    opening = head | {"content": [], "stop_reason": None, "usage": {"input_tokens": sent, "output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, deltas = {"text": ""}, [{"type": "text_delta", "text": piece} for piece in halves(text)]
        elif block["type"] == "thinking":
            empty = {"thinking": "", "signature": ""}
            deltas = [{"type": f"{name}_delta", name: block[name]} for name in empty]
        else:
            pieces = halves(json.dumps(block["input"]))
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", "index": index})
    events += [
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": written}},
        {"type": "message_stop"},
    ]
    return head | ending | {"content": blocks, "usage": {"input_tokens": sent, "output_tokens": written}}, events


def gemini(body, text, calls, sent, written, signature=None):
    made = [{"functionCall": {"name": name, "args": json.loads(arguments)}} for _, name, arguments in calls]
    if made and signature:
        made[0]["thoughtSignature"] = signature
    head = {"responseId": uuid.uuid4().hex, "modelVersion": body["model"]}
    usage = {"promptTokenCount": sent, "candidatesTokenCount": written, "totalTokenCount": sent + written}

    def chunk(parts, **ending):
        return head | {"candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, **ending}]}

    *early, last = [{"text": piece} for piece in halves(text) if piece] + made or [{"text": ""}]
    events = [*(chunk([part]) for part in early), chunk([last], finishReason="STOP") | {"usageMetadata": usage}]
    return chunk([{"text": text}] * bool(text) + made, finishReason="STOP") | {"usageMetadata": usage}, events


WRITERS = {"chat": chat, "responses": responses, "messages": messages, "gemini": gemini}


def route(path):
    """The API that a path belongs to, and what the path says in place of the body: the model, and whether to stream."""
    name, _, method = unquote(urlsplit(path).path).split("/")[-1].partition(":")
    if not method:
        return {"completions": "chat"}.get(name, name), {}
    return "messages" if method.endswith("Predict") else "gemini", {"model": name, "stream": "stream" in method}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        status, reply = self.server.answer(self.path, json.loads(raw), len(raw) // 4)
        is_stream = isinstance(reply, list)
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in reply if is_stream else ():
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.send_chunk(f"{name}data: {event if event == '[DONE]' else json.dumps(event)}\n\n")
            self.server.after_event(event)
        if not is_stream:
            self.send_chunk(reply if isinstance(reply, str) else json.dumps(reply))
        self.send_chunk("")

    def send_chunk(self, text):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(text), text.encode()))

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, port, script, after_event):
        super().__init__(("127.0.0.1", port), Handler)
        self.script, self.after_event, self.served = script, after_event, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def answer(self, path, body, sent):
        """The status, and the reply's body or its list of events."""
        api, in_path = route(path)
        whole, events = self.write(api, body, body | in_path, sent)
        return 200, events if (body | in_path).get("stream") else whole

    def write(self, api, body, asked, sent, signature=None):
        """The script's reply, whole and as events. `asked` is the body with all that the provider knows besides."""
        request, results = read(asked)
        text, calls = self.script(request, results)
        tokens = (sent, 5 + len(text) + 10 * len(calls))
        self.served.append({"request": request, "calls": calls, "tokens": tokens, "body": body})
        numbered = [(f"call_{uuid.uuid4().hex[:12]}", name, json.dumps(arguments)) for name, arguments in calls]
        return WRITERS[api](asked, text, numbered, *tokens, signature)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def scripted_model(script=shop_assistant, port=0, after_event=lambda event: None, kind=Server):
    with kind(port, script, after_event) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


if __name__ == "__main__":
    with scripted_model(port=int(sys.argv[1]) if sys.argv[1:] else 8765) as running:
        print(f"Serving at {running.url}. Stop it with Ctrl-C.", flush=True)
        threading.Event().wait()
