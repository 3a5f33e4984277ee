"""The demo in a terminal: one trial, the comparison, the diagnosis, and where to go from there."""

from msgspec import structs

from fourfold.analysis.demo import Demo
from fourfold.analysis.diagnosis import Diagnosis
from fourfold.analysis.diagnosis.advice import LEVERS
from fourfold.model.language import Language, tr
from fourfold.views import diagnosis_text
from fourfold.views.comparison import comparison_page
from fourfold.views.page import Page
from fourfold.views.scorecard import HEADLINES, Origin
from fourfold.views.timeline import timeline_page

_SHOWN = {"loop_rate", "safety_violation_rate", *(metric.name for metric in HEADLINES)}


def demo_page(demo: Demo, lang: Language | None = None) -> Page:
    """Lay out the demo. `lang` is the language that was asked for by name, which the next commands repeat."""
    page = Page()
    page.paragraph(
        tr(
            "Fourfold ran two versions of a study-planning agent, v1 and v2, on {tasks} tasks, {trials} trials each.",
            tasks=demo.new.tasks,
            trials=demo.new.trials // demo.new.tasks,
        )
    )
    if demo.new.run and demo.new.run.info.note:
        page.paragraph(demo.new.run.info.note, style="dim")

    _section(page, tr("A trial can succeed and still be unsafe"))
    # The main issue would only repeat a finding that the timeline shows.
    page.extend(timeline_page(structs.replace(demo.trial, trials=[0], record=demo.trial.record | {"main_issue": None})))

    _section(page, tr("Is v2 really better?"))
    metrics = {
        name: change for name, change in demo.comparison.metrics.items() if name in _SHOWN or name.startswith("rule:")
    }
    brief = structs.replace(demo.comparison, metrics=metrics, changes=[])
    page.extend(comparison_page(brief, Origin([brief.new])))
    page.paragraph(tr("So few tasks can settle only a large change; a smaller one stays undecided."))

    _section(page, tr("What should be fixed next?"))
    page.gap()
    _causes(page, demo.diagnosis)
    _commands(page, demo, ["--lang", lang] if lang else [])
    return page


def _section(page: Page, title: str) -> None:
    page.gap()
    page.line((f"== {title} ==", "bold magenta"))


def _causes(page: Page, diagnosis: Diagnosis) -> None:
    page.paragraph(diagnosis_text.summary(diagnosis), f"{diagnosis.run_id}: ")
    for number, cause in enumerate(diagnosis.causes, 1):
        page.paragraph(
            diagnosis_text.cause_title(cause), f"{number:>3}. ", "bold red" if cause.safety else "bold yellow"
        )
        page.paragraph(tr("See {example}", example=diagnosis_text.example_text(cause.examples[0])), " " * 5, "dim")
        page.paragraph(tr("Fix ({lever}): {advice}", lever=LEVERS[cause.lever], advice=cause.advice), " " * 5, "cyan")


def _commands(page: Page, demo: Demo, options: list[str]) -> None:
    page.heading(tr("The agent and both runs are kept. To look further:"))
    page.command(["cd", str(demo.folder)])
    for cause in demo.diagnosis.causes[:1]:
        example = cause.examples[0]
        page.command(Origin([demo.comparison.new], options).show(example.task_id, example.trial))
    page.command(["fourfold", "compare", demo.comparison.base, demo.comparison.new, *options])
    page.command(["fourfold", "serve", *options])
    page.paragraph(tr("To start a project for your own agent, run `fourfold init`."))
