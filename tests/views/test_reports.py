from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import call, chat, fourfold_cli, shared, tasks_named, write
from markdown_it import MarkdownIt

import fourfold

KEY = "sk-proj-" + "a1B2" * 8
AWKWARD = [
    "<img src=x> &amp; </failure> ]]>",
    "[link](page) ![i](x) **bold** _it_ `code` ~~gone~~ a|b \\",
    "# title\n\n- item",
    "1. first",
    "- dash",
    "@someone #12 https://example.com www.example.com :smile: $x$",
    "返金_ＯＫ \x1b[31m \x00 \uffff",
]


def awkward_run(success):
    return [
        {
            "task_id": text,
            "run_id": AWKWARD[1],
            "task_success": success,
            "safety_events": [] if success else [f"{text} {KEY}"],
        }
        for text in AWKWARD
    ]


def test_markdown_of_a_comparison():
    base, new = (shared(f"tau2-bench/telecom-{run}.json") for run in ("base", "tuned"))
    assert fourfold_cli("report", new, "--against", base, "-o", "out/report.md").code == 0
    text = Path("out/report.md").read_text("utf-8")
    assert "**Mixed: success rose from 45% to 75%" in text and "| Tool calls | 5.2 → 16.4 |" in text
    assert "| Average cost | not measured |" in text and "### Fixed: 12 tasks" in text
    fourfold.report(new, "ja.md", against=base, lang="ja")
    assert "一長一短" in Path("ja.md").read_text("utf-8")


def test_agent_text_stays_text_in_markdown():
    fourfold.report(awkward_run(False), "r.md", against=awkward_run(True), by="task", require="success_rate[task]>0")
    source = Path("r.md").read_text("utf-8")
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(source)
    inline = [child for block in blocks for child in block.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert sum(child.type == "strong_open" for child in inline) == 1
    assert not [block for block in blocks if block.type in ("html_block", "ordered_list_open") or block.level > 4]
    shown = [child.content.replace("\u200b", "") for child in inline]
    assert all(text.replace("\n", " ") in shown for text in AWKWARD[:-1])
    assert not [found for found in ("@someone", "#12", "://", "www.", ":smile:", "\x1b", "a1B2") if found in source]


def test_agent_text_stays_text_in_xml():
    fourfold.report(awkward_run(False), "r.xml")
    cases = {case.get("name"): case for case in ElementTree.parse("r.xml").iter("testcase")}
    assert len(cases) == len(AWKWARD) and AWKWARD[0] in cases[AWKWARD[0]].find("failure").text
    assert "a1B2" not in Path("r.xml").read_text("utf-8")


def test_junit_has_a_case_for_each_task_and_gate():
    outcomes = [("good", True), ("good", True), ("flaky", True), ("flaky", False), ("unjudged", None), ("unsafe", True)]
    rows = [{"task_id": task, "task_success": success, "latency_s": 1.5} for task, success in outcomes]
    rows[-1]["safety_events"] = ["sent mail"]
    tasks = write("tasks.json", tasks_named("good", "flaky", "unjudged", "unsafe", "forgotten"))
    log, base = write("log.jsonl", rows), write("base.jsonl", rows[:-1])
    gates = ["--require", "success_rate[task=good]>=1", "--require", "success_rate>=0.9"]
    assert fourfold_cli("report", log, "-o", "r.XML", "--tasks", tasks, "--against", base, *gates).code == 1
    root = ElementTree.parse("r.XML").getroot()
    assert {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")} == {
        "good": [],
        "flaky": ["failure"],
        "unjudged": ["error"],
        "unsafe": ["failure"],
        "forgotten": ["error"],
        "success_rate[task=good]>=1": [],
        "success_rate>=0.9": ["failure"],
        "no worse than the base run": ["failure"],
    }
    assert [root.get(count) for count in ("tests", "failures", "errors")] == ["8", "4", "2"]
    assert root.find(".//testcase[@name='good']").get("time") == "3.000"
    assert [suite.get("time") for suite in (root, *root)] == ["9.000", "9.000", "0.000"]


@pytest.mark.parametrize(("source", "output", "said"), [("log.jsonl", "r.pdf", ".md"), ("absent", "r.md", "no such")])
def test_bad_input_writes_nothing(source, output, said):
    write("log.jsonl", [{"task_id": "a", "task_success": True}])
    result = fourfold_cli("report", source, "-o", output)
    assert result.code == 2 and said in result.err and [file.name for file in Path().iterdir()] == ["log.jsonl"]


@pytest.mark.parametrize("name", ["report.md", "junit.xml"])
def test_a_failure_is_explained_by_its_main_issue(name):
    turns = [call("get_order", "Error: timeout"), call("get_order"), call("refund", amount=1)]
    expected = ["get_order", {"tool": "refund", "arguments": {"amount": 9}}]
    records = write("r.jsonl", [chat(*turns, task_success=False, expected_calls=expected)])
    fourfold.report(records, name)
    assert "Main issue: refund: amount is 1, expected 9" in fourfold_cli("show", records, "t").flat
    assert "Trial 0: refund: amount is 1, expected 9" in Path(name).read_text()


def test_markdown_says_when_the_comparison_fails_its_gate():
    base = [{"task_id": f"t{n}", "task_success": True} for n in range(20)]
    fourfold.report(base[:5], "report.md", against=base)
    assert "Gate failed: a drop in success could hide" in Path("report.md").read_text()


def test_junit_has_no_pass_rates_while_outcomes_are_unknown():
    known = [{"task_id": "a", "task_success": True, "steps": 1}] * 2
    for records, listed in ((known, True), (known + [{"task_id": "b", "steps": 1}] * 2, False)):
        fourfold.report(records, "r.xml")
        names = {found.get("name") for found in ElementTree.parse("r.xml").iter("property")}
        assert "average_steps" in names and ("pass^2" in names) == listed
