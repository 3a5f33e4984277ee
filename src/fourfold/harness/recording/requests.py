"""What a trial keeps of the agent's model requests. Each repeats the conversation, so a piece is stored only once."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct, field

from fourfold.model.events import Exchange, Piece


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
    """A model's turn with calls that the agent never saw. It is put back into the agent's later requests."""

    position: int
    """Where it belongs among the request's messages."""
    preceded_by: list[Any]
    """The gist of the message before it, which tells this conversation from the agent's others."""
    reply_id: str | None
    messages: list[dict[str, Any]]


class RequestHistory(Struct):
    """What one trial's earlier model requests leave behind for its later ones."""

    packer: RequestPacker = field(default_factory=RequestPacker)
    withheld: list[WithheldTurn] = []
    real_ids: dict[str | None, str] = {}
    """For a streamed response that another one went on with, the id of that other one."""
    orphan_items: set[str] = set()
    """The ids of items that the agent got from a response whose calls were all withheld."""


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
