"""What a run changes in Python is undone, and what it leaves running stays cut off."""

import gc
import socket
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest
from helpers import ROOT, run_one, write

import fourfold
from fourfold.harness.dotenv import dotenv_values
from fourfold.harness.patches import PATCHES

PRELUDE = """
import asyncio, contextlib, operator, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import httpx2, fourfold
from fourfold.harness.patches import PATCHES

def state():
    loaded = [patch for patch in PATCHES if patch.module in sys.modules]
    return [operator.attrgetter(patch.attribute)(sys.modules[patch.module]) for patch in loaded], list(sys.meta_path)

def wait_until_undone():
    while state() != before:
        time.sleep(0.01)

def run(agent, **options):
    fourfold.run(agent, tasks=[{"task_id": "t", "user_request": "x"}], **options)

before = state()
"""


def printed_by(script):
    """In a process of its own, since other tests leave hung threads in this one."""
    done = subprocess.run([sys.executable, "-c", PRELUDE + script], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_the_patches_are_undone_when_a_run_ends():
    script = """
async def quick(request):
    print(state() == before, file=sys.__stdout__)

async def slow(request):
    await asyncio.to_thread(int)
    await asyncio.sleep(600)

run(quick)
print(state() == before)
run(slow, timeout=0.3)
wait_until_undone()
print("undone")
"""
    assert printed_by(script) == ["False", "True", "undone"]


def test_a_timed_out_thread_stays_cut_off_until_it_ends_and_then_the_patches_go():
    script = """
ran, release, pool = [], threading.Event(), ThreadPoolExecutor(1)
pool.submit(int).result()

@fourfold.tool
def delete(who):
    ran.append(who)

def attempt(who):
    with contextlib.suppress(BaseException):
        delete(who)

def after(parent):
    parent.join()
    time.sleep(0.2)
    threading.Thread(target=attempt, args=["grandchild"]).start()
    pool.submit(attempt, "job")

def agent(request):
    release.wait()
    print("noise")
    attempt("itself")
    threading.Thread(target=after, args=[threading.current_thread()]).start()

run(agent, timeout=0.3)
pool.submit(delete, "user").result()
release.set()
wait_until_undone()
print(*ran)
"""
    assert printed_by(script) == ["user"]


def test_a_library_imported_during_a_run_is_patched_beside_another_import_hook():
    script = """
class PassesOn:
    def find_spec(self, name, path, target=None):
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        return next(filter(None, specs), None)

def agent(request):
    import httpx
    print(httpx.Client.send.__module__.partition(".")[0], file=sys.__stdout__)

sys.meta_path.insert(0, PassesOn())
run(agent)
print(sys.modules["httpx"].Client.send.__module__.partition(".")[0])
"""
    assert printed_by(script) == ["fourfold", "httpx"]


def test_importing_adds_no_hook():
    script = """
import os, sys
added = []
sys.addaudithook = added.append
os.register_at_fork = lambda **hooks: added.extend(hooks.values())
import fourfold.harness.engine
sys.exit(any("fourfold" in str(getattr(hook, "__module__", "")) for hook in added))
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 0


def test_the_docs_list_every_patched_package():
    docs = (ROOT / "docs" / "recording.md").read_text("utf-8").partition("## What a run changes in Python")[2]
    assert [patch for patch in PATCHES if f"`{patch.module.partition('.')[0]}" not in docs] == []


@pytest.mark.parametrize(
    ("kind", "reach"),
    [
        (socket.SOCK_STREAM, lambda client, address: client.connect(address)),
        (socket.SOCK_STREAM, lambda client, address: client.connect_ex(address)),
        (socket.SOCK_DGRAM, lambda client, address: client.sendto(b"x", address)),
        (socket.SOCK_DGRAM, lambda client, address: client.sendmsg([b"x"], [], 0, address)),
    ],
    ids=["connect", "connect_ex", "sendto", "sendmsg"],
)
def test_an_offline_replay_reaches_no_server(kind, reach):
    note = fourfold.tool(name="note")(lambda: "ok")
    with socket.socket(type=kind) as server:
        server.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            server.listen()

        def was_reached(wait_s):
            server.settimeout(wait_s)
            with suppress(TimeoutError):
                server.accept()[0].close() if kind == socket.SOCK_STREAM else server.recv(1)
                return True
            return False

        def agent(request):
            with socket.socket(type=kind) as client:
                reach(client, server.getsockname())
            return note()

        run_one(agent, options={"run_id": "v1"})
        assert was_reached(10)
        assert not fourfold.replay("v1", agent=agent).identical
        assert not was_reached(0.05)
        agent("outside a replay")
        assert was_reached(10)


def test_a_dotenv_file_is_read_as_the_agents_loader_reads_it(monkeypatch, tmp_path):
    monkeypatch.delenv("MODEL_HOST", raising=False)
    text = "\ufeffMODEL_HOST=http://a\r\nexport URL=\"${MODEL_HOST}/v1\" # メモ\nPHRASE='two words'\nEMPTY=\nBARE\n"
    write(tmp_path / ".env", text)
    assert dotenv_values(tmp_path) == {"MODEL_HOST": "http://a", "URL": "http://a/v1", "PHRASE": "two words"}
    monkeypatch.setenv("MODEL_HOST", "http://b")
    assert dotenv_values(tmp_path)["URL"] == "http://b/v1"


def test_a_timer_of_a_timed_out_trial_cannot_run_a_tool_later():
    script = """
ran, attempted = [], threading.Event()
delete = fourfold.tool(lambda: ran.append(1), name="delete")

def attempt():
    with contextlib.suppress(BaseException):
        delete()
    attempted.set()

async def agent(request):
    asyncio.get_running_loop().call_later(1.5, lambda: threading.Thread(target=attempt).start())
    await asyncio.sleep(600)

run(agent, timeout=0.3)
attempted.wait()
wait_until_undone()
print(len(ran))
"""
    assert printed_by(script) == ["0"]


@pytest.mark.parametrize(("before", "set_by_agent", "after"), [(700, None, 700), (0, None, 0), (700, 900, 900)])
def test_a_run_leaves_the_threshold_for_garbage_as_the_users_code_set_it(before, set_by_agent, after, request):
    request.addfinalizer(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(before)
    run_one(lambda _: set_by_agent and gc.set_threshold(set_by_agent))
    assert gc.get_threshold()[0] == after
