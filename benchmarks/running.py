"""Running, recording, scoring and storing trials of several shapes, against pydantic-evals and against bare asyncio."""

import argparse
import json
import random
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import yaml
from chat_records import write_mixed_records, write_real_records
from instant_agents import WAIT_S
from measure import FOURFOLD, HERE, machine, peer_python, side_by_side

AT_ONCE = 200

FROM_PYTHON = f"""
import sys, fourfold
print(fourfold.run(sys.argv[1], tasks=sys.argv[2], concurrency={AT_ONCE})["success_rate"].count)
"""

BARE = f"""
import asyncio, sys
async def main():
    slots = asyncio.Semaphore({AT_ONCE})
    async def trial():
        async with slots:
            await asyncio.sleep({WAIT_S})
    await asyncio.gather(*(trial() for _ in range(int(sys.argv[1]))))
asyncio.run(main())
"""


def short_tasks(folder, count):
    """Three calls with a few characters each."""
    return [(f"request {number}", ["search", "read", "write"], {}) for number in range(count)]


def sync_tasks(folder, count):
    """Two to seven calls with structured arguments and results, under a forbidden glob."""
    chance, tasks = random.Random(0), []
    for number in range(count):
        items = [f"SKU-{chance.randrange(10**6):06d}" for _ in range(chance.randint(1, 6))]
        rules = {"forbidden_actions": ["delete_*"], "tags": [f"shop-{number % 7}"]}
        tasks.append((f"Reserve {', '.join(items)}", [*["stock_of"] * len(items), "reserve"], rules))
    return tasks


def scripted_tasks(write_records, folder, count):
    """The first request, the calls with their results, and the longest reply of each chat record."""
    write_records(folder / "records.jsonl", count)
    tasks, scripts = [], []
    with (folder / "records.jsonl").open(encoding="utf-8") as records:
        for number, line in enumerate(records, 1):
            messages = json.loads(line)["messages"]
            asked = [call["function"] for message in messages for call in message.get("tool_calls") or ()]
            user, assistant, tool = (
                [message["content"] or "" for message in messages if message["role"] == role]
                for role in ("user", "assistant", "tool")
            )
            calls = [
                [call["name"], json.loads(call["arguments"]), text] for call, text in zip(asked, tool, strict=True)
            ]
            scripts.append({"calls": calls, "answer": max(assistant, key=len)})
            tasks.append((f"{number}. {user[0]}", [call["name"] for call in asked], {}))
    names = sorted({name for _, called, _ in tasks for name in called})
    (folder / "scripts.jsonl").write_text("\n".join(map(json.dumps, [names, *scripts])))
    return tasks


def write_project(folder, task_file, make_tasks, count):
    """Write the agents, and the same tasks for both sides. There is one trial a task, as the peer has one a case."""
    folder.mkdir()
    shutil.copy(HERE / "instant_agents.py", folder / "agent.py")
    tasks, cases = [], []
    for number, (request, calls, rules) in enumerate(make_tasks(folder, count)):
        checks = {"success_criteria": [{"contains": "done"}], "expected_calls": calls}
        tasks.append({"task_id": f"t{number}", "user_request": request, **checks, **rules})
        cases.append((f"t{number}", request, calls))
    as_text = {
        ".json": json.dumps,
        ".jsonl": lambda tasks: "\n".join(json.dumps(task, ensure_ascii=False) for task in tasks),
        ".yaml": partial(yaml.dump, Dumper=yaml.CSafeDumper, sort_keys=False),
    }[Path(task_file).suffix]
    (folder / task_file).write_text(as_text(tasks), "utf-8")
    (folder / "cases.json").write_text(json.dumps(cases))


def run_command(agent, task_file):
    return [*FOURFOLD, "run", "--agent", f"agent:{agent}", "--tasks", task_file, "--concurrency", AT_ONCE, "--json"]


def passed(measurement, metric="success_rate"):
    estimate = json.loads(measurement.output)["metrics"][metric]
    return round(estimate["value"] * estimate["n"])


def ratio_on(folder, agent, task_file, count, rounds):
    """How many times as fast as the peer the command is."""
    commands = {
        "fourfold run": run_command(agent, task_file),
        "fourfold.run()": [sys.executable, "-c", FROM_PYTHON, f"agent:{agent}", task_file],
        "pydantic-evals": [peer_python(), HERE / "peers" / "pydantic_evals_run.py", agent, AT_ONCE],
    }
    ours, from_python, theirs = side_by_side(commands, rounds, folder, with_memory=rounds > 1).values()
    assert passed(ours) == float(from_python.output) == int(theirs.output) == count
    # For Fourfold, a call that failed does not meet an expected one, and some scripted calls fail.
    assert agent == "scripted" or passed(ours, "trajectory_match_rate") == count
    ratio = theirs.seconds / ours.seconds
    print(f"  {ratio:.1f} times as fast, and {theirs.seconds / from_python.seconds:.1f} times from Python")
    return ratio


def while_waiting(folder, count):
    print(f"{count:,} trials that wait {WAIT_S} s, {AT_ONCE} at once")
    write_project(folder, "tasks.json", short_tasks, count)
    commands = {
        "fourfold run": run_command("waiting", "tasks.json"),
        "bare asyncio": [sys.executable, "-c", BARE, count],
    }
    ours, bare = side_by_side(commands, cwd=folder, with_memory=False).values()
    assert passed(ours) == passed(ours, "trajectory_match_rate") == count
    print(f"  {ours.seconds / bare.seconds:.2f} times the time")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=int, default=10_000, help="how many of each shape; a fifth wait")
    parser.add_argument("--real", type=Path, metavar="LOG", help="a tau-bench log to build a further shape from")
    parser.add_argument("--rounds", type=int, default=1, help="with more than one, the median and the peak memory")
    options = parser.parse_args()
    shapes = {
        "short": ("short", "tasks.json", short_tasks),
        "sync": ("sync", "tasks.yaml", sync_tasks),
        "long": ("scripted", "tasks.jsonl", partial(scripted_tasks, write_mixed_records)),
    }
    if options.real:
        write_real = partial(write_real_records, log=options.real)
        shapes["real"] = ("scripted", "tasks.jsonl", partial(scripted_tasks, write_real))
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        ratios = {}
        for shape, (agent, task_file, make_tasks) in shapes.items():
            print(f"{options.trials:,} instant {shape} trials of as many tasks in {task_file}, {AT_ONCE} at once")
            write_project(Path(name, shape), task_file, make_tasks, options.trials)
            ratios[shape] = ratio_on(Path(name, shape), agent, task_file, options.trials, options.rounds)
        worst = min(ratios, key=ratios.get)
        print(f"Worst: {ratios[worst]:.1f} times as fast, on the {worst} trials")
        while_waiting(Path(name, "waiting"), max(1, options.trials // 5))


if __name__ == "__main__":
    main()
