"""Every log format at a usual size and at ten times that. With --huge, memory on 1 GB of records and of OTLP."""

import argparse
import gzip
import json
import tempfile
from pathlib import Path

from chat_records import write_records
from generated_agent_logs import AGENT_WRITERS
from generated_logs import WRITERS, write_otlp_json
from measure import FOURFOLD, machine, measure

USUAL = 500
GIGABYTE = 10**9


def score(path, trials):
    measured = measure([*FOURFOLD, "score", path, "--json"])
    assert json.loads(measured.output)["trials"] == trials, f"{path.name} gave the wrong number of trials"
    return measured


def write_packed(path, count):
    write_records(path, count)
    path.write_bytes(gzip.compress(path.read_bytes(), 6))


def growth(folder, usual):
    print(f"{'':24}{f'{usual:,} trials':>20}{f'{usual * 10:,} trials':>30}{'time ratio':>12}")
    for name, write in {"records": write_records, "records, gzip": write_packed, **WRITERS, **AGENT_WRITERS}.items():
        path, row, seconds = folder / "log", f"{name:24}", []
        for count in (usual, usual * 10):
            write(path, count)
            measured = score(path, count)
            seconds.append(measured.seconds)
            row += f"{path.stat().st_size / 1e6:9.1f} MB{measured.seconds:6.2f} s"
        print(f"{row}{measured.peak_mb:7.0f} MB{seconds[1] / seconds[0]:12.1f}", flush=True)


def huge(folder):
    for name, write in {"records": write_records, "OTLP JSON": write_otlp_json}.items():
        path = folder / "log.jsonl"
        write(path, USUAL)
        count = USUAL * (GIGABYTE // path.stat().st_size + 1)
        write(path, count)
        measured = score(path, count)
        size = path.stat().st_size / GIGABYTE
        print(
            f"{name:12}{size:6.2f} GB{count:9,} trials{measured.seconds:7.1f} s{measured.peak_mb:6.0f} MB", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--huge", action="store_true")
    parser.add_argument("trials", nargs="?", type=int, default=USUAL, help="the smaller size")
    options = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        if options.huge:
            huge(Path(name))
        else:
            growth(Path(name), options.trials)
