"""What `init` wrote, and what to do next."""

from pathlib import Path

from fourfold.model.language import Language, tr
from fourfold.views.page import Page, pad


def init_page(folder: Path, lang: Language | None) -> Page:
    """Lay out the next steps. `lang` is the language that was asked for by name, which the next command repeats."""
    page = Page()
    page.paragraph(tr("Wrote a project that runs with no key or network:"), style="bold")
    for name, purpose in (
        ("fourfold.yaml", tr("which agent to run: a function, a model or a command")),
        ("tasks.yaml", tr("ten tasks, with their rules and success criteria")),
        ("study_agent/", tr("a rule-based example agent, its tools and its notes")),
    ):
        page.paragraph(purpose, pad(f"  {name}", 17))
    page.heading(tr("Run it"))
    if folder.resolve() != Path.cwd().resolve():
        page.command(["cd", str(folder)])
    page.command(["fourfold", "run", *(["--lang", lang] if lang else [])])
    page.heading(tr("Then make it yours"))
    page.paragraph(tr("Set `agent` in fourfold.yaml to your own agent, and put your own tasks in tasks.yaml."), "  ")
    page.paragraph(tr("Mark its tools with @fourfold.tool, so that their calls are recorded and guarded."), "  ")
    return page
