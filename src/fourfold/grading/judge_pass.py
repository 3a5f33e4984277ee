"""Putting requests to the judge: several at once, each content once, within a spending cap, and kept as they come."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Literal

from msgspec import Struct, structs

from fourfold.grading.judge_request import Request
from fourfold.llm.client import Client, ModelReply, ProviderError
from fourfold.llm.outages import is_outage
from fourfold.model.credentials import Redactor
from fourfold.model.errors import InputError
from fourfold.model.events import Usage
from fourfold.model.prices import Price
from fourfold.store.judgments import Judgment, JudgmentLog

PriceFor = Callable[[int], Price | None]
"""The judge's price for a request of so many tokens."""

_WRONG_SETTINGS = (401, 403, 404)
_OUTAGES_IN_A_ROW = 8


class JudgeEstimate(Struct, frozen=True):
    """What judging a run would take. Tokens are estimated from the text's length, without any for reasoning."""

    judge: str
    trials: int
    """Those with questions that the judge has not yet answered."""
    requests: int
    """Fewer, where trials are alike or replies are cached."""
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class PassSummary(Struct):
    """What one call of the judge did."""

    requests: int = 0
    judged: int = 0
    """Trials that got verdicts."""
    cached: int = 0
    """Those of them that needed no request of their own."""
    failed: int = 0
    ending: Literal["spending_cap", "outage"] | None = None
    error: str | None = None
    """The first that the endpoint gave."""


def cost_of(usage: Usage | None, price_for: PriceFor) -> float | None:
    """The cost of a request in US dollars. None without both token counts or without a price."""
    if usage is None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    price = price_for(usage.input_tokens)
    return price.cost(usage) if price else None


def estimate(
    judge: str, waiting: Iterable[tuple[int, Request]], log: JudgmentLog, price_for: PriceFor
) -> JudgeEstimate:
    """Estimate the requests, tokens and cost of judging the waiting trials, without sending anything."""
    trials, keys, usage, cost = 0, set(), Usage(0, 0), 0.0
    for _, request in waiting:
        trials += 1
        if request.key not in keys and not log.cached(request.key):
            keys.add(request.key)
            likely = request.likely_usage
            usage, cost = usage + likely, cost + (cost_of(likely, price_for) or 0)
    known = not keys or price_for(0) is not None
    return JudgeEstimate(
        judge, trials, len(keys), usage.input_tokens or 0, usage.output_tokens or 0, cost if known else None
    )


class _Sent(Struct, frozen=True):
    request: Request
    reply: Future[ModelReply]
    rows: list[int]
    likely_usd: float


class Dispatcher:
    """Sends requests to the judge and stores the replies.

    Its threads only wait for the endpoint. The store is written by the calling thread.
    """

    def __init__(
        self,
        client: Callable[[], Client],
        log: JudgmentLog,
        price_for: PriceFor,
        redactor: Redactor,
        on_progress: Callable[[int], object],
    ) -> None:
        self._client, self._log, self._price_for = client, log, price_for
        self._redactor, self._on_progress = redactor, on_progress
        self._sent: dict[str, _Sent] = {}
        self._spent_usd = 0.0
        self._outages = 0
        self.done = PassSummary()

    def run(self, waiting: Iterable[tuple[int, Request]], concurrency: int, cap_usd: float | None) -> PassSummary:
        """Judge each (row, request). After the cap or an outage, only cached replies are still used."""
        pool = ThreadPoolExecutor(concurrency, "fourfold-judge")
        try:
            for row, request in waiting:
                if request.key in self._sent:
                    self._sent[request.key].rows.append(row)
                elif judgment := self._log.cached(request.key):
                    self._keep([row], judgment, asked=False)
                elif not self.done.ending:
                    likely = cost_of(request.likely_usage, self._price_for) or 0
                    while self._sent and (len(self._sent) >= concurrency or self._exceeds(cap_usd, likely)):
                        self._collect()
                    if self._exceeds(cap_usd, likely):
                        self.done.ending = "spending_cap"
                    if not self.done.ending:
                        reply = pool.submit(_ask, self._client(), request)
                        self._sent[request.key] = _Sent(request, reply, [row], likely)
            while self._sent:
                self._collect()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return self.done

    def _exceeds(self, cap_usd: float | None, more_usd: float) -> bool:
        if cap_usd is None:
            return False
        return self._spent_usd + more_usd + sum(sent.likely_usd for sent in self._sent.values()) > cap_usd

    def _collect(self) -> None:
        wait([sent.reply for sent in self._sent.values()], return_when=FIRST_COMPLETED)
        for sent in [sent for sent in self._sent.values() if sent.reply.done()]:
            del self._sent[sent.request.key]
            self.done.requests += 1
            try:
                judgment = self._answered(sent, sent.reply.result())
            except ProviderError as error:
                judgment = self._failed(sent, error)
            self._keep(sent.rows, judgment, asked=True)

    def _answered(self, sent: _Sent, reply: ModelReply) -> Judgment:
        self._outages = 0
        judgment = sent.request.read(reply)
        judgment = structs.replace(judgment, verdicts=self._redactor.redact(judgment.verdicts))
        cost = cost_of(reply.usage, self._price_for)
        self._spent_usd += sent.likely_usd if cost is None else cost
        self._log.add_reply(judgment, reply.usage, cost)
        return judgment

    def _failed(self, sent: _Sent, error: ProviderError) -> Judgment:
        message = self._redactor.redact(str(error))
        if error.status in _WRONG_SETTINGS:
            raise InputError(f"the judge's endpoint said: {message} Check `judge` in fourfold.yaml, and its key.")
        self.done.error = self.done.error or message
        self._outages = self._outages + 1 if is_outage(error) else 0
        if self._outages >= _OUTAGES_IN_A_ROW:
            self.done.ending = "outage"
        return Judgment(sent.request.key, problem="no_reply" if self._outages else "rejected")

    def _keep(self, rows: list[int], judgment: Judgment, asked: bool) -> None:
        self._log.add(rows, judgment)
        if judgment.problem:
            self.done.failed += len(rows)
        else:
            self.done.judged += len(rows)
            self.done.cached += len(rows) - asked
        self._on_progress(self.done.judged + self.done.failed)


def _ask(client: Client, request: Request) -> ModelReply:
    # A server without schemas can be given another `response_format` in the judge's parameters.
    response_format = client.endpoint.parameters.get("response_format", request.response_format)
    return client.complete(request.messages, response_format=response_format)
