"""Rules about the source as a whole. `make lint` runs these too."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import grimp
import pytest
from helpers import ROOT

SOURCE = ROOT / "src" / "fourfold"


def import_cycle(package):
    """Some modules that import each other in a circle, or None. Imports in functions and for type checkers count."""
    graph = grimp.build_graph(package, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return None


def type_names(source):
    """The public classes and type aliases that a module defines. An alias is a variable with a name like a class's."""
    names = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            variables = [target.id for target in targets if isinstance(target, ast.Name)]
            names += [name for name in variables if name[0].isupper() and not name.isupper()]
    return [name for name in names if not name.startswith("_")]


def test_no_modules_import_each_other_in_a_circle():
    cycle = import_cycle("fourfold")
    assert cycle is None, " imports ".join(cycle)


@pytest.mark.parametrize(
    ("package", "closing_import"),
    [
        ("in_function", "def use():\n    from in_function import a\n"),
        ("for_types", "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from for_types import a\n"),
    ],
)
def test_a_cycle_through_a_deferred_import_is_found(tmp_path, monkeypatch, package, closing_import):
    (tmp_path / package).mkdir()
    for name, text in {"__init__": "", "a": f"from {package} import b\n", "b": closing_import}.items():
        (tmp_path / package / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    assert set(import_cycle(package)) == {f"{package}.a", f"{package}.b"}


def test_no_public_type_name_is_defined_twice():
    files_by_name = defaultdict(list)
    for path in sorted(SOURCE.rglob("*.py")):
        for name in type_names(path.read_text("utf-8")):
            files_by_name[name].append(path.relative_to(SOURCE).as_posix())
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}


def test_classes_and_aliases_are_type_names_but_constants_are_not():
    source = "class Call: ...\nclass _Own: ...\nRow = list[str]\nT = TypeVar('T')\nMAX_ROWS = 1\nrows = []"
    assert type_names(source) == ["Call", "Row"]
