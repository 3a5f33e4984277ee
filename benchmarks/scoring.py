"""Scoring all four layers of chat records of three shapes, against agentevals' one trajectory match. Also start-up."""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

from chat_records import TOOLS, write_mixed_records, write_real_records, write_records
from measure import FOURFOLD, HERE, machine, peer_python, side_by_side


def ratio_on(records, tool_files, count, with_memory):
    """How many times as fast as the peer Fourfold scores a file, and whether both find as many matches."""
    tools = [word for file in tool_files for word in ("--tools", file)]
    commands = {
        "fourfold score": [*FOURFOLD, "score", records, *tools, "--json"],
        "agentevals": [peer_python(), HERE / "peers" / "agentevals_match.py", records],
    }
    ours, theirs = side_by_side(commands, with_memory=with_memory).values()
    ratio = theirs.seconds / ours.seconds
    matched = round(json.loads(ours.output)["metrics"]["trajectory_match_rate"]["value"] * count)
    print(f"  {ratio:.1f} times as fast; matching trajectories: {matched:,}, and {int(theirs.output):,} for agentevals")
    return ratio, matched == int(theirs.output)


def start_up(folder):
    print("Two minimal records")
    small, calls = folder / "small.json", [{"tool": "search_docs", "ok": True}]
    small.write_text(json.dumps([{"task_id": n, "task_success": n == "a", "tool_calls": calls} for n in "ab"]))
    commands = {
        "fourfold score": [*FOURFOLD, "score", small],
        "import pydantic_evals": [
            peer_python(),
            "-c",
            "import sys; sys.modules['logfire'] = None; import pydantic_evals",
        ],
    }
    ours, theirs = side_by_side(commands, rounds=7, with_memory=False).values()
    print(f"  {ours.seconds / theirs.seconds:.2f} of the time")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="?", type=int, default=20_000, help="how many records of each shape")
    parser.add_argument("--real", type=Path, metavar="LOG", help="a tau-bench log to build the third shape from")
    parser.add_argument("--tools", action="append", default=[], metavar="FILE", help="the tools or risks of that log")
    options = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        records, tools = Path(name, "records.jsonl"), Path(name, "tools.json")
        tools.write_text(json.dumps(TOOLS))
        shapes = {"English": (write_records, [tools]), "mixed": (write_mixed_records, [tools])}
        if options.real:
            shapes["real"] = (partial(write_real_records, log=options.real), options.tools)
        ratios = {}
        for shape, (write, tool_files) in shapes.items():
            write(records, options.records)
            print(f"{options.records:,} {shape} records, {records.stat().st_size / options.records / 1000:.1f} KB each")
            ratios[shape], agree = ratio_on(records, tool_files, options.records, with_memory=not ratios)
            # In a real log they may differ: for Fourfold, a call that failed does not meet an expected one.
            assert agree or shape == "real", "the two disagree on how many trajectories match"
        worst = min(ratios, key=ratios.get)
        print(f"Worst: {ratios[worst]:.1f} times as fast, on the {worst} records")
        start_up(Path(name))


if __name__ == "__main__":
    main()
