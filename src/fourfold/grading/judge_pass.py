"""Putting requests to the judge: several at once, each content once, within a spending cap, and kept as they come."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, Literal, Protocol

from msgspec import Struct, structs

from fourfold.llm.client import Client, RequestFailed
from fourfold.llm.endpoint import Endpoint
from fourfold.llm.replies import ModelReply
from fourfold.model.credentials import Redactor
from fourfold.model.errors import InputError
from fourfold.model.estimate import JudgeEstimate
from fourfold.model.events import ModelCall, Usage
from fourfold.model.language import tr
from fourfold.model.prices import Price, charge_for, cost_of
from fourfold.store.judgments import Judgment

_NO_ACCESS = (401, 403, 404)
_OUTAGES_IN_A_ROW = 8


class JudgeRequest(Protocol):
    """Something to ask the judge. Requests with the same `key` are asked once."""

    key: str

    @property
    def likely_usage(self) -> Usage: ...

    def body(self, endpoint: Endpoint) -> dict[str, Any]: ...

    def read(self, reply: ModelReply) -> Judgment: ...


class ReplyLog(Protocol):
    """Where the judge's replies are cached, and filed under the rows that they are about."""

    def cached(self, request: str) -> Judgment | None: ...

    def add_reply(self, judgment: Judgment, usage: Usage | None, cost_usd: float | None) -> None: ...

    def add(self, rows: Sequence[int], judgment: Judgment) -> None: ...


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


class JudgePrices(Struct, frozen=True):
    """What the judge's requests cost, in US dollars. A cost is None without a price."""

    endpoint: Endpoint
    user_prices: Mapping[str, Price]

    def likely_usd(self, usage: Usage) -> float | None:
        call = ModelCall(self.endpoint.model, usage, provider=self.endpoint.provider, timestamp=int(time.time()))
        return cost_of(call, self.user_prices)

    def paid_usd(self, reply: ModelReply) -> float | None:
        return charge_for(reply.as_call(self.endpoint, self.user_prices), self.user_prices)


def estimate(
    judge: str, waiting: Iterable[tuple[int, JudgeRequest]], log: ReplyLog, prices: JudgePrices
) -> JudgeEstimate:
    """Estimate the requests, tokens and cost of judging the waiting trials, without sending anything."""
    trials, keys, usage, cost = 0, set(), Usage(0, 0), 0.0
    for _, request in waiting:
        trials += 1
        if request.key not in keys and not log.cached(request.key):
            keys.add(request.key)
            likely = request.likely_usage
            usage, cost = usage + likely, cost + (prices.likely_usd(likely) or 0)
    known = not keys or prices.likely_usd(Usage(0, 0)) is not None
    return JudgeEstimate(
        judge, trials, len(keys), usage.input_tokens or 0, usage.output_tokens or 0, cost if known else None
    )


class _Sent(Struct, frozen=True):
    request: JudgeRequest
    reply: Future[ModelReply]
    rows: list[int]
    likely_usd: float
    billed_failures: list[ModelReply]


class Dispatcher:
    """Sends requests to the judge and stores the replies.

    Its threads only wait for the endpoint. The store is written by the calling thread.
    """

    def __init__(
        self,
        client: Callable[[], Client],
        log: ReplyLog,
        prices: JudgePrices,
        redactor: Redactor,
        on_progress: Callable[[int], object],
    ) -> None:
        self._client, self._log, self._prices = client, log, prices
        self._redactor, self._on_progress = redactor, on_progress
        self._sent: dict[str, _Sent] = {}
        self._spent_usd = 0.0
        self._outages = 0
        self._refused_settings: RequestFailed | None = None
        self._has_been_answered = False
        self.done = PassSummary()

    def run(self, waiting: Iterable[tuple[int, JudgeRequest]], concurrency: int, cap_usd: float | None) -> PassSummary:
        """Judge each (row, request). After the cap or an outage, only cached replies are still used."""
        pool = ThreadPoolExecutor(concurrency, "fourfold-judge")
        try:
            for row, request in waiting:
                if request.key in self._sent:
                    self._sent[request.key].rows.append(row)
                elif judgment := self._log.cached(request.key):
                    self._keep([row], judgment, asked=False)
                elif not self.done.ending:
                    likely = self._prices.likely_usd(request.likely_usage) or 0
                    while self._sent and (len(self._sent) >= concurrency or self._exceeds(cap_usd, likely)):
                        self._collect()
                    if self._exceeds(cap_usd, likely):
                        self.done.ending = "spending_cap"
                    if not self.done.ending:
                        client = self._client()
                        billed: list[ModelReply] = []
                        reply = pool.submit(client.complete, request.body(client.endpoint), billed.append)
                        self._sent[request.key] = _Sent(request, reply, [row], likely, billed)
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
        """Take the replies that have come. Raises InputError if they show that the judge's settings are wrong."""
        self._collect_next()
        # One answer among the requests under way shows that the settings work, and that only one trial was refused.
        while self._refused_settings and self._sent and not self._has_been_answered:
            self._collect_next()
        if self._refused_settings and not self._has_been_answered:
            raise self._settings_error(self._refused_settings)

    def _settings_error(self, error: RequestFailed) -> InputError:
        return InputError(
            tr(
                "{problem} Check `judge` in fourfold.yaml, and its key.",
                problem=self._redactor.redact(error.as_sentence),
            )
        )

    def _collect_next(self) -> None:
        wait([sent.reply for sent in self._sent.values()], return_when=FIRST_COMPLETED)
        for sent in [sent for sent in self._sent.values() if sent.reply.done()]:
            del self._sent[sent.request.key]
            self.done.requests += 1
            for attempt in sent.billed_failures:
                self._charge(sent, attempt, Judgment(sent.request.key, problem="no_reply"))
            try:
                judgment = self._answered(sent, sent.reply.result())
            except RequestFailed as error:
                judgment = self._failed(sent, error)
            self._keep(sent.rows, judgment, asked=True)

    def _answered(self, sent: _Sent, reply: ModelReply) -> Judgment:
        self._outages, self._has_been_answered = 0, True
        judgment = sent.request.read(reply)
        verdicts, answer = self._redactor.redact(judgment.verdicts), self._redactor.redact(judgment.answer)
        judgment = structs.replace(judgment, verdicts=verdicts, answer=answer)
        self._charge(sent, reply, judgment)
        return judgment

    def _charge(self, sent: _Sent, reply: ModelReply, judgment: Judgment) -> None:
        cost = self._prices.paid_usd(reply)
        self._spent_usd += sent.likely_usd if cost is None else cost
        self._log.add_reply(judgment, reply.usage, cost)

    def _failed(self, sent: _Sent, error: RequestFailed) -> Judgment:
        if error.status in _NO_ACCESS:
            raise self._settings_error(error)
        if error.wrong_settings:
            self._refused_settings = error
        self.done.error = self.done.error or self._redactor.redact(str(error))
        self._outages = self._outages + 1 if error.blame == "provider" else 0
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
