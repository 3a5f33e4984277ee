"""What asking the judge would cost. It stands apart so that a verb can name it without loading the model client."""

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
