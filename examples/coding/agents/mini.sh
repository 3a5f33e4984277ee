#!/bin/sh
# mini-swe-agent as a command agent: sh mini.sh PROVIDER/MODEL. Install it in this folder:
#   python3 -m venv .venv && .venv/bin/pip install -r requirements.txt
# What it prints goes to stderr, so that stdout holds only its log.
set -eu
export MSWEA_CONFIGURED=true MSWEA_COST_TRACKING=ignore_errors LITELLM_LOCAL_MODEL_COST_MAP=True
log=$(mktemp "${TMPDIR:-/tmp}/mini-XXXXXX")
"$(dirname "$0")/.venv/bin/mini" --yolo --exit-immediately --model "$1" --task "$(cat)" --output "$log" >&2
cat "$log"
