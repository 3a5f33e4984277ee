"""From settings and options to all that a run needs. What can be refused is refused here, before it starts."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from fourfold.formats.io.decoding import read_bytes, to_text
from fourfold.harness.agents.python import FunctionAdapter, framework_adapter
from fourfold.harness.config import Agent, Budget, LiveTool, RunConfig
from fourfold.harness.tools.discovery import reachable_tools
from fourfold.llm.client import Client
from fourfold.llm.endpoint import Endpoint
from fourfold.model.errors import InputError, suggest
from fourfold.model.events import ModelCall
from fourfold.model.language import tr
from fourfold.model.patterns import name_matches
from fourfold.model.prices import has_price
from fourfold.model.task import Task
from fourfold.model.tools import Tool, Toolbox
from fourfold.project.listener import Listener
from fourfold.project.settings import DEFAULT_CONCURRENCY, ModelAgent, Project, Settings, no_price, parse_settings
from fourfold.project.tools import definitions_of, load_if_named, load_live_tools, served_tools
from fourfold.results.own_metrics import Metrics
from fourfold.results.scorer import Scorer
from fourfold.scoring.rules.book import rulebook

_AGENT_KINDS = ("agent", "command", "url")


class RunPlan(Struct, frozen=True):
    """All that a run needs, checked and ready to start."""

    project: Project
    """With the options laid over its settings."""
    scorer: Scorer
    tasks: list[Task]
    config: RunConfig
    options: frozenset[str]
    """The settings that were given as options, and not by the settings file."""
    one_at_a_time: bool
    """Whether hooks may reset something that trials share, and the user has not said that they can run together."""
    variables: Mapping[str, str] = {}
    """The environment variables of this version of the agent. Whoever plans or runs it has set them."""
    own_process: bool = False
    """Whether its code must be imported by a new process, so that it reads those variables."""

    @property
    def uses_workers(self) -> bool:
        return bool(self.own_process or self.project.settings.workers or self.project.settings.cluster)


def plan_run(
    project: Project,
    options: Mapping[str, Any],
    listener: Listener,
    show_output: bool = False,
    recorded_tools: tuple[Tool, ...] | None = None,
    metrics: Metrics | None = None,
    variables: Mapping[str, str] | None = None,
) -> RunPlan:
    """Lay the options over the project's settings, and load the agent, tasks and tools that they name.

    An option is a setting's value, or the object itself: a function for a name, a list for a file.

    An offline replay gives `recorded_tools`. No MCP server is then asked for its tools, and no model plays the user.
    """
    variables = variables or {}
    named, objects = _sorted_options(project, options)
    chosen = [kind for kind in _AGENT_KINDS if kind in named or kind in objects]
    replaced = dict.fromkeys([*objects, *(_AGENT_KINDS if chosen else ())])
    settings = parse_settings(msgspec.to_builtins(project.settings) | replaced | named)
    if len(kinds := chosen or [kind for kind in _AGENT_KINDS if getattr(settings, kind) is not None]) > 1:
        raise InputError(
            tr(
                "a run has one agent, but both `{one}` and `{other}` are given. Keep one.",
                one=kinds[0],
                other=kinds[1],
            )
        )
    project = Project(project.root, settings)
    if "tasks" not in objects and settings.tasks is None:
        raise InputError(tr("there are no tasks to run. Pass --tasks FILE, or start a project with `fourfold init`."))
    scorer = Scorer(
        project,
        objects["tasks"] if "tasks" in objects else project.root / str(settings.tasks),
        None,
        listener,
        refuses_misspellings=False,
        rules=objects.get("rules"),
        metrics=metrics,
    )
    tasks = _selected(list(scorer.tasks.values()), settings)

    tools = list(load_live_tools(project, objects.get("tools", settings.tools)))
    tools[:0] = served_tools(project, tools, recorded_tools)
    runnable = {found.definition.name: found for found in tools if isinstance(found, LiveTool)}
    upstreams: dict[str, str] = {}
    if settings.command is None and settings.url is None:
        agent = _agent(objects.get("agent") or settings.agent, project, runnable)
    else:
        agent, upstreams = _outside_agent(settings, project.root, runnable, variables)
    defined = [live.definition for live in agent.tools.values()] + definitions_of(tools)
    toolbox = Toolbox(defined)
    scorer.refuse_misspellings(tasks, toolbox)
    if isinstance(settings.agent, ModelAgent) and (idle := [name for name in toolbox.by_name if name not in runnable]):
        raise InputError(
            tr('the tool "{tool}" cannot be run. Give it a `result`, or write it as a Python function.', tool=idle[0])
        )
    setup = _function(objects.get("setup") or settings.setup, project)
    teardown = _function(objects.get("teardown") or settings.teardown, project)
    scorer.learn_secret_variables()  # The code that was just imported may have set some, as `load_dotenv` does.
    one_at_a_time = settings.concurrency is None and not (setup is None and teardown is None)
    config = RunConfig(
        agent=agent,
        toolbox=toolbox,
        concurrency=1 if one_at_a_time else settings.concurrency or DEFAULT_CONCURRENCY,
        timeout_s=settings.timeout,
        max_steps=settings.max_steps,
        prices=settings.prices,
        rules=scorer.rules.named,
        rule_functions=scorer.rules.functions,
        scoring=scorer.scoring,
        budget=Budget(settings.max_cost),
        setup=setup,
        teardown=teardown,
        user_model=_user_model(settings, tasks) if recorded_tools is None else None,
        upstreams=upstreams,
        show_output=show_output,
    )
    _check_prices(config, settings)
    _check_variables_kept(variables)
    return RunPlan(project, scorer, tasks, config, frozenset(named), one_at_a_time, variables)


def _check_variables_kept(variables: Mapping[str, str]) -> None:
    for name in (name for name, value in variables.items() if os.environ.get(name) != value):
        raise InputError(
            tr(
                "the agent's code overwrites {name} when it is imported, so every run would be the same version. Set "
                "it only where it is missing: with os.environ.setdefault, or load_dotenv without `override`.",
                name=name,
            )
        )


def _sorted_options(project: Project, options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split the options into those that a settings file could hold, with paths from the project, and the objects."""

    def from_root(name: Any) -> Any:
        is_path = isinstance(name, os.PathLike) or (isinstance(name, str) and os.path.isfile(name))  # noqa: PTH113 - pathlib raises on a long word
        return Path(os.path.relpath(name, project.root)).as_posix() if is_path else name

    named: dict[str, Any] = {}
    objects: dict[str, Any] = {}
    for name, value in options.items():
        if value is None:
            continue
        if name == "tools":
            value = [from_root(item) for item in ([value] if isinstance(value, str | os.PathLike) else value)]
            is_named = all(isinstance(item, str) for item in value)
        elif name == "command":
            # It runs in the project's folder, as it will when the run is resumed or replayed.
            if Path.cwd().resolve() != project.root:
                from fourfold.harness.agents.command import command_words

                program, *words = command_words(value, Path.cwd())
                moved = f"./{from_root(program)}" if "/" in program and not Path(program).is_absolute() else program
                value = [moved, *(word if Path(word).is_absolute() else from_root(word) for word in words)]
            is_named = True
        elif name in ("agent", "tasks", "rules", "setup", "teardown"):
            value = from_root(value)
            is_named = isinstance(value, str) or (name == "agent" and isinstance(value, dict))
        else:
            is_named = True
        (named if is_named else objects)[name] = value
    return named, objects


