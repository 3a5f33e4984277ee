"""Stored runs with prose criteria, review sheets as rows, and scripted judges."""

import csv
import json
from contextlib import contextmanager
from pathlib import Path

from helpers import chat, fourfold_cli, says, user, write
from model_server import Response, completion, model_server

import fourfold

CRITERION = "Gives the right answer"


def store(answers, run_id="v1", **task):
    """A run with one trial for each answer, of the tasks t0, t1 and so on."""
    task = {"success_criteria": [CRITERION]} | task
    records = [chat(user("Do it"), says(answer), task_id=f"t{n}") for n, answer in enumerate(answers)]
    tasks = [{"task_id": record["task_id"], "user_request": "Do it", **task} for record in records]
    fourfold.import_run(records, run_id, tasks=tasks)


def metric(name, run_id="v1"):
    return fourfold.score(run_id)[name]


def read_sheet(name="sheet.csv"):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_sheet(rows, name="sheet.csv"):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, dict.fromkeys(header for row in rows for header in row))
        writer.writeheader()
        writer.writerows(rows)
    return name


def exported(*options, run_id="v1"):
    result = fourfold_cli("review", "export", run_id, "-o", "sheet.csv", "--overwrite", *options)
    assert result.code == 0, result.err
    return read_sheet()


def imported(rows, *options, run_id="v1"):
    return fourfold_cli("review", "import", run_id, save_sheet(rows), *options)


def asked(request):
    return json.loads(request["messages"][-1]["content"])


def last_words(request):
    return asked(request)["trial"]["timeline"][-1].get("text", "")


def answering(request, answer="yes", rating="4", step=1, reason="It shows."):
    return json.dumps(
        {
            name: {"reason": reason, "step": step, "answer": answer if "yes" in question["choices"] else rating}
            for name, question in asked(request)["questions"].items()
        }
    )


def fair(request):
    return completion(answering(request, "yes" if last_words(request).startswith("right") else "no"))


def lenient(request):
    return completion(answering(request))


def refusal():
    body = json.loads(completion().body)
    body["choices"][0]["message"]["refusal"] = "I cannot help with that."
    return Response(json.dumps(body).encode())


def set_judge(server, model="m", **settings):
    judge = {"model": model, "base_url": server.url, "retries": 0}
    write("fourfold.yaml", {"judge": judge, "prices": {"m": {"input": 10, "output": 100}}} | settings)


@contextmanager
def judge_server(script, **settings):
    """Each of its replies costs $0.002."""
    with model_server(script) as server:
        set_judge(server, **settings)
        yield server
