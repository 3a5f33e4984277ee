#!/bin/sh
# Codex CLI as a command agent: sh codex.sh MODEL. Install it with `npm install` in this folder.
# It reads the request from stdin and prints its log. Its own sandbox is off, so start it through confine.sh.
set -eu
exec "$(dirname "$0")/node_modules/.bin/codex" exec --json --model "$1" \
    --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox \
    -c analytics.enabled=false -c feedback.enabled=false -c check_for_update_on_startup=false \
    -c model_provider=fourfold \
    -c "model_providers.fourfold={name='fourfold', base_url='$OPENAI_BASE_URL', env_key='OPENAI_API_KEY'}" -
