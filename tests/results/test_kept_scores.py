"""The scores that the store keeps: never stale, used when they hold, and of no consequence when they are lost."""

import os
import random
import sqlite3
import sys
import zlib
from contextlib import closing, suppress
from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, says, tasks_named, user, write
from judging import CRITERION, fair, judge_server, store

import fourfold
from fourfold.model.trial import Stop, Trial
from fourfold.model.verdict import Verdict
from fourfold.pages.runs import warm_up
from fourfold.pages.workspace import Workspace
from fourfold.project.settings import Project
from fourfold.results import score_blocks, score_cache
from fourfold.results.packing import unpack
from fourfold.results.scorer import Scorer
from fourfold.store.judgments import Judgment, JudgmentLog
from fourfold.store.runs import get_run
from fourfold.store.writing import writing

KIND = "Is kind"
TOKEN = "zq8Lw3Xv9Tb2Km7Rp4"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(score_blocks, "_ROWS_A_BLOCK", 8)
    monkeypatch.setattr(score_blocks, "_FEWEST_BLOCKS_TO_FORK", 100)
    # The real one is None if a file is saved or a package installed while the tests run.
    monkeypatch.setattr(score_cache, "code_version", lambda: "today")


@pytest.fixture
def scored(monkeypatch):
    """The keys of the trials that have been scored."""
    keys, score = [], Scorer.score
    monkeypatch.setattr(Scorer, "score", lambda scorer, trial: keys.append(trial.key) or score(scorer, trial))
    return keys


def records(rng, count=12):
    def record(number):
        calls = [call(rng.choice(["look", "refund"]), rng.choice(["ok", "Error: no", "odd"]), amount=rng.randrange(99))]
        usage = {"model": "own-model", "usage": {"input_tokens": rng.randrange(900), "output_tokens": 5}}
        task = {"task": {"user_request": "Hi", "success_criteria": [KIND]}} if number % 4 < 2 else {}
        answer = says(rng.choice(["Hello", "Goodbye", f"It is {TOKEN}", "Write to ann@shop.jp"]))
        plan = {"plan": rng.choice(["free", "paid"])}
        return chat(user("Hi"), *calls, answer, task_id=f"t{number % 4}", metadata=plan, **usage, **task)

    return [record(number) for number in range(count)]


def stored(name):
    return get_run(Project.find().store, name)


def sql(query, *values):
    with closing(sqlite3.connect(".fourfold/store.sqlite3")) as db, db:
        return db.execute(query, values).fetchall()


class Edits:
    """Whatever a user can do that changes a score."""

    def __init__(self, rng, monkeypatch):
        self.rng, self.monkeypatch, self.settings, self.passed = rng, monkeypatch, {}, {}

    def set(self, name, *choices):
        """Often the setting stays as it is, so that only the file that it names has changed."""
        self.settings[name] = self.rng.choice([*choices * 4, None])
        write("fourfold.yaml", self.settings)

    def tasks(self):
        criteria = [KIND, {"contains": self.rng.choice(["Hello", "Goodbye"])}]
        fields = {"tags": [self.rng.choice("ab")], "forbidden_actions": [self.rng.choice(["look", "refund"])]}
        write("tasks.json", tasks_named("t0", "t1", "t2", "t3", "late", success_criteria=criteria, **fields))
        self.set("tasks", "tasks.json")

    def tools(self):
        write("tools.json", [{"name": self.rng.choice(["look", "refund"]), "risk": "high"}])
        self.set("tools", "tools.json")

    def rules(self):
        write("rules.json", {"no": {"never": self.rng.choice(["look", "refund"])}})
        self.set("rules", "rules.json", {"first": {"when": "refund", "after": "look"}})

    def options(self):
        choices = {"tasks": "tasks.json", "tools": "tools.json", "rules": "rules.json"}
        self.passed = {name: file for name, file in choices.items() if Path(file).exists() and self.rng.random() < 0.4}

    def prices(self):
        self.set("prices", {"own-model": {"input": self.rng.randrange(1, 9), "output": 1}})

    def failure_pattern(self):
        self.set("failure_pattern", "odd", "ok")

    def redaction(self):
        self.set("redact", "email")

    def environment(self):
        self.monkeypatch.setenv("SHOP_API_KEY", self.rng.choice([TOKEN, TOKEN[::-1]]))

    def review(self):
        answers = {"task_success": self.rng.choice([True, False, None]), "clarity": self.rng.choice([2, 5])}
        fourfold.save_review("new", f"t{self.rng.randrange(4)}", self.rng.randrange(3), "Ann", answers, seed=0)

    def judge(self):
        run, name = stored("new"), self.rng.choice(["one", "two"])
        verdict = Verdict("criterion", KIND, self.rng.random() < 0.5, by="judge", author=name)
        with run.store.connect() as db:
            rows = self.rng.sample([row for row, _ in run.rows()], 3)
            JudgmentLog(db, run, name).add(rows, Judgment("request", (verdict,)))

    def resume(self):
        run, stop = stored("new"), self.rng.choice([None, Stop("provider")])
        with writing(run) as writer:
            writer.add(Trial(task_id="late", trial=self.rng.randrange(2), task_success=True, stop=stop))
        run.update(planned=self.rng.choice([13, 14]))

    def reuse_an_id(self):
        name = self.rng.choice(["base", "new"])
        fourfold.delete_run(name)
        fourfold.import_run(records(self.rng), name, labels=self.rng.choice([None, {"branch": "main"}]))

    def any(self):
        edits = [self.tasks, self.tools, self.rules, self.options, self.prices, self.failure_pattern, self.redaction]
        edits += [self.environment, self.reuse_an_id, *[self.review, self.judge, self.resume] * 3]
        self.rng.choice(edits)()


