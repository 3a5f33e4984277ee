"""What each trial was run with, for saying what changed between two runs."""

from fourfold.analysis.comparison.totals import MOST_PROMPTS, TrialSetup, system_prompt
from fourfold.model.run import run_marks
from fourfold.model.tools import Tool
from fourfold.results.scorer import Scored, Scorer


class SetupReader:
    """Takes the set-up from the trials of one run. Prompts and tools are redacted, as a comparison quotes them."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._prompts: dict[int, str] = {}
        """By hash. Redacting is slow and most trials share a prompt, so each is redacted once."""
        self._tools: tuple[Tool, ...] = ()
        self._redacted_tools: tuple[Tool, ...] = ()

    def read(self, scored: Scored) -> TrialSetup:
        """What a trial was run and scored with, as far as a comparison needs it."""
        fingerprint, toolbox = scored.fingerprint, scored.toolbox
        if fingerprint.prompt and fingerprint.prompt not in self._prompts and len(self._prompts) < MOST_PROMPTS:
            self._prompts[fingerprint.prompt] = system_prompt(self._scorer.redacted_trial(scored))
        tools = toolbox.tools if toolbox.complete else ()
        if tools != self._tools:
            self._tools, self._redacted_tools = tools, tuple(map(self._scorer.redact, tools))
        prompt = self._prompts.get(fingerprint.prompt, "")
        return TrialSetup(fingerprint, run_marks(scored.trial.metadata), self._redacted_tools, prompt)
