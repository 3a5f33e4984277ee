import gzip
import json
import subprocess
import sys
import zipfile

import pytest
from helpers import call, chat, fourfold_cli, shared, user, write

import fourfold
from fourfold.formats.files import file_parts
from fourfold.formats.io import streams
from fourfold.formats.logs import inspect_log

LOGS = ["strands_otel/ok.pb", "strands_otel/ok.jsonl", "inspect_ai/ok.eval", "anthropic_messages/ok.json"]


def refusal(path):
    result = fourfold_cli("score", path)
    assert result.code == 2
    return result.err


@pytest.mark.parametrize("name", LOGS)
def test_packed_and_piped(name):
    path = shared(f"sdk-traces/{name}")
    wanted = fourfold_cli("score", path, "--json").json["metrics"]
    packed = gzip.compress(path.read_bytes())
    assert fourfold_cli("score", write(path.name + ".gz", packed), "--json").json["metrics"] == wanted
    piped = subprocess.run(
        [sys.executable, "-m", "fourfold", "score", "-", "--json"], input=packed, capture_output=True
    )
    assert json.loads(piped.stdout)["metrics"] == wanted


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
def test_a_long_list_is_read_in_the_encoding_of_the_whole_file(encoding):
    answers = ["凜", "ご注文の商品は倉庫から発送されました。" * 30_000]
    text = json.dumps([{"task_id": "t", "final_answer": answer} for answer in answers], ensure_ascii=False)
    (part,) = file_parts(str(write("log.json", text.encode(encoding))), {})
    assert [trial.final_answer for trial, _ in part.read(pytest.fail)] == answers


def test_files_named_together_share_their_traces():
    names = [str(shared(f"sdk-traces/openai_otel_v2/{name}")) for name in ("ok.logs.pb", "ok.pb", "ok.jsonl")]
    ((trial, _),) = (found for part in file_parts(names, {}) for found in part.read(pytest.fail))
    assert len(trial.calls) == 3


def test_a_folder_with_other_files_in_it():
    log = write("logs/a.jsonl", [chat(user("Hi")), chat(user("Hi"))])
    write("logs/a.jsonl.gz", gzip.compress(log.read_bytes()))
    write("logs/tasks.json", [{"task_id": "t", "user_request": "Hi"}])
    write("logs/tasks.csv", "task_id,user_request\nt,Hi\n")
    write("logs/README.txt", "Logs of the week")
    write("logs/.cache/b.json", "{")
    result = fourfold_cli("score", "logs", "--json")
    assert (result.json["trials"], "tasks.json was passed over: found a task set" in result.err) == (2, True)


def test_a_broken_file_in_a_folder_is_not_passed_over():
    write("logs/a.json", chat(user("Hi")))
    write("logs/b.json", '{"task_id": "t",')
    assert "b.json" in refusal("logs")


def test_a_record_may_hold_a_trace_in_a_result():
    record = chat(user("Hi"), call("fetch", {"resourceSpans": [], "traceID": "1"}))
    assert len(fourfold.export(write("log.json", record))[0]["tool_calls"]) == 1


@pytest.mark.parametrize(
    ("content", "found"),
    [({"name": "app"}, 'the fields "name"'), ("# Notes\n", '"# Notes"'), (b"\x89PNG\r\n\x1a\n\0\0", "binary data")],
)
def test_an_unknown_file_is_described_beside_what_is_read(content, found):
    message = refusal(write("file", content))
    assert found in message
    assert all(name in message for name in ("OpenTelemetry", "Inspect", "ATIF", "records"))


def test_a_gzip_bomb_is_refused():
    assert "times its size" in refusal(write("log.jsonl.gz", gzip.compress(b"{" + b" " * (40 << 20))))


@pytest.mark.parametrize("separator", ["", "\n"])
def test_a_record_past_the_size_limit_is_refused(monkeypatch, separator):
    monkeypatch.setattr(streams, "MAX_BYTES", 1000)
    assert "is over 256 MB" in refusal(write("log.json", '{"task_id": [' + f"1,{separator}" * 1000 + "1]}"))


def test_an_archive_member_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(inspect_log, "MAX_BYTES", 1000)
    with zipfile.ZipFile("log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("samples/1_epoch_1.json", " " * 2000)
    assert "is over 256 MB" in refusal("log.eval")


@pytest.mark.parametrize("depth", [200, 400, 600, 800, 900, 950, 100_000])
@pytest.mark.parametrize("command", ["score", "export", "show"])
def test_nesting(command, depth):
    block = {"type": "tool_use", "id": "1", "name": "f", "input": {"x": "DEEP"}}
    text = json.dumps([{"role": "assistant", "content": [block]}]).replace('"DEEP"', "[" * depth + "]" * depth)
    result = fourfold_cli(command, write("log.json", text))
    assert result.code == 0 or (depth > 200 and "nested too deeply" in result.err)
