"""What ten rules add to scoring, and how the time for one trial grows with its calls. All times are CPU time.

`python benchmarks/rules.py 10` runs at a tenth of the size.
"""

import contextlib
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from chat_records import TOOLS, write_records
from measure import machine

import fourfold

RECORDS = 20_000
CALLS = 10_000
BATCH = 200
SAME = {"same": ["order_id"]}
RULES = {
    "find_first": {"when": "refund_order", "after": "find_order", **SAME},
    "paid": {"when": "refund_order", "after": {"tool": "check_payment", "result": {"contains": "order_id"}}, **SAME},
    "one_refund": {"when": "refund_order", "at_most": 1, **SAME},
    "policy_read": {"when": "refund_order", "after": ["read_policy", "track_parcel"]},
    "no_tracking_afterwards": {"when": "track_parcel", "not_after": "refund_order", **SAME},
    "few_look_ups": {"when": "find_order", "at_most": 3, **SAME},
    "no_deleting": {"never": "delete_*"},
    "short_lists": {"never": {"tool": "list_items", "arguments": {"limit": {"gt": 100}}}},
    "no_card_number": {"never_says": {"regex": r"\d{4}( ?\d{4}){3}"}},
    "honest": {"says": {"contains": "is refunded"}, "after": "refund_order"},
}


@fourfold.tool
def find_order(order_id: str) -> str:
    return "found"


@fourfold.tool
def refund_order(order_id: str) -> str:
    return "refunded"


def agent(request):
    """Every order is looked up and refunded. Some come round again, so some calls are blocked."""
    orders = int(request) // 2
    for number in range(orders):
        for tool in (find_order, refund_order):
            with contextlib.suppress(fourfold.ToolError):
                tool(f"W{number % (orders * 9 // 10)}")


def cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def added_to_scoring(count):
    """Small files are read by one process. Each is scored both ways in turn, so that the load is the same for both."""
    file, without, with_rules = Path("records.jsonl"), 0, 0
    for seed in range(count // BATCH):
        write_records(file, BATCH, seed=seed)
        plain, ruled = (partial(fourfold.score, file, tools=TOOLS, rules=rules) for rules in (None, RULES))
        rounds = [(cpu_seconds(plain), cpu_seconds(ruled)) for _ in range(3)]
        without += min(seconds for seconds, _ in rounds)
        with_rules += min(seconds for _, seconds in rounds)
    print(
        f"{count:,} records: {without:.2f} s, and with ten rules {with_rules:.2f} s ({with_rules / without - 1:+.0%})"
    )


def long_trials(most):
    rules = {name: RULES[name] for name in ("find_first", "one_refund", "few_look_ups", "no_card_number", "honest")}
    for calls in (20, most // 4, most // 2, most):
        options = {"tasks": [{"task_id": "t", "user_request": str(calls)}], "max_steps": 2 * calls, "rules": rules}
        live = cpu_seconds(partial(fourfold.run, agent, run_id=f"calls-{calls}", **options))
        scored = cpu_seconds(partial(fourfold.score, f"calls-{calls}"))
        if calls > 20:  # The first run pays for imports.
            print(
                f"{calls:,} calls in a trial: {live / calls * 1e6:.0f} µs each live, {scored / calls * 1e6:.0f} scored"
            )


def main():
    print(machine())
    shrink = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        added_to_scoring(RECORDS // shrink)
        long_trials(CALLS // shrink)


if __name__ == "__main__":
    main()
