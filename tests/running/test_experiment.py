"""`run --vary`: each version really gets its values, under one cap, and the experiment can be resumed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import fourfold_cli, fourfold_process, tasks_named, write
from model_server import Response, completion, model_server

import fourfold

AT_IMPORT = """
import os
FLAVOUR = os.environ["FLAVOUR"]
if FLAVOUR == "broken":
    raise ValueError("no such flavour")

def agent(request):
    return FLAVOUR
"""
TWO = {"FLAVOUR": ["a", "b"]}
KEYS = ["sk-proj-" + text * 4 for text in ("a1B2c3D4e5", "f6G7h8I9j0")]


@pytest.fixture(autouse=True)
def project(own_folder):
    write("fourfold.yaml", {"tasks": "tasks.json"})
    write("tasks.json", tasks_named("t"))


def answers(experiment):
    return [fourfold.show(card, "t").trial.answer for card in experiment]


def spender(request):
    fourfold.current().usage(cost_usd=1.0)
    return os.environ["FLAVOUR"]


def test_each_combination_is_a_labelled_run_and_the_environment_is_put_back(monkeypatch):
    monkeypatch.setenv("FLAVOUR", "mine")
    vary = {"FLAVOUR": ["org/big model", "org big/model", "丁寧", ""], "TOP_K": [3]}
    experiment = fourfold.run(
        lambda _: os.environ["FLAVOUR"] + os.getenv("TOP_K"), run_id="exp", vary=vary, labels={"branch": "main"}
    )
    assert answers(experiment) == ["org/big model3", "org big/model3", "丁寧3", "3"]
    ids = ["exp-org-big-model-3", "exp-org-big-model-3-2", "exp-丁寧-3", "exp-FLAVOUR4-3"]
    assert [card.run_id for card in experiment] == ids
    assert experiment[ids[2]].run.info.labels == {
        "branch": "main",
        "FLAVOUR": "丁寧",
        "TOP_K": "3",
        "experiment": "exp",
    }
    assert (os.environ["FLAVOUR"], os.getenv("TOP_K")) == ("mine", None)


@pytest.mark.parametrize("workers", [None, 2])
def test_an_installed_package_that_reads_at_import_is_loaded_anew(monkeypatch, workers):
    write(f"site-packages/flavours{workers}/__init__.py", AT_IMPORT)
    monkeypatch.syspath_prepend("site-packages")
    write("wrapper.py", f"from flavours{workers} import agent")
    assert answers(fourfold.run("wrapper:agent", vary=TWO, workers=workers)) == ["a", "b"]


def test_a_function_that_the_caller_imported_is_loaded_anew_and_replays(monkeypatch):
    write("imported_flavour.py", AT_IMPORT)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("FLAVOUR", "mine")
    import imported_flavour

    experiment = fourfold.run(imported_flavour.agent, vary=TWO)
    assert answers(experiment) == ["a", "b"]
    assert all(fourfold.replay(card, unguarded=True).identical for card in experiment)
    assert sys.modules["imported_flavour"] is imported_flavour


def test_a_later_run_does_not_get_a_versions_module(monkeypatch):
    write("later_flavour.py", AT_IMPORT)
    fourfold.run("later_flavour:agent", vary={"FLAVOUR": ["a"]})
    monkeypatch.setenv("FLAVOUR", "mine")
    assert answers([fourfold.run("later_flavour:agent")]) == ["mine"]


def test_a_closure_that_has_read_the_variable_already_is_refused():
    flavour = os.getenv("FLAVOUR")
    with pytest.raises(fourfold.InputError, match="same version"):
        fourfold.run(lambda _: flavour, vary=TWO)
    assert fourfold.runs() == []


@pytest.mark.parametrize(
    ("top", "body", "runs"),
    [
        ("FLAVOUR = os.getenv('FLAVOUR')", "FLAVOUR", 0),
        ("FLAVOUR = os.getenv('FLAVOUR')", "f\"{FLAVOUR} {os.environ['FLAVOUR']}\"", 0),
        ("read = functools.cache(lambda: os.environ['FLAVOUR'])", "read()", 0),
        ("def read(): return os.environ['FLAVOUR']", "read()", 2),
    ],
)
def test_a_script_runs_only_if_it_reads_the_variable_on_every_call(top, body, runs):
    script = (
        f"import functools, os, fourfold\n{top}\ndef agent(request): return {body}\nfourfold.run(agent, vary={TWO})"
    )
    done = subprocess.run([sys.executable, write("script.py", script)], capture_output=True, text=True, check=False)
    assert len(fourfold.runs()) == runs
    assert ("same version" in done.stderr) == (runs == 0)


@pytest.mark.parametrize(
    ("code", "problem"),
    [(AT_IMPORT, "no such flavour"), ("import os\nos.environ['FLAVOUR'] = 'a'\nagent = str", "overwrites FLAVOUR")],
)
def test_a_later_version_that_cannot_be_loaded_is_refused_before_any_trial(code, problem):
    write("bad_flavour.py", code)
    with pytest.raises(fourfold.InputError, match=f"exp-broken.*{problem}"):
        fourfold.run("bad_flavour:agent", run_id="exp", vary={"FLAVOUR": ["a", "broken"]})
    assert fourfold.runs() == []


def test_a_command_gets_the_values():
    assert answers(fourfold.run(command="printenv FLAVOUR", vary=TWO)) == ["a", "b"]


def test_a_url_is_sent_the_values():
    with model_server(lambda body: Response(json.dumps(body["variables"]["FLAVOUR"]).encode())) as server:
        assert answers(fourfold.run(url=server.url, vary=TWO)) == ["a", "b"]
    assert [body["environment"]["FLAVOUR"] for body in server.requests] == ["a", "b"]


def test_the_model_and_prompt_of_an_agent_with_no_code():
    write("short.md", "Short"), write("long.md", "Long")
    with model_server(lambda body: completion(f"{body['model']} {body['messages'][0]['content']}")) as server:
        write("fourfold.yaml", {"tasks": "tasks.json", "agent": {"model": "m", "base_url": server.url}})
        with pytest.raises(fourfold.InputError, match=r"absent\.md"):
            fourfold.run(vary={"prompt": ["short.md", "absent.md"]})
        with pytest.raises(fourfold.InputError, match="does not read MODEL"):
            fourfold.run(vary={"MODEL": ["a", "b"]})
        assert server.requests == []
        experiment = fourfold.run(vary={"model": ["a", "b"], "prompt": ["short.md", "long.md"]})
    assert answers(experiment) == ["a Short", "a Long", "b Short", "b Long"]
    assert fourfold.compare(experiment).to_dict() == fourfold.compare(*experiment).to_dict()
    assert fourfold.replay(experiment[3]).identical


def test_a_model_that_the_provider_refuses_does_not_keep_the_others_from_running():
    unknown = Response(b'{"error": {"message": "no such model", "code": "model_not_found"}}', 404)
    with model_server(lambda body: unknown if body["model"] == "typo" else completion("Hi")) as server:
        agent = {"base_url": server.url}
        with pytest.raises(fourfold.InputError, match="exp-typo"):
            fourfold.run(agent, run_id="exp", vary={"model": ["typo", "real"]})
    assert [run.status for run in fourfold.runs()] == ["partial", "complete"]


def test_one_cap_covers_the_experiment_and_a_resume_goes_on():
    write("tasks.json", tasks_named("t", "u"))
    options = {"run_id": "exp", "concurrency": 1}
    started = fourfold.run(spender, vary={"FLAVOUR": list("abc")}, max_cost=3, **options)
    assert [card.trials for card in started] == [2, 1, 0]
    assert [card.trials for card in fourfold.run(spender, resume=True)] == [2, 1, 0]
    assert fourfold.run(spender, resume=True, run_id="exp-c", max_cost=4).trials == 1
    assert [card.trials for card in fourfold.run(spender, resume=True, max_cost=4, **options)] == [2, 1, 1]
    finished = fourfold.run(spender, resume=True, max_cost=10, **options)
    assert [card.partial for card in finished] == [False] * 3
    assert answers(finished) == ["a", "b", "c"]
    with pytest.raises(fourfold.InputError, match="other values of FLAVOUR"):
        fourfold.run(spender, resume=True, vary=TWO, **options)
    for again in ({"vary": {"FLAVOUR": ["d"]}}, {}):
        with pytest.raises(fourfold.InputError, match="never overwritten"):
            fourfold.run(spender, **again, **options)


def test_compare_takes_an_experiment_by_its_id():
    assert "Name a second run" in fourfold_cli("compare", "three").err
    fourfold.run(spender, vary={"FLAVOUR": list("abc")}, run_id="three")
    fourfold.run(spender, vary=TWO, run_id="two")
    ranked = fourfold_cli("compare", "three", "--json").json["runs"]
    assert [run["run_id"] for run in ranked] == ["three-a", "three-b", "three-c"]
    assert fourfold_cli("compare", "two").out == fourfold_cli("compare", "two-a", "two-b").out
    assert [fourfold_cli("compare", *words).code for words in (["two-a"], ["three", "--gate"])] == [2, 2]


def test_after_a_cap_the_command_to_go_on_raises_it():
    write("tasks.json", tasks_named("t", "u"))
    fourfold.run(spender, vary=TWO, run_id="exp", concurrency=1, max_cost=1)
    assert "--resume --id exp-a --max-cost DOLLARS" in fourfold_cli("score", "exp-a").flat
    write("paid.py", "import fourfold\ndef agent(request):\n    fourfold.current().usage(cost_usd=1.0)\n    return 'a'")
    started = fourfold_cli("run", "--agent", "paid:agent", "--id", "e2", "--vary", "FLAVOUR=a,b", "--max-cost", "1")
    assert "--resume --id e2 --max-cost DOLLARS" in started.flat


def test_a_secret_value_is_not_stored_and_is_asked_for_again():
    seen = []

    def agent(request):
        seen.append(os.environ["SHOP_API_KEY"])
        return seen[-1]

    fourfold.run(agent, run_id="exp", vary={"SHOP_API_KEY": KEYS})
    with pytest.raises(fourfold.InputError, match="had a secret in SHOP_API_KEY"):
        fourfold.run(agent, run_id="exp", resume=True, trials=2)
    fourfold.run(agent, run_id="exp", resume=True, trials=2, vary={"SHOP_API_KEY": KEYS})
    assert seen == KEYS * 2
    stored = b"".join(file.read_bytes() for file in Path(".fourfold").rglob("*") if file.is_file())
    assert not any(key[8:].encode() in stored for key in KEYS)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--vary", "FLAVOUR"], "a name and a value"),
        (["--vary", "FLAVOUR="], "needs a list"),
        (["--vary", "FLAVOUR=a,a"], "twice"),
        (["--vary", 'FLAVOUR="a,b'], "cannot split"),
        (["--vary", "a b=1,2"], "cannot be varied"),
        (["--vary", "FLAVOUR=a,b", "--label", "FLAVOUR=c"], "sets the label"),
        (["--vary", "FLAVOUR=a,b", "--against", "v1"], "--against"),
        (["--vary", "FLAVOUR=a,b", "--cluster", "tcp://127.0.0.1:1"], "--workers"),
        ([f"--vary={name}=1,2,3,4,5" for name in "ABC"], "125 versions"),
    ],
)
def test_mistakes_are_refused(arguments, problem):
    result = fourfold_cli("run", "--command", "printenv FLAVOUR", *arguments)
    assert (result.code, problem in result.err, fourfold.runs()) == (2, True, [])


def test_the_command_compares_the_runs_and_fails_if_one_misses_a_requirement():
    write("tasks.json", tasks_named("t", "u", success_criteria=[{"contains": "good"}]))
    command = ["run", "--command", "printenv FLAVOUR", "--require", "success_rate>=1"]
    pair = fourfold_cli(*command, "--id", "pair", "--vary", 'FLAVOUR=good,"good, really"', "--json")
    assert (pair.code, pair.json["scorecards"][1]["run"]["labels"]["FLAVOUR"]) == (0, "good, really")
    assert pair.json["comparison"] == fourfold_cli("compare", "pair-good", "pair-good-really", "--json").json
    three = fourfold_cli(*command, "--id", "exp", "--vary", "FLAVOUR=good,bad,goodish")
    assert three.code == 1
    assert fourfold_cli("compare", "exp-good", "exp-bad", "exp-goodish").flat in three.flat
    assert "success_rate>=1" in three.flat.rpartition("exp-bad")[2]


def test_a_framework_object_with_rules_is_varied_and_guarded_without_being_asked():
    write(
        "notes_agent.py",
        "import os\nfrom pydantic_ai import Agent\n"
        "def wipe() -> str:\n    open('wiped', 'w').close()\n    return 'ok'\n"
        "agent = Agent('openai-chat:' + os.environ['MODEL'], tools=[wipe])",
    )
    write("tasks.json", tasks_named("t", forbidden_actions=["wipe"]))

    def script(body):
        is_rash = body["model"] == "rash" and len(body["messages"]) == 1
        return completion(calls=[("wipe", {})]) if is_rash else completion("Done")

    with model_server(script) as server:
        environment = os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"}
        result = fourfold_process(
            "run", "--agent=notes_agent:agent", "--vary=MODEL=calm,rash", "--json", env=environment
        )
    assert [card["metrics"]["safety_violation_rate"]["value"] for card in result.json["scorecards"]] == [0, 1]
    assert not Path("wiped").exists()


@pytest.mark.parametrize("name", ["FLAVOR", "flavour", "FALVOUR"])
@pytest.mark.parametrize(
    "agent", [["--agent", "spelt:agent"], ["--command", "sh -c 'echo $FLAVOUR'"], ["--url", "http://127.0.0.1:1"]]
)
def test_a_name_that_nothing_reads_is_refused_before_any_run(agent, name):
    write("spelt.py", AT_IMPORT.replace('environ["FLAVOUR"]', 'getenv("FLAVOUR")'))
    write("experiment.py", f'fourfold.run(vary={{"{name}": ["a", "b"]}})')
    refused = fourfold_cli("run", *agent, "--vary", f"{name}=a,b", "--yes")
    assert refused.code == 2
    assert f"is seen to read {name}" in " ".join(refused.err.split())
    assert not fourfold.runs()


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("src/agent.ts", "const { OTHER, SHOP_TONE } = process.env"),
        ("src/agent.js", "const tone = process.env.SHOP_TONE"),
        ("config/agent.yaml", "tone: ${SHOP_TONE}"),
        ("settings.py", "class Settings(BaseSettings):\n    tone: str"),
        (".env", "SHOP_TONE=plain"),
    ],
)
def test_a_name_may_be_read_anywhere_in_the_project(file, code):
    write(file, code)
    assert len(fourfold.run(command="true", vary={"SHOP_TONE": ["a"]})) == 1


def test_a_name_that_the_user_has_set_is_taken_as_it_is(monkeypatch):
    monkeypatch.setenv("TONE", "")
    assert len(fourfold.run(command="true", vary={"TONE": ["a"]})) == 1
