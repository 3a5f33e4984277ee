"""Score, diagnose and compare up to 1,000 tasks at two sizes. By default it writes 3 GB of temporary files.

`compare` reads the trials as two runs of half the size. Memory is that of all processes together.
"""

import argparse
import json
import tempfile
from itertools import islice
from pathlib import Path

from chat_records import TOOLS, write_records
from measure import FOURFOLD, machine, side_by_side

TASKS = 1000
MAX_MB, MAX_GROWTH = 300, 11


def measure_verbs(folder, trials, tasks):
    first, second, tools = (folder / name for name in ("first.jsonl", "second.jsonl", "tools.json"))
    tools.write_text(json.dumps(TOOLS))
    write_records(first, trials, tasks=tasks)
    with first.open("rb+") as whole, second.open("wb") as rest:
        half = sum(map(len, islice(whole, trials // 2)))
        rest.writelines(whole)
        whole.truncate(half)
    print(f"{trials:,} trials")
    verbs = ("score", "diagnose", "compare")
    return side_by_side({verb: [*FOURFOLD, verb, first, second, "--tools", tools, "--json"] for verb in verbs}, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=int, default=20_000, help="the smaller size")
    fewer = parser.parse_args().trials
    tasks = min(TASKS, fewer // 2)  # Both halves must have every task.
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        small, large = (measure_verbs(Path(name), trials, tasks) for trials in (fewer, 10 * fewer))
    print(f"{10 * fewer:,} trials, to be under {MAX_MB} MB and at most {MAX_GROWTH} times the time of {fewer:,}")
    for verb, taken in large.items():
        growth = taken.seconds / small[verb].seconds
        met = taken.peak_mb < MAX_MB and growth <= MAX_GROWTH
        print(f"  {verb:10}{taken.peak_mb:6.0f} MB{growth:6.1f} times  {'met' if met else 'NOT MET'}")


if __name__ == "__main__":
    main()
