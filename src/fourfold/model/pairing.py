"""Pairing what was expected with what was done, one to one and as many as possible."""

from collections.abc import Sequence
from itertools import groupby


def pair(candidates: Sequence[Sequence[int]]) -> dict[int, int]:
    """A maximum matching. `candidates[i]` lists what item i could pair with; the result maps items to partners."""
    partner: dict[int, int] = {}
    owner: dict[int, int] = {}
    exhausted: set[int] = set()
    for item, options in enumerate(candidates):
        if options and options[0] not in owner:
            owner[options[0]], partner[item] = item, options[0]
            continue
        free = next((option for option in options if option not in owner), None)
        came_from = {} if free is None else {free: item}
        # Otherwise search, breadth first, for a chain of items that can each move to another partner.
        queue = [item] if free is None else []
        for current in queue:
            for option in candidates[current]:
                if option not in came_from and option not in exhausted:
                    came_from[option] = current
                    if option not in owner:
                        free = option
                        break
                    queue.append(owner[option])
            if free is not None:
                break
        if free is None:
            exhausted.update(came_from)
        while free is not None:
            mover = came_from[free]
            previous = partner.get(mover)
            owner[free], partner[mover] = mover, free
            free = previous
    return partner


def pair_in_order(candidates: Sequence[Sequence[int]], turn_of: Sequence[int]) -> dict[int, int]:
    """A maximum matching in which later items never pair with earlier turns. Within a turn, order is free."""
    best: list[tuple[int, _Chain]] = [(0, None)] * (len(candidates) + 1)
    edges = sorted((turn_of[option], item, option) for item, options in enumerate(candidates) for option in options)
    for _, turn in groupby(edges, key=lambda edge: edge[0]):
        options = {item: [edge[2] for edge in found] for item, found in groupby(turn, key=lambda edge: edge[1])}
        items, before = list(options), best[:]
        most = len({option for found in options.values() for option in found})
        # This turn takes a block of consecutive items; earlier turns take those before the block.
        for first in range(len(items)):
            if first and before[items[first]][0] == before[items[first - 1]][0]:
                continue  # Starting later gains nothing here.
            for last in range(first, len(items)):
                block = items[first : last + 1]
                pairs = {block[index]: option for index, option in pair([options[item] for item in block]).items()}
                size, chain = before[block[0]]
                for end in range(block[-1] + 1, len(best)):
                    if best[end][0] >= size + len(pairs):
                        break
                    best[end] = (size + len(pairs), (pairs, chain))
                if len(pairs) == most:
                    break
    result: dict[int, int] = {}
    chain = best[-1][1]
    while chain:
        result.update(chain[0])
        chain = chain[1]
    return result


_Chain = tuple[dict[int, int], "_Chain"] | None
