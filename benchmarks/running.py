"""Running, recording, scoring and storing trials, against pydantic-evals and against bare asyncio."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measure import FOURFOLD, HERE, machine, peer_python, side_by_side

AT_ONCE, WAIT_S = 200, 0.2

AGENT = f"""
import asyncio, fourfold

@fourfold.tool
async def search(text: str) -> str: return text
@fourfold.tool
async def read(text: str) -> str: return text
@fourfold.tool
async def write(text: str) -> str: return text

async def instant(request):
    for tool in (search, read, write):
        await tool(request)
    return f"done: {{request}}"

async def waiting(request):
    await asyncio.sleep({WAIT_S})
    return await instant(request)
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


def run_command(folder, agent, tasks):
    """One trial a task, as the peer has one a case."""
    rules = {"success_criteria": [{"contains": "done"}], "expected_calls": ["search", "read", "write"]}
    listed = [{"task_id": f"t{number}", "user_request": f"request {number}", **rules} for number in range(tasks)]
    (folder / f"{agent}.json").write_text(json.dumps(listed))
    return [
        *FOURFOLD,
        "run",
        "--agent",
        f"agent:{agent}",
        "--tasks",
        f"{agent}.json",
        "--concurrency",
        AT_ONCE,
        "--json",
    ]


def passed(measurement):
    metrics = json.loads(measurement.output)["metrics"]
    return min(round(metrics[name]["value"] * metrics[name]["n"]) for name in ("success_rate", "trajectory_match_rate"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "trials", nargs="?", type=int, default=10_000, help="how many instant trials; a fifth as many wait"
    )
    instant = parser.parse_args().trials
    waiting = max(1, instant // 5)
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "agent.py").write_text(AGENT)
        print(f"{instant:,} instant trials of as many tasks, {AT_ONCE} at once")
        peer = [peer_python(), HERE / "peers" / "pydantic_evals_run.py", instant, AT_ONCE]
        commands = {"fourfold run": run_command(folder, "instant", instant), "pydantic-evals": peer}
        ours, theirs = side_by_side(commands, cwd=folder).values()
        assert passed(ours) == int(theirs.output) == instant
        print(f"  {theirs.seconds / ours.seconds:.1f} times as fast")

        print(f"{waiting:,} trials that wait {WAIT_S} s, {AT_ONCE} at once")
        commands = {
            "fourfold run": run_command(folder, "waiting", waiting),
            "bare asyncio": [sys.executable, "-c", BARE, waiting],
        }
        ours, bare = side_by_side(commands, cwd=folder, with_memory=False).values()
        assert passed(ours) == waiting
        print(f"  {ours.seconds / bare.seconds:.2f} times the time")


if __name__ == "__main__":
    main()
