"""Puts a framework's pause to the trial's user, as a request for approval."""

import asyncio
from typing import Any

from fourfold.formats.io.decoding import call_arguments
from fourfold.harness.context import in_tool
from fourfold.harness.current import RunningTrial
from fourfold.harness.session import Session
from fourfold.harness.values import snapshot
from fourfold.model.patterns import describe_call


async def ask_approval(
    session: Session,
    question: str | None = None,
    *,
    tool: Any = None,
    arguments: Any = None,
    call_id: str | None = None,
    from_tool: bool = False,
) -> bool:
    """Ask the user, record the answer, and return it. Without a question, the call is described.

    `call_id` is the model's id of a call that a no keeps from being made. `from_tool` says that a guarded tool was
    broken off to ask, so that the question is the tool's own.
    """
    given = call_arguments(snapshot(arguments))

    def confirm() -> bool:
        in_tool.set(from_tool)
        text = question or f"{describe_call(tool, given)}?"
        return RunningTrial(session).confirm(text, tool, given if isinstance(given, dict) else None)

    approved = await asyncio.to_thread(confirm)  # A model may be playing the user.
    if not approved and call_id:
        session.log.set_status("harness", call_id, "declined")
    return approved
