"""The results that a model is given for calls that its agent never got."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from fourfold.llm.wire.sse import Json


class WithheldResult(Struct, frozen=True):
    """What the model is told of one such call."""

    text: str
    is_error: bool = True


Results = Mapping[int, WithheldResult]
"""By the call's position among those that a reply asks the agent to make."""


def inserted(own: Sequence[Json], added: Mapping[int, Json]) -> list[Json]:
    """The agent's own results, with the added ones at their calls' positions. Without ids, only order pairs them."""
    merged = list(own)
    for position in sorted(added):
        merged.insert(position, added[position])
    return merged
