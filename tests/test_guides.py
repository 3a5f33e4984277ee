"""The guide to notebooks runs as it is written."""

import re

import nbclient
import nbformat
from helpers import ROOT


def blocks(page, kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"))


AFTERWARDS = """
assert old["success_rate"].value == 0.5 and new["success_rate"].value == 1
assert trials.groupby("metadata.size")["success"].mean().to_dict() == {"large": 0, "small": 1}
live = fourfold.run(agent, tasks=tasks, metrics={"length": answer_length}, rules={"once": {"python": adds_once}})
for card in (measured, live):
    assert card.to_pandas()[["length", "rule:once"]].max().tolist() == [2, 0]
assert fourfold.score(log)["success_rate"].unknown == 1

def is_brief(trial):
    return False

tasks["success_criteria"] = [[is_brief]] * 12
assert fourfold.score(new, tasks=tasks)["success_rate"].value == 0
assert fourfold.run(agent, tasks=tasks)["success_rate"].value == 0
"""


def test_the_guide_to_notebooks_in_a_real_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    cells = [nbformat.v4.new_code_cell(code) for code in [*blocks("notebooks.md", "python"), AFTERWARDS]]
    notebook = nbclient.NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=300).execute()
    scorecard, comparison = (notebook.cells[number].outputs[-1].data for number in (0, 2))
    assert "By metadata.size" in scorecard["text/html"] and scorecard["text/plain"].startswith("Scorecard(")
    assert "better" in comparison["text/html"].lower()
    assert notebook.cells[1].outputs[-1].data["text/plain"] == blocks("notebooks.md", "text")[0].strip()
