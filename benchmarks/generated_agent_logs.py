"""The generated episode as each coding agent logs it."""

import json

from generated_logs import ANSWER, MODEL, calls, lines, request, write_lines

USAGE = {"input_tokens": 100, "output_tokens": 10}


def commands(number):
    """The id, command and output of each call."""
    return [(id, f"{tool} {number}", output) for id, tool, _, output in calls(number)]


def claude_code(number):
    def line(role, content, **more):
        return {"type": role, "sessionId": str(number), "message": {"role": role, "content": content, **more}}

    reply = {"model": MODEL, "usage": USAGE, "stop_reason": "end_turn"}
    yield line("user", request(number))
    for id, command, output in commands(number):
        yield line(
            "assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}], **reply
        )
        yield line("user", [{"type": "tool_result", "tool_use_id": id, "content": output}])
    yield line("assistant", ANSWER, **reply)


def codex_rollout(number):
    def item(**payload):
        return {"type": "response_item", "payload": payload}

    yield {"type": "session_meta", "payload": {"id": str(number)}}
    yield item(type="message", role="user", content=request(number))
    for turn, (id, command, output) in enumerate(commands(number), 1):
        yield item(type="function_call", call_id=id, name="exec_command", arguments=json.dumps({"cmd": command}))
        totals = {name: count * turn for name, count in USAGE.items()}
        yield {"type": "event_msg", "payload": {"type": "token_count", "info": {"total_token_usage": totals}}}
        yield item(type="function_call_output", call_id=id, output=f"Exit code: 0\nOutput:\n{output}")


def codex_exec(number):
    yield {"type": "thread.started", "thread_id": str(number)}
    for id, command, output in commands(number):
        item = {"id": id, "type": "command_execution", "command": command, "aggregated_output": output, "exit_code": 0}
        yield {"type": "item.completed", "item": item}
    yield {"type": "turn.completed", "usage": USAGE}


def gemini_cli(number):
    yield {"sessionId": str(number), "projectHash": "0"}
    yield {"id": "request", "type": "user", "content": request(number)}
    for id, command, output in commands(number):
        call = {"id": id, "name": "run_shell_command", "args": {"command": command}, "result": output}
        yield {"id": id, "type": "gemini", "model": MODEL, "toolCalls": [call | {"status": "success"}]}


def mini_swe_agent(number):
    messages = [{"role": "user", "content": request(number)}]
    for _, command, output in commands(number):
        messages.append({"role": "assistant", "content": f"```bash\n{command}\n```"})
        messages.append({"role": "user", "content": f"<returncode>0</returncode>\n<output>{output}</output>"})
    return {"trajectory_format": "mini-swe-agent-1", "messages": messages}


def swe_agent(number):
    steps = [{"action": command, "observation": output} for _, command, output in commands(number)]
    return {"trajectory": steps, "history": [{"role": "user", "content": request(number)}], "info": {}}


def openhands(number):
    history = [{"source": "user", "action": "message", "args": {"content": request(number)}}]
    for id, command, output in commands(number):
        history.append({"id": id, "source": "agent", "action": "run", "args": {"command": command}})
        history.append({"cause": id, "observation": "run", "content": output, "extras": {"exit_code": 0}})
    return {"instance_id": str(number), "history": history, "test_result": {}}


def sessions(make):
    return lambda path, count: write_lines(path, (line for number in range(count) for line in make(number)))


AGENT_WRITERS = {
    "Claude Code": sessions(claude_code),
    "Codex rollout": sessions(codex_rollout),
    "codex exec": sessions(codex_exec),
    "Gemini CLI": sessions(gemini_cli),
    "mini-swe-agent": lines(mini_swe_agent),
    "SWE-agent": lines(swe_agent),
    "OpenHands": lines(openhands),
}
