#!/bin/sh
# Runs a command under bubblewrap: sh confine.sh [--offline] COMMAND...
# It can write only to the workspace, and can read only that, the system's programs and the folder agents/.
set -eu
network=--share-net # An agent needs it to reach Fourfold's gateway.
if [ "$1" = --offline ]; then
    network=
    shift
fi
bwrap --unshare-all $network --cap-drop ALL --die-with-parent \
    --ro-bind /usr /usr --ro-bind /etc /etc \
    --ro-bind-try /bin /bin --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 \
    --dev /dev --proc /proc --tmpfs /tmp --dir /home/agent \
    --setenv HOME /home/agent --setenv TMPDIR /tmp \
    --ro-bind "$FOURFOLD_PROJECT/agents" "$FOURFOLD_PROJECT/agents" \
    --bind "$FOURFOLD_WORKSPACE" "$FOURFOLD_WORKSPACE" --chdir "$FOURFOLD_WORKSPACE" \
    -- "$@"
