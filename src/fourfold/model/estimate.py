"""What asking the judge would cost, and has cost. A verb can name these without loading the model client."""

from msgspec import Struct

from fourfold.model.display import Displayed


class JudgeEstimate(Displayed, Struct, frozen=True):
    """What judging a run would take. Tokens are estimated from the text's length, without any for reasoning."""

    judge: str
    trials: int
    """Those with questions that the judge has not yet answered."""
    requests: int
    """Fewer, where trials are alike or replies are cached."""
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class Spending(Struct, frozen=True):
    """What a run's requests to the judge have cost."""

    requests: int
    cost_usd: float
    unpriced: int
    """Requests whose cost is not known, and so is not in `cost_usd`."""