def _selected(tasks: list[Task], settings: Settings) -> list[Task]:
    """The tasks that pass each kind of filter, by any of its values. A value that fits no task is refused."""
    filters: list[tuple[str, tuple[str, ...], Callable[[Task], Iterable[str]]]] = [
        ("id", settings.only, lambda task: [task.task_id]),
        ("tag", settings.tags, lambda task: task.tags),
        (tr("risk level"), settings.risk, lambda task: filter(None, [task.risk_level])),
    ]
    chosen = tasks
    for what, wanted, values_of in (found for found in filters if found[1]):
        known = list(dict.fromkeys(value for task in tasks for value in values_of(task)))
        fitting = {name: {value for value in known if name_matches(name, value)} for name in wanted}
        if absent := [name for name, values in fitting.items() if not values]:
            raise InputError(
                tr(
                    'no task has the {what} "{absent}". {advice}',
                    what=what,
                    absent=absent[0],
                    advice=suggest(absent[0], known),
                )
            )
        accepted = set().union(*fitting.values())
        chosen = [task for task in chosen if not accepted.isdisjoint(values_of(task))]
    if not chosen:
        raise InputError(tr("no task passes all the filters together. Drop one of them."))
    return chosen


def _outside_agent(
    settings: Settings, folder: Path, runnable: dict[str, LiveTool], variables: Mapping[str, str]
) -> tuple[Agent, dict[str, str]]:
    from fourfold.harness.agents.command import command_agent
    from fourfold.harness.agents.external import upstreams
    from fourfold.harness.agents.url import url_agent

    if settings.command is None:
        agent = url_agent(settings.url or "", runnable, variables)
    else:
        agent = command_agent(settings.command, folder, runnable)
    return agent, upstreams(settings.upstreams, folder)


