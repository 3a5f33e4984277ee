"""What a trial keeps of the agent's model requests. Each repeats the conversation, so a piece is stored only once."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct, field

from fourfold.harness.recording.bypass import SeenReplies
from fourfold.model.events import ApiName, Exchange, Piece


class RequestPacker:
    """Packs a trial's requests for storing. They must be packed in the order in which they stand in the trial."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}

    def pack(self, request: dict[str, Any]) -> tuple[Piece, ...]:
        """The request's new pieces, with a range of numbers in place of each run of pieces that came before."""
        packed: list[Piece] = []
        for piece in _pieces(request):
            key = msgspec.json.encode(piece)
            if (number := self._numbers.get(key)) is None:
                self._numbers[key] = len(self._numbers)
                packed.append(msgspec.json.decode(key))
            elif packed and isinstance(last := packed[-1], tuple) and last[1] == number:
                packed[-1] = (last[0], number + 1)
            else:
                packed.append((number, number + 1))
        return tuple(packed)


class WithheldTurn(Struct, frozen=True):
    """A model's turn that the agent did not get whole. It is put back into the agent's later requests."""

    api: ApiName
    position: int
    """Where the agent's copy of it belongs among the messages."""
    preceded_by: list[Any]
    """The gist of the message before it."""
    earlier: list[dict[str, Any]]
    """The messages of the replies that had only withheld calls, with their results."""
    reply: dict[str, Any]
    """The reply that the agent went on from, as the provider gave it."""
    results: dict[int, Any]
    """The `WithheldResult` of each call that was taken out of that reply."""
    calls: list[tuple[str, str | None]]
    """The name and id of each call that the agent got."""
    text: str


class RequestHistory(Struct):
    """What one trial's earlier model requests leave behind for its later ones."""

    packer: RequestPacker = field(default_factory=RequestPacker)
    has_withheld: bool = False
    replies: SeenReplies | None = None
    """Set for an agent outside this process, where a request that passes the gateway by cannot be watched."""
    has_played_back: bool = False
    withheld: list[WithheldTurn] = []
    real_ids: dict[str | None, str] = {}
    """For a streamed response that another one went on with, the id of that other one."""
    owed_outputs: dict[str | None, list[dict[str, Any]]] = {}
    """By the id of a response or conversation that the provider keeps, the outputs of the calls withheld from it."""
    provider_calls: dict[str | None, int] = {}
    """By id, the log's entry for each call that the provider is still running."""


def _pieces(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, value in request.items():
        if isinstance(value, list) and value:
            yield from ({name: [item]} for item in value)
        else:
            yield {name: value}


def unpacked(exchanges: Iterable[Exchange]) -> Iterator[dict[str, Any]]:
    """The whole request of each of a trial's exchanges."""
    known: list[dict[str, Any]] = []
    for exchange in exchanges:
        request: dict[str, Any] = {}
        for entry in exchange.request:
            if isinstance(entry, dict):
                known.append(entry)
            for piece in [entry] if isinstance(entry, dict) else known[entry[0] : entry[1]]:
                for name, value in piece.items():
                    if isinstance(value, list) and isinstance(request.setdefault(name, []), list):
                        request[name] += value
                    else:
                        request[name] = value
        yield request