def pages(workspace):
    workspace.catch_up()
    new, options = workspace.run("new"), workspace.scorecard_options("tag")
    comparison = workspace.comparison(workspace.run("base"), new)
    return new.scorecard(options).to_dict(), new.diagnosis(), comparison.to_dict(), new.judge(), new.trials


def listed_scores(**passed):
    scores = []
    fourfold.score("new", on_trial=scores.append, **passed)
    return scores


COMMANDS = (
    lambda **passed: fourfold.score("new", **passed).to_dict(),
    lambda **passed: fourfold.score("new", by="metadata.plan", **passed).to_dict(),
    lambda **passed: fourfold.compare("base", "new", **passed).to_dict(),
    lambda **passed: fourfold.compare(["base", "old"], "new", **passed).to_dict(),
    lambda **passed: fourfold.compare("old", "base", "new", **passed).to_dict(),
    lambda **_: [run.to_dict() for run in fourfold.runs_with_figures()],
    lambda **passed: pages(Workspace(**passed)),
    listed_scores,
)


def outcome(command, *arguments, **options):
    try:
        return command(*arguments, **options)
    except fourfold.InputError as error:
        return str(error)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOURFOLD_TEST_SEEDS", "2"))))
def test_after_any_edits_every_command_gives_what_it_gives_with_nothing_kept(seed, monkeypatch):
    rng = random.Random(seed)
    for name in ("old", "base", "new"):
        fourfold.import_run(records(rng), name)
    edits, served = Edits(rng, monkeypatch), Workspace()

    def with_nothing_kept(command, **passed):
        with monkeypatch.context() as patch:
            patch.setattr(Scorer, "has_loaded_functions", True)
            return outcome(command, **passed)

    commands = rng.sample(COMMANDS, len(COMMANDS))
    for step in range(20):
        edits.any()
        # Some commands come often, and find entries one edit old. The others find older ones.
        for command in (commands[step // 10], rng.choice(commands)):
            assert outcome(command, **edits.passed) == with_nothing_kept(command, **edits.passed)
        if step % 3 == 0:
            assert outcome(pages, served) == with_nothing_kept(lambda: pages(Workspace()))


ONE_EDIT = {
    "tasks.json": tasks_named("t", forbidden_actions=["refund"]),
    "tools.json": [{"name": "refund", "risk": "high"}],
    "rules.json": {"no": {"never": "refund"}},
    ".env": f"SHOP_API_KEY={TOKEN}",
}


@pytest.mark.parametrize("passed", [False, True])
@pytest.mark.parametrize("edited", ONE_EDIT)
def test_one_edited_file_is_enough_for_a_run_to_be_scored_again(edited, passed):
    fourfold.import_run([chat(user("Hi"), call("refund"), says(f"It is {TOKEN}"))], "new")
    write("tasks.json", tasks_named("t", forbidden_actions=["look"]))
    write("tools.json", [{"name": "look", "risk": "high"}])
    write("rules.json", {"no": {"never": "look"}})
    write(".env", f"SHOP_API_KEY={TOKEN[::-1]}")
    files = {name: f"{name}.json" for name in ("tasks", "tools", "rules")}
    write("fourfold.yaml", {} if passed else files)
    options = files if passed else {}
    assert fourfold.score("new", **options)["safety_violation_rate"].value == 0
    write(edited, ONE_EDIT[edited])
    assert fourfold.score("new", **options)["safety_violation_rate"].value == 1


def test_every_command_uses_what_the_pages_scored_and_a_review_costs_one_trial(scored):
    write("tasks.json", tasks_named("t2", "t3", success_criteria=[{"contains": "Hello"}], forbidden_actions=["look"]))
    write("fourfold.yaml", "tasks: tasks.json")
    for name in ("old", "base", "new"):
        fourfold.import_run(records(random.Random(name)), name)
        Workspace().run(name)
    scored.clear()
    for command in COMMANDS[:1] + COMMANDS[2:]:
        command()
    assert scored == []
    fourfold.save_review("new", "t1", 2, "Ann", {"task_success": False})
    for command in COMMANDS[:1] + COMMANDS[2:]:
        command()
    assert set(scored) == {("t1", 2)}


def test_a_second_start_reads_sums_and_no_trial(monkeypatch):
    for name in ("base", "new"):
        fourfold.import_run(records(random.Random(name)), name)
    first = pages(Workspace())
    monkeypatch.delattr(score_blocks.ScoreBlocks, "all")
    monkeypatch.setattr("fourfold.pages.cache.CachedRun.trials", first[-1])
    assert pages(Workspace()) == first


def test_the_judge_leaves_the_pages_nothing_to_score(scored, monkeypatch):
    monkeypatch.setattr("fourfold.results.kept_run._FEW_CHANGES", 2)
    store(["right", "wrong", "right"])
    with judge_server(fair):
        served = Workspace()
        warm_up(served)
        fourfold.judge("v1")
    scored.clear()
    assert served.run("v1").scorecard(served.scorecard_options())["success_rate"].value == 2 / 3
    assert served.run("v1").diagnosis().failed_trials == 1
    assert scored == []


def test_the_judges_report_is_kept_until_a_review_changes_it(monkeypatch):
    store(["right", "wrong", "right"])
    with judge_server(fair):
        fourfold.judge("v1")
    for task_id in ("t0", "t1"):
        fourfold.save_review("v1", task_id, 0, "Ann", {f"criterion:{CRITERION}": True}, seed=0)
        report = Workspace().run("v1").judge()
        assert report == fourfold.review_agreement("v1").judge
    assert {pair.task_id for pair in report.calibration.disagreements} == {"t1"}
    monkeypatch.delattr("fourfold.pages.cache.judge_counts")
    assert Workspace().run("v1").judge() == report


@pytest.mark.parametrize("user_code", ["metrics: {big: {python: 'own:big'}}", "rules: {big: {python: 'own:big'}}", ""])
def test_what_the_users_python_had_a_part_in_is_never_kept(user_code, monkeypatch):
    fourfold.import_run([chat(says("x"), task_id=f"t{n}") for n in range(20)], "new")
    write("own.py", "def big(trial):\n    with open('answer') as file:\n        return file.read() == 'yes'\n")
    write("tasks.json", tasks_named("t19", success_criteria=[{"python": "own:big"}]))
    write("fourfold.yaml", user_code or "tasks: tasks.json")
    monkeypatch.setattr(score_blocks, "_FEWEST_BLOCKS_TO_FORK", 2)  # Then only another process meets the check.
    cards = []
    for answer in ("yes", "no", "yes"):
        write("answer", answer)
        cards.append(fourfold.score("new").to_dict())
    assert cards[0] == cards[2] != cards[1]


def test_other_code_and_another_price_list_are_noticed(scored, monkeypatch):
    from genai_prices import data_snapshot

    fourfold.import_run([chat(says("x"))], "new")
    fourfold.score("new")
    scored.clear()
    monkeypatch.setattr(score_cache, "code_version", lambda: "tomorrow")
    fourfold.score("new")
    data_snapshot.set_custom_snapshot(data_snapshot.get_snapshot())
    try:
        fourfold.score("new")
    finally:
        data_snapshot.set_custom_snapshot(None)
    assert len(scored) == 2


def test_the_version_of_the_code_follows_its_files_and_the_installed_packages(monkeypatch, tmp_path):
    monkeypatch.undo()
    own, version = tmp_path / "fourfold", score_cache.code_version.__wrapped__
    write(own / "results/score_cache.py", "")
    monkeypatch.setattr(score_cache, "__file__", str(own / "results/score_cache.py"))
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    monkeypatch.setattr(score_cache, "IMPORTED_AT_NS", 2**63)
    versions = [version()]
    for file in ("fourfold/scoring/words.toml", "genai_prices-9.dist-info/METADATA"):
        write(tmp_path / file, "")
        versions.append(version())
    assert len(set(versions)) == 3
    assert version() == versions[-1]
    monkeypatch.setattr(score_cache, "IMPORTED_AT_NS", 0)
    assert version() is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda body: body[:40] + bytes([body[40] ^ 1]) + body[41:],
        lambda _: zlib.compress(b"\x91\x01"),
        lambda _: "text",
    ],
)
def test_a_damaged_entry_is_scored_again(damage, scored):
    fourfold.import_run(records(random.Random(0)), "new")
    card = fourfold.score("new")
    for key, body in sql("SELECT id, body FROM kept"):
        sql("UPDATE kept SET body = ? WHERE id = ?", damage(body), key)
    scored.clear()
    assert fourfold.score("new") == fourfold.score("new") == card
    assert len(scored) == 12