def _agent(given: Any, project: Project, runnable: dict[str, LiveTool]) -> Agent:
    if given is None:
        raise InputError(
            tr(
                "there is no agent to run. Pass --agent MODULE:FUNCTION, --command or --url, or set one in "
                "fourfold.yaml."
            )
        )
    if isinstance(given, ModelAgent):
        from fourfold.harness.agents.model import model_agent

        prompt = to_text(read_bytes(project.root / given.prompt)).replace("\r\n", "\n") if given.prompt else None
        return model_agent(Client(given), prompt, runnable)
    found = load_if_named(given, project)
    name = (
        given
        if isinstance(given, str)
        else f"{getattr(given, '__module__', '')}:{getattr(given, '__qualname__', type(given).__name__)}"
    )
    reached = reachable_tools(found)
    if start := framework_adapter(found):
        return Agent(start, name, reached | runnable, frozenset(reached), is_framework_object=True)
    function = _function(found, project, name)
    assert function is not None
    _check_takes_request(function, name)
    return Agent(lambda _: FunctionAdapter(function), name, reached | runnable, frozenset(reached))


def _check_takes_request(function: Callable[..., Any], name: str) -> None:
    import inspect

    try:
        inspect.signature(function).bind("")
    except TypeError:
        raise InputError(tr("the agent {name} must take one argument, the user's request.", name=name)) from None
    except ValueError:  # A built-in with no signature to look at.
        pass


def _function(given: Any, project: Project, name: str | None = None) -> Callable[..., Any] | None:
    found = given if name else load_if_named(given, project)
    if found is not None and not callable(found):
        raise InputError(tr("{name} is a {kind}, not a function.", name=name or given, kind=type(found).__name__))
    return found  # type: ignore[no-any-return]


def _user_model(settings: Settings, tasks: list[Task]) -> Client | None:
    played = next((task for task in tasks if task.user and task.user.persona), None)
    if played is None:
        return None
    endpoint = settings.user_model or settings.agent
    if not isinstance(endpoint, Endpoint):
        raise InputError(
            tr(
                'task "{task_id}" has a persona, which needs a model. Set `user_model` in fourfold.yaml.',
                task_id=played.task_id,
            )
        )
    return Client(endpoint if settings.user_model else msgspec.structs.replace(endpoint, parameters={}))


def _check_prices(config: RunConfig, settings: Settings) -> None:
    """Refuse a spending cap on a model whose cost cannot be known. OpenRouter reports the cost of all of its own."""
    if config.budget.cap_usd is None:
        return
    for endpoint in (settings.agent, config.user_model and config.user_model.endpoint):
        if not isinstance(endpoint, Endpoint) or endpoint.provider == "openrouter":
            continue
        if not has_price(ModelCall(endpoint.model, provider=endpoint.provider), config.prices):
            raise no_price(endpoint.model)


def confirm_unguarded(plan: RunPlan) -> None:
    """Ask before running tasks with rules on an agent whose calls may not be stoppable."""
    agent = plan.config.agent
    if agent.guarded or agent.is_framework_object:
        return
    ruled = [task for task in plan.tasks if task.forbidden_actions or task.allowed_tools is not None or task.faults]
    ruled += (task for task in plan.tasks if any(e.rule.block for e in rulebook(plan.config.rules, task).on_calls))
    if not ruled:
        return
    problem = tr(
        'the task "{task_id}" needs some tool calls to be blocked, but Fourfold may not see the calls of "{name}". '
        "A call that it does not see will really happen.",
        task_id=ruled[0].task_id,
        name=agent.name,
    )
    confirm = plan.scorer.listener.confirm
    if confirm is not None and confirm(problem):
        return
    if agent.in_process:
        advice = tr("Mark the agent's tools with @fourfold.tool.")
    else:
        advice = tr(
            "It sees a call if the agent reaches its model through OPENAI_BASE_URL or ANTHROPIC_BASE_URL, "
            "or its tools through FOURFOLD_MCP_URL."
        )
    raise InputError(
        tr("{problem} {advice} To run it as it is, pass --yes (unguarded=True).", problem=problem, advice=advice)
    )
