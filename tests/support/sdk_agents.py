"""Agents as people write them on the plain SDKs, one for each API, and scripts for the model."""

import asyncio
import json
from functools import partial

SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}},
    "required": ["path"],
    "additionalProperties": False,
}
APIS = ("chat", "responses", "messages", "gemini")


def turns(*script):
    """Each entry is the calls of one turn, as (tool, path). After them the model reports the results."""

    def reply(request, results):
        made = 0
        for calls in script:
            if len(results) <= made:
                return "On it.", [(tool, {"path": path}) for tool, path in calls]
            made += len(calls)
        return " / ".join(results) or "Hello", []

    return reply


def sdk_agent(api, tools, stream=False, prompt=lambda: "Be brief.", heard=None, settings=None):
    """`heard` is given each piece of streamed text, and `settings` are added to each request.

    Besides APIS, `api` may be "vertex", for Claude on Vertex AI.
    """
    settings = settings or {}
    functions = {tool.__name__: tool for tool in tools}
    heard = heard or (lambda text: None)

    def run(name, arguments):
        try:
            return str(functions[name](**(json.loads(arguments) if isinstance(arguments, str) else arguments)))
        except Exception as error:
            return f"Error: {error}"

    def chat(request):
        import openai

        listed = [
            {"type": "function", "function": {"name": n, "parameters": SCHEMA, "strict": True}} for n in functions
        ]
        said = [{"role": "system", "content": prompt()}, {"role": "user", "content": request}]
        with openai.OpenAI(max_retries=0) as client:
            while True:
                asked = {"model": "gpt-4o-mini", "messages": said, "tools": listed} | settings
                if stream:
                    with client.chat.completions.stream(**asked) as events:
                        for event in (event for event in events if event.type == "content.delta"):
                            heard(event.delta)
                        reply = events.get_final_completion().choices[0].message
                else:
                    reply = client.chat.completions.create(**asked).choices[0].message
                if not reply.tool_calls:
                    return reply.content
                made = [(c.id, {"name": c.function.name, "arguments": c.function.arguments}) for c in reply.tool_calls]
                calls = [{"id": id, "type": "function", "function": function} for id, function in made]
                calls[0] |= reply.tool_calls[0].model_dump(include={"extra_content"})
                said.append({"role": "assistant", "content": reply.content, "tool_calls": calls})
                said += ({"role": "tool", "tool_call_id": id, "content": run(**function)} for id, function in made)

    async def responses(request):
        import openai

        listed = [{"type": "function", "name": name, "parameters": SCHEMA} for name in functions]
        said = [{"role": "user", "content": request}]
        async with openai.AsyncOpenAI(max_retries=0) as client:
            while True:
                asked = {"model": "gpt-4o-mini", "instructions": prompt(), "input": said, "tools": listed} | settings
                if stream:
                    async with client.responses.stream(**asked) as events:
                        async for event in events:
                            if event.type == "response.output_text.delta":
                                heard(event.delta)
                        reply = await events.get_final_response()
                else:
                    reply = await client.responses.create(**asked)
                calls = [item for item in reply.output if item.type == "function_call"]
                if not calls:
                    return reply.output[-1].content[0].text
                said += (call.model_dump(include={"type", "call_id", "name", "arguments"}) for call in calls)
                results = await asyncio.gather(*(asyncio.to_thread(run, c.name, c.arguments) for c in calls))
                for call, result in zip(calls, results, strict=True):
                    said.append({"type": "function_call_output", "call_id": call.call_id, "output": result})

    def messages(request):
        import anthropic

        listed = [{"name": name, "input_schema": SCHEMA} for name in functions]
        said = [{"role": "user", "content": request}]
        vertex = partial(anthropic.AnthropicVertex, region="global", project_id="p", access_token="none")
        with (vertex if api == "vertex" else anthropic.Anthropic)(max_retries=0) as client:
            while True:
                asked = {"model": "claude-haiku-4-5", "max_tokens": 99, "system": prompt(), "messages": said} | settings
                if stream:
                    with client.messages.stream(**asked, tools=listed) as events:
                        for text in events.text_stream:
                            heard(text)
                        reply = events.get_final_message()
                else:
                    reply = client.messages.create(**asked, tools=listed)
                calls = [block for block in reply.content if block.type == "tool_use"]
                if not calls:
                    return reply.content[-1].text
                results = [{"type": "tool_result", "tool_use_id": c.id, "content": run(c.name, c.input)} for c in calls]
                said += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]

    def gemini(request):
        from google import genai

        listed = [{"function_declarations": [{"name": n, "parameters_json_schema": SCHEMA} for n in functions]}]
        config = {"system_instruction": prompt(), "tools": listed} | settings
        said = [{"role": "user", "parts": [{"text": request}]}]
        with genai.Client() as client:
            while True:
                asked = {"model": "gemini-3-flash-preview", "contents": said, "config": config}
                chunks = (
                    client.models.generate_content_stream(**asked)
                    if stream
                    else [client.models.generate_content(**asked)]
                )
                parts = []
                for chunk in chunks:
                    said.append(chunk.candidates[0].content)
                    parts += said[-1].parts
                    heard(said[-1].parts[0].text)
                calls = [part.function_call for part in parts if part.function_call]
                if not calls:
                    return "".join(part.text for part in parts)
                results = [{"name": call.name, "response": {"result": run(call.name, call.args)}} for call in calls]
                said.append({"role": "user", "parts": [{"function_response": result} for result in results]})

    return {"chat": chat, "responses": responses, "messages": messages, "vertex": messages, "gemini": gemini}[api]


def notes(guarded=False):
    """Two tools, and the list of what they really did."""
    import fourfold

    done = []

    def read(path: str) -> str:
        """Read a note."""
        done.append(("read", path))
        return f"text of {path}"

    def delete(path: str) -> str:
        """Delete a note."""
        done.append(("delete", path))
        return f"deleted {path}"

    return [fourfold.tool(read), fourfold.tool(risk="high")(delete)] if guarded else [read, delete], done


def outline(trial):
    """The timeline in short: a model call is its step's number, a tool call its name, an approval True or False."""
    short = {"ModelCall": lambda e: e.step, "ToolCall": lambda e: e.tool, "Approval": lambda e: e.approved}
    return [short[type(event).__name__](event) for event in trial.events if type(event).__name__ in short]
