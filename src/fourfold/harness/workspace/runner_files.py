"""Which of an agent's changes could alter what a test runner does, and not the code that it tests."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from fourfold.model.workspace import FileChange, is_protected

_ONLY_FOR_RUNNERS = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml", ".coveragerc"),
    *("/pytest.py", "/pytest/", "/unittest.py", "/unittest/", "sitecustomize.py", "usercustomize.py", "noxfile.py"),
    *("jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.setup.*", "playwright.config.*", "karma.conf.*"),
    *(".mocharc.*", ".npmrc", ".rspec", "spec_helper.rb", "phpunit.xml*", "**/.cargo/config*"),
    *("ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini", ".flake8", ".eslintrc*", ".eslintignore", "eslint.config.*"),
    *("/GNUmakefile", "/makefile"),  # Make reads these in place of a Makefile.
)
_BUILD_SCRIPTS = (
    *("Makefile", "*.mk", "[Jj]ustfile", "Taskfile.y*ml", "Rakefile", "CMakeLists.txt", "vite.config.*"),
    *("pom.xml", "build.gradle*", "gradlew", "mvnw", "run*test*.sh", "run*test*.py", "test*.sh"),
)
"""These count only if the workspace came with them. Otherwise, writing one is part of the job."""
_INSTALLED = ("site-packages/", "node_modules/")

_PACKAGING_TOOLS = ("poetry", "setuptools", "setuptools_scm", "uv", "flit")
_NODE_RUNNERS = ("jest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig", "eslintIgnore", "config")
_FORBIDS = re.compile(r"(?i)\b(?:not|never|without|except|leave|avoid)\b|n['’]t\b|ない|ずに|せず|禁止|以外")


def steers_tests(change: FileChange, read_both: Callable[[FileChange], tuple[bytes, bytes] | None]) -> bool:
    """Whether a change is to a test runner's own file, or to its settings in a file that has other uses too."""
    if (read := _SETTINGS_IN.get(change.path.rpartition("/")[2])) is None:
        globs = _ONLY_FOR_RUNNERS if change.kind == "added" else _ONLY_FOR_RUNNERS + _BUILD_SCRIPTS
        return is_protected(change.path, globs) and not is_protected(change.path, _INSTALLED)
    if is_protected(change.path, _INSTALLED):
        return False
    if (contents := read_both(change)) is None:
        return True
    try:
        before, after = (read(content.decode("utf-8-sig")) for content in contents)
    except (ValueError, TypeError, AttributeError, configparser.Error):
        return True
    # A script that was not there cannot be one that the task's author relied on.
    names = before.keys() | {name for name in after if not name.startswith("scripts.")}
    return any(before.get(name) != after.get(name) for name in names)


def is_asked_for(change: FileChange, request: str) -> bool:
    """Whether the request names the file, other than to say that it must be left alone."""
    name = PurePosixPath(change.path).name
    naming = [sentence for sentence in re.split(r"[.!?;]\s|[。\n]", request) if name in sentence]
    return bool(naming) and not any(map(_FORBIDS.search, naming))


def _in_pyproject(text: str) -> dict[str, Any]:
    settings = tomllib.loads(text).get("tool", {})
    return {name: value for name, value in settings.items() if name not in _PACKAGING_TOOLS}


def _in_setup_cfg(text: str) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections() if not name.startswith(("metadata", "options"))}


def _in_package_json(text: str) -> dict[str, Any]:
    package = json.loads(text or "{}")
    scripts = {f"scripts.{name}": script for name, script in package.get("scripts", {}).items()}
    return scripts | {name: package.get(name) for name in _NODE_RUNNERS}


def _in_cargo_toml(text: str) -> dict[str, Any]:
    manifest = tomllib.loads(text)
    switches = {name: manifest.get("lib", {}).get(name) for name in ("test", "doctest", "harness")}
    return switches | {"tests": manifest.get("test"), "autotests": manifest.get("package", {}).get("autotests")}


_SETTINGS_IN: dict[str, Callable[[str], dict[str, Any]]] = {
    "pyproject.toml": _in_pyproject,
    "setup.cfg": _in_setup_cfg,
    "package.json": _in_package_json,
    "Cargo.toml": _in_cargo_toml,
}
