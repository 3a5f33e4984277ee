"""A report in JUnit XML: a test case for each task, for each requirement, and for the comparison."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from fourfold.analysis.report import Report
from fourfold.model.credentials import redact_text
from fourfold.views.comparison_text import gate_explanation, gate_sentence, verdict_sentence
from fourfold.views.gate_text import gate_text, task_lines
from fourfold.views.page import safe
from fourfold.views.scorecard import unfinished

# An outcome that nobody knows is no failure of the agent, and "skipped" would show as green.
_TAGS = {"passed": None, "failed": "failure", "unknown": "error"}


def junit_report(report: Report) -> str:
    card, root = report.card, Element("testsuites", name="fourfold")
    tasks = SubElement(root, "testsuite", name=_text(report.name))
    properties = SubElement(tasks, "properties")
    for name, estimate in card.metrics.items():
        # pass^K and pass@K rest on the known outcomes alone, which may be few.
        undecided = estimate.unknown or (card.definitions[name].per == "task" and card["success_rate"].unknown)
        if estimate.value is not None and not undecided:
            SubElement(properties, "property", name=_text(name), value=f"{estimate.value:.6g}")
    for task, result in sorted(report.tasks.items()):
        case = _case(tasks, "tasks", task, _TAGS[result.status], task_lines(result))
        case.set("time", f"{result.seconds:.3f}")

    gates = Element("testsuite", name="gates")
    for gate in card.gates:
        wanted = gate.requirement.text
        _case(gates, "gates", wanted, None if gate.passed else "failure", [f"{wanted}: {gate_text(gate)}"])
    if comparison := card.comparison:
        lines = [gate_sentence(comparison), verdict_sentence(comparison), *gate_explanation(comparison)]
        case = _case(gates, "gates", "no worse than the base run", None if comparison.passed else "failure", lines)
        if comparison.passed:
            SubElement(case, "system-out").text = "\n".join(map(_text, lines))
    elif card.partial:
        _case(gates, "gates", "the run is complete", "error", [unfinished(card)])
    if len(gates):
        root.append(gates)

    for suite in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            suite.set(count, str(sum(1 for _ in suite.iter(tag))))
        seconds = sum(float(case.get("time", 0)) for case in suite.iter("testcase"))
        suite.set("time", f"{seconds:.3f}")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _case(suite: Element, group: str, name: str, problem: str | None, lines: Sequence[str]) -> Element:
    case = SubElement(suite, "testcase", classname=f"fourfold.{group}", name=_text(name))
    if problem:
        SubElement(case, problem, message=_text(lines[0])).text = "\n".join(map(_text, lines))
    return case


def _text(text: str) -> str:
    """ElementTree escapes markup, but writes out the characters that XML 1.0 forbids."""
    return re.sub("[\ufffe\uffff]", "\ufffd", safe(redact_text(text)))