@pytest.mark.parametrize("name", ["os:system", "subprocess:Popen", "fourfold.model.language:Path"])
def test_an_entry_cannot_name_other_code(name):
    with pytest.raises(TypeError):
        unpack([name, {}])


@pytest.mark.parametrize("kind", ["partial", "class", "defaultdict"])
def test_an_entry_cannot_hold_anything_that_can_be_called(kind):
    with pytest.raises(TypeError):
        unpack([kind, "fourfold.model.credentials:Redactor", ["tuple", []], ["dict", [], []]])


def test_a_store_that_another_process_is_writing_is_read_all_the_same(monkeypatch):
    monkeypatch.setattr("fourfold.store.kept._BUSY_TIMEOUT_MS", 1)
    fourfold.import_run(records(random.Random(0)), "new")
    with closing(sqlite3.connect(".fourfold/store.sqlite3")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        card = fourfold.score("new")
    assert sql("SELECT * FROM kept") == []
    assert fourfold.score("new") == card


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
@pytest.mark.parametrize("room", [0, 40_000])
def test_a_full_disk_does_not_fail_a_reading(room):
    import resource

    fourfold.import_run(records(random.Random(0)), "new")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        result = fourfold_cli("score", "new", "--json")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.err, result.json) == ("", fourfold.score("new").to_dict())


