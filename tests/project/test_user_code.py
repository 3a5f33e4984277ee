import sys
from types import ModuleType

from helpers import tasks_named, write

import fourfold
from fourfold.project.user_code import modules_in


def answer():
    return fourfold.show(fourfold.run("edited_agent:run", tasks=tasks_named("a")).run_id).trial.answer


def test_each_run_of_a_process_gets_the_code_as_it_is_now(monkeypatch):
    for folder in ("one", "two"):
        write(f"{folder}/edited_agent.py", "import edited_words\ndef run(request): return edited_words.WORD")
        write(f"{folder}/edited_words.py", f"WORD = {folder!r}")
    monkeypatch.chdir("one")
    assert answer() == "one"
    write("edited_words.py", "WORD = 'changed'")
    assert answer() == "changed"
    monkeypatch.chdir("../two")
    assert answer() == "two"


def test_a_module_of_the_project_is_found_under_a_name_that_an_installed_one_had(monkeypatch, tmp_path):
    for folder, expected in (("site-packages", {}), ("mine", {"shadowed": tmp_path / "mine" / "shadowed.py"})):
        module = ModuleType("shadowed")
        module.__file__ = str(tmp_path / folder / "shadowed.py")
        monkeypatch.setitem(sys.modules, "shadowed", module)
        assert modules_in(tmp_path) == expected
