"""How long commands take on two stored runs, the first time and once the store keeps their scores.

python benchmarks/kept_scores.py [TRIALS [TASKS [PROGRAM]]]

PROGRAM is the `fourfold` of another installation, to be measured in place of this one.
"""

import re
import subprocess
import sys
import tempfile
import time

import httpx2 as httpx
from measure import FOURFOLD, machine, measure
from pages import TRIALS, store_run

COMMANDS = (("score", "new"), ("compare", "base", "new"), ("runs",))
LATER_PAGES = ("/compare?base=base&run=new", "/diagnosis?run=new", "/grid?run=new")


def time_serve(command, folder):
    """Print the seconds until the Runs page and a scorecard have answered, and then those of some other pages."""
    started = time.perf_counter()
    with subprocess.Popen([*command, "serve", "--port", "0"], cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            address = re.search(r"http://[\d.:]+", server.stdout.readline().decode())[0]
            with httpx.Client(base_url=address, timeout=600, trust_env=False) as client:
                client.get("/").raise_for_status()
                client.get("/scorecard?run=new").raise_for_status()
                print(f"{time.perf_counter() - started:.2f} s", end="")
                for page in LATER_PAGES:
                    seconds = client.get(page).raise_for_status().elapsed.total_seconds()
                    print(f", then {page.partition('?')[0]} {seconds:.2f} s", end="")
                print()
        finally:
            server.terminate()


def main():
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else TRIALS
    tasks = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    command = sys.argv[3:] or FOURFOLD
    print(f"{machine()}; two runs, each {trials:,} trials of {tasks:,} tasks")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("base", "new"):
            store_run(folder, name, tasks, trials, command)
        for arguments in COMMANDS:
            first, again = (measure([*command, *arguments], folder).seconds for _ in range(2))
            print(f"  {' '.join(arguments)}: {first:.2f} s, again {again:.2f} s")
        for start in ("first", "second"):
            print(f"  serve, {start} start: ", end="", flush=True)
            time_serve(command, folder)


if __name__ == "__main__":
    main()