def test_old_entries_do_not_pile_up_and_go_with_their_run():
    fourfold.import_run([chat(says("x"))], "new")
    sizes = []
    for number in range(8):
        fourfold.score("new", rules={"no": {"never": f"tool{number}"}})
        sizes.append(len(sql("SELECT id FROM kept")))
    assert 0 < sizes[3] == sizes[-1]
    fourfold.delete_run("new")
    assert sql("SELECT id FROM kept") == []


def test_a_planted_key_is_in_no_entry(monkeypatch):
    key = "sk-proj-" + "a1B2c3D4e5" * 4
    monkeypatch.setenv("SHOP_API_KEY", TOKEN)
    system = [{"role": "system", "content": f"Use {key} and {TOKEN}"}]
    fourfold.import_run([chat(system, user("Hi"), call("pay", f"Error: {key}", mode="x"), says(TOKEN))], "new")
    schema = {"type": "object", "properties": {"mode": {"enum": [key]}}}
    for passed in (
        {},
        {"tasks": tasks_named("t", success_criteria=[{"contains": key}], tags=[key, TOKEN])},
        {"tools": [{"name": "pay", "description": key, "parameters": schema}]},
    ):
        with suppress(fourfold.InputError):
            fourfold.compare("new", "new", **passed)
        Workspace(**passed).run("new").diagnosis()
        kept = b"".join(zlib.decompress(body) for (body,) in sql("SELECT body FROM kept"))
        assert b"pay" in kept
        assert key[8:20].encode() not in kept
        assert TOKEN[:8].encode() not in kept
