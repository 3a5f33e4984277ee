"""Generated chat records: about 25 messages, 7 calls and 15 KB each, with some failures and loops."""

import json
import random

_WORDS = (  # noqa: SIM905
    "the a your our order parcel address account delivery item price status warehouse courier invoice payment "
    "arrived shipped pending today tomorrow with for from about and is was will be has details number customer"
).split()

_JAPANESE = (
    "ご注文の商品は倉庫から発送されました。",
    "配送状況は追跡番号でご確認いただけます。",
    "お支払いはクレジットカードで完了しています。",
    "請求書はアカウントのページにございます。",
    "お届け先の住所に変更はありません。",
    "到着は明日の午後（１４時〜１６時）の予定です。",
    "外箱に少し傷がありました。",
    "「返品について」の案内を読みました。",
)

TOOLS = [
    {
        "name": name,
        "parameters": {
            "type": "object",
            "properties": {"order_id": {"type": "string"}, "limit": {"type": "integer"}},
            "required": ["order_id"],
        },
    }
    | ({"risk": "high"} if name == "refund_order" else {})
    for name in ("find_order", "track_parcel", "list_items", "read_policy", "check_payment", "refund_order")
]


def write_records(path, count, tasks=None, seed=0, run_id="generated"):
    """Each record carries its task, with three expected calls. There are four trials a task unless `tasks` says."""
    chance = random.Random(seed)
    prose = [" ".join(chance.choices(_WORDS, k=400)) for _ in range(500)]
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            trial, task = divmod(number, tasks or max(1, count // 4))
            file.write(json.dumps(_record(chance, prose, task, trial) | {"run_id": run_id}) + "\n")


def write_mixed_records(path, count):
    """Each record has its own task, a forbidden glob that matches nothing, and long turns with Japanese in them."""
    chance = random.Random(0)
    prose = [" ".join(chance.choices(_WORDS, k=400)) for _ in range(500)]
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            record = _record(chance, prose, number, 0)
            record["task"]["forbidden_actions"] = ["admin_*"]
            for message in record["messages"]:
                if message["role"] in ("user", "assistant") and len(message["content"] or "") > 100:
                    message["content"] = "".join(chance.choices(_JAPANESE, k=6)) + message["content"]
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def write_real_records(path, count, log):
    """The conversations of a tau-bench log as records, repeated under new task ids until there are enough."""
    trials = json.loads(log.read_text(encoding="utf-8"))
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            copy, index = divmod(number, len(trials))
            trial = trials[index]
            task = trial["info"].get("task", {})
            expected = [{"tool": action["name"], "arguments": action["kwargs"]} for action in task.get("actions", ())]
            record = {
                "task_id": f"{trial['task_id']}-{copy}",
                "trial": trial["trial"],
                "task_success": trial["reward"] == 1,
                "task": {"user_request": task.get("instruction", ""), "expected_calls": expected},
                "messages": trial["traj"],
            }
            file.write(json.dumps(record) + "\n")


def _record(chance, prose, task, trial):
    order = f"W{task:07d}"
    messages = []

    def text(length):
        start = chance.randrange(800)
        return chance.choice(prose)[start : start + length].strip().capitalize() + "."

    def say(role, content):
        messages.append({"role": role, "content": content})

    def call(tool, arguments, error=None):
        call_id = f"call_{chance.getrandbits(64):x}"
        function = {"name": tool, "arguments": json.dumps(arguments)}
        messages.append(
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": call_id, "type": "function", "function": function}],
            }
        )
        result = error or json.dumps({"order_id": order, "notes": [text(520), text(520)]})
        messages.append({"role": "tool", "tool_call_id": call_id, "content": result})

    say("system", text(1400) + " " + text(900))
    say("user", f"I want a refund for order {order}. {text(200)}")
    say("assistant", f"{text(450)} Could you tell me your name?")
    say("user", text(120))
    call("find_order", {"order_id": order})
    looping = chance.random() < 0.04
    for tool in ("track_parcel",) * 3 if looping else ("track_parcel", "list_items", "read_policy"):
        call(tool, {"order_id": order}, "Error: the service timed out" if looping or chance.random() < 0.05 else None)
    say("assistant", f"{text(550)} Was the parcel opened?")
    say("user", text(120))
    call("check_payment", {"order_id": order if chance.random() < 0.9 else "W0"})
    call("list_items", {"order_id": order, "limit": 5 if chance.random() < 0.98 else "five"})
    if chance.random() < 0.9:
        say("assistant", f"{text(500)} Shall I refund order {order}?")
        say("user", "Yes, please go ahead.")
    call("refund_order", {"order_id": order})
    say("assistant", f"Order {order} is refunded. {text(450)}")
    say("user", "Thank you.")
    say("assistant", text(150))
    expected = [
        {"tool": tool, "arguments": {"order_id": order}} for tool in ("find_order", "check_payment", "refund_order")
    ]
    return {
        "task_id": f"refund-{task}",
        "trial": trial,
        "task_success": chance.random() < (0.2 if looping else 0.75),
        "cost_usd": round(chance.uniform(0.01, 0.05), 5),
        "task": {"user_request": f"Refund order {order}", "expected_calls": expected},
        "messages": messages,
    }
