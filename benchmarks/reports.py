"""How long `fourfold report` takes in each format, on small records in two shapes and at two sizes.

python benchmarks/reports.py [OTHER_FOURFOLD]

Given the `fourfold` command of another version, it also times that one's HTML report of the larger size.
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import FOURFOLD, machine, measure, side_by_side

SIZES = (2000, 10_000)


def write_records(path, trials, tasks):
    records = ({"task_id": str(number % tasks), "task_success": number % 7 < 4} for number in range(trials))
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def main():
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        log, html = Path(folder, "log.jsonl"), Path(folder, "report.html")
        for trials in SIZES:
            for tasks in (trials, 100):
                write_records(log, trials, tasks)
                print(f"{trials:,} trials of {tasks:,} tasks")
                outputs = (html, html.with_suffix(".md"), html.with_suffix(".xml"))
                commands = {output.name: [*FOURFOLD, "report", log, "-o", output] for output in outputs}
                own = side_by_side(commands, cwd=folder, with_memory=False)[html.name].seconds
                print(f"  the HTML file has {html.stat().st_size / 1e6:.1f} MB")
                if sys.argv[1:] and tasks == SIZES[-1]:
                    command = [Path(sys.argv[1]).resolve(), "report", log, "-o", html]
                    other = measure(command, folder, watch_memory=False).seconds
                    print(f"  the other version takes {other:.2f} s, which is {other / own:.1f} times as long")


if __name__ == "__main__":
    main()
