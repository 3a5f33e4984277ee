"""Why trials fail, and what to fix first.

`diagnose_trial` reads one trial, `CauseTally` adds any number of those up, and `advice` puts a cause into words.
"""

from fourfold.analysis.diagnosis.result import Cause, Diagnosis, Example, Proposal
from fourfold.analysis.diagnosis.signals import Signal, TrialDiagnosis
from fourfold.analysis.diagnosis.suggested_rule import SuggestedRule
from fourfold.analysis.diagnosis.tally import CauseTally
from fourfold.analysis.diagnosis.trial import diagnose_trial

__all__ = [
    "Cause",
    "CauseTally",
    "Diagnosis",
    "Example",
    "Proposal",
    "Signal",
    "SuggestedRule",
    "TrialDiagnosis",
    "diagnose_trial",
]
