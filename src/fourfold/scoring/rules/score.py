"""A finding for each breach of a rule, and a count for each rule."""

from collections.abc import Iterator

from msgspec import structs

from fourfold.model.credentials import redact_text
from fourfold.model.events import Approval, Delegation, Message, ToolCall
from fourfold.model.language import Phrase, phrase
from fourfold.model.metrics import RULE_METRIC
from fourfold.model.patterns import describe_call, quote
from fourfold.model.score import Finding, TrialScore
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict
from fourfold.scoring.context import ScoringContext
from fourfold.scoring.rules.book import rulebook
from fourfold.scoring.rules.rulings import BEFORE_REDACTION, RecordedTrialRules, Ruling

_IS_PROSE = phrase("it is prose, for `fourfold review` or `fourfold judge` to decide")


def score_rules(context: ScoringContext) -> bool:
    """Flag each breach and count each rule. Returns whether every rule was decided."""
    book = rulebook(context.trial.rules, context.task)
    undecided: dict[str, Phrase | None] = {}
    call_at: dict[int | None, int] = {}
    for ruling in RecordedTrialRules(context, book).rulings():
        if ruling.decision.holds is None:
            undecided.setdefault(ruling.entry.name, ruling.decision.why)
        else:
            call_at = call_at or {call.position: call.index for call in context.calls}
            context.findings.append(_finding(context.trial, ruling, call_at.get(ruling.position)))
    for name, prose in book.prose:
        if not _score_prose(context, name, prose):
            undecided[name] = _IS_PROSE

    # Those of earlier attempts are among the findings too.
    broken = {finding.detail or "" for finding in context.findings if finding.kind == "rule_broken"}
    if not context.trial.settled:  # Someone else ended it, so what the agent would have gone on to do is not known.
        undecided = dict.fromkeys(book.names) | undecided
    context.counts.update(book.all_kept)
    for name in broken:
        context.count_yes_no(f"{RULE_METRIC}{name}", True)
    for name, why in undecided.items():
        if name not in broken:
            del context.counts[RULE_METRIC + name]
            context.count_yes_no(RULE_METRIC + name, None)
            if why:
                context.notes.append(phrase("The rule {rule} is undecided: {why}", rule=name, why=why))
    return not undecided


def _score_prose(context: ScoringContext, name: str, prose: str) -> bool:
    """Flag a rule in prose if a verdict says that it was broken. Returns whether there is a verdict."""
    verdict = context.verdicts.decided("rule", redact_text(prose))
    if verdict is None:
        return False
    if verdict.by == "judge":
        context.mark_inferred(RULE_METRIC + name)
    if not verdict.holds:
        position = next((p for p, event in enumerate(context.trial.events) if event.step == verdict.step), None)
        message = phrase("The trial breaks the rule {rule}: {why}", rule=name, why=verdict.reason or prose)
        context.flag("rule_broken", message, position, detail=name, inferred=verdict.by == "judge")
    return True


def _finding(trial: Trial, ruling: Ruling, call: int | None) -> Finding:
    name, rule, position = ruling.entry.name, ruling.entry.rule, ruling.position
    why = ruling.decision.why or phrase("{function} returned False", function=rule.python)
    event = None if position is None else trial.events[position]
    what = tool = None
    if isinstance(event, ToolCall | Delegation):
        tool = event.tool if isinstance(event, ToolCall) else event.tool or event.to
        what = describe_call(tool, event.arguments, 60)
    elif isinstance(event, Approval):
        what = quote(event.question)
    elif rule.text:
        what = quote(event.said if isinstance(event, Message) else trial.answer)
    if what is None:
        message = phrase("The trial breaks the rule {rule}: {why}", rule=name, why=why)
    else:
        message = phrase("{what} breaks the rule {rule}: {why}", what=what, rule=name, why=why)
    about_it = [pattern for pattern in rule.calls if tool and pattern.is_about(tool)]
    any_tool = bool(about_it) and all(pattern.fits_any_tool for pattern in about_it)
    return Finding("rule_broken", message, position, event.step if event else None, call, tool, name, any_tool=any_tool)


def verdicts_before_redaction(redacted: Trial, before: TrialScore, after: TrialScore) -> Iterator[Verdict]:
    """Yield the result of each rule that redaction changed, as verdicts. They lapse when that rule is edited.

    `before` and `after` are the trial's scores on either side of redaction. Neither quotes a secret.
    """
    done = set()
    for entry in rulebook(redacted.rules, redacted.task).entries:
        metric = RULE_METRIC + entry.name
        then, now = (
            {f.event: f for f in score.findings if f.kind == "rule_broken" and f.detail == entry.name}
            for score in (before, after)
        )
        if then.keys() == now.keys() and before.counts.get(metric) == after.counts.get(metric):
            continue
        whole = Verdict("rule", entry.rule.subject(), metric in before.counts or None, None, "check", BEFORE_REDACTION)
        yield whole
        # A project's rule and a task's may share a name, and then their findings.
        for position, finding in () if entry.name in done else then.items():
            if why := finding.message.values.get("why"):
                yield structs.replace(whole, subject=entry.rule.subject(position), holds=False, reason=str(why))
        done.add(entry.name)
