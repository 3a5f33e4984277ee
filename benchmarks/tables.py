"""Reading and writing tables and task files, at a usual size and at ten times that."""

import argparse
import csv
import json
import tempfile
from pathlib import Path

from chat_records import write_records
from measure import FOURFOLD, machine, side_by_side
from openpyxl import Workbook

TASK_HEADERS = ["タスクID", "依頼", "許可ツール", "成功基準", "リスク"]
RECORD_HEADERS = ["task_id", "task_success", "human_score", "steps", "tool_calls", "cost_usd", "final_answer"]


def save(stem, rows):
    with stem.with_suffix(".csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(stem.with_suffix(".xlsx"))


def write_inputs(folder, count):
    tasks = [[n, f"第{n}章の復習を手伝って", "search、plan", f"contains: {n}\n出典を示す", "低"] for n in range(count)]
    save(folder / "tasks", [TASK_HEADERS, *tasks])
    calls = "search (failed: timeout), search (ok), plan (ok)"
    records = [[n, n % 3 > 0, 1 + n % 5, 4, calls, n % 90 / 100, f"第{n}章の計画です"] for n in range(count)]
    save(folder / "records", [RECORD_HEADERS, *records])
    uses = {"tool_uses": [{"name": "search", "args": {"query": "RAG"}}]}
    turns = [{"user_content": {"parts": [{"text": "Help me revise"}]}, "intermediate_data": uses}] * 2
    cases = [{"eval_id": str(n), "conversation": turns} for n in range(count)]
    (folder / "adk.json").write_text(json.dumps({"eval_cases": cases}))
    (folder / "one.json").write_text(json.dumps({"task_id": "0", "task_success": True}))
    write_records(folder / "chats.jsonl", count)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="?", type=int, default=1_000, help="the smaller size")
    usual = parser.parse_args().rows
    print(machine())
    commands = {
        **{f"read {n}": ["score", "one.json", "--tasks", n, "--json"] for n in ("tasks.csv", "tasks.xlsx", "adk.json")},
        **{f"score {n}": ["score", n, "--json"] for n in ("records.csv", "records.xlsx")},
        **{f"write {n}": ["export", "chats.jsonl", "-o", n] for n in ("export.csv", "export.xlsx")},
        **{f"score {n}": ["score", n, "--json"] for n in ("export.csv", "export.xlsx")},
    }
    results = []
    for count in (usual, 10 * usual):
        print(f"{count:,} rows")
        with tempfile.TemporaryDirectory() as folder:
            write_inputs(Path(folder), count)
            results.append(side_by_side({n: [*FOURFOLD, *words] for n, words in commands.items()}, 1, folder))
    print("Ten times the rows take")
    for name in commands:
        print(f"  {name:44}{results[1][name].seconds / results[0][name].seconds:8.1f} times as long")


if __name__ == "__main__":
    main()
