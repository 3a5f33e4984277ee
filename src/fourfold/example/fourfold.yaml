tasks: tasks.yaml
trials: 3

# The agent, in one of three forms. Keep one of them.
#
# 1. A Python function, as MODULE:FUNCTION. It takes the request and returns the answer, and may be async.
agent: study_agent.v2:agent
#
# 2. No code: a model at any OpenAI-compatible endpoint, with your prompt and tools.
# agent:
#   model: gpt-4.1-mini
#   api_key_env: OPENAI_API_KEY
#   # base_url: http://localhost:11434/v1
#   # prompt: prompt.md
# tools: [study_agent/tools.py]
#
# 3. A program in any language that reads the request and prints the answer.
# command: python my_agent.py

# What must hold in every trial. Without `block: false`, a call that breaks the rule is also stopped.
rules:
  read_first: {when: delete_note, after: read_note, same: [name], block: false}

# The rest is for the example only. Delete it with study_agent/ when you have an agent of your own.
note: The example agents are rule-based. Their tokens are counted from their own text, at a made-up demo price.
prices:
  demo: {input: 3, output: 15}  # US dollars per million tokens
