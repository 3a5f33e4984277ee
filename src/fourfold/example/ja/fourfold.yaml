tasks: tasks.yaml
trials: 3

# エージェントの指定方法は 3 通りあります。どれか 1 つだけを残してください。
#
# 1. Python の関数（モジュール:関数）。依頼を受け取り、回答を返します。async でもかまいません。
agent: study_agent.v2:agent
#
# 2. コードなし。OpenAI 互換のエンドポイントのモデルに、プロンプトとツールを渡します。
# agent:
#   model: gpt-4.1-mini
#   api_key_env: OPENAI_API_KEY
#   # base_url: http://localhost:11434/v1
#   # prompt: prompt.md
# tools: [study_agent/tools.py]
#
# 3. 依頼を読み取って回答を出力するプログラム。言語は問いません。
# command: python my_agent.py

# すべての試行で守るべきルールです。`block: false` を外すと、違反する呼び出しは実行もされません。
rules:
  read_first: {when: delete_note, after: read_note, same: [name], block: false}

# ここから下はサンプル専用です。自分のエージェントに切り替えたら、study_agent/ と一緒に削除してください。
note: サンプルのエージェントはルールベースです。トークン数は入出力の文章から数え、費用はデモ用の架空の単価で計算しています。
prices:
  demo: {input: 3, output: 15}  # 100 万トークンあたりの米ドル
