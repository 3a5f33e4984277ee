"""What is known of common programs: which run other commands, which options take a value, and which mean the same."""

import re

from msgspec import Struct


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHELLS = _words("sh bash zsh dash ksh ash fish su source .")
WINDOWS_SHELLS = _words("powershell pwsh cmd")
INTERPRETERS = re.compile(r"i?python[\d.]*|node|perl|ruby")
RUN_QUOTED_COMMANDS = _words("tmux screen script parallel concurrently nix-shell")
"""Programs that hand an argument of several words to a shell."""


class Wrapper(Struct, frozen=True):
    """A program that runs the command which follows its own options."""

    value_options: frozenset[str] = frozenset()
    operands: int = 0
    """How many words of its own stand before the command, as the duration of `timeout` does."""
    script_options: frozenset[str] = frozenset()
    """Options after which the command comes as one text."""
    joins_words: bool = False
    """It hands its words to a shell."""


_CONTAINER_OPTIONS = _words("-e --env -u --user -w --workdir -v --volume -p --name --network --env-file --mount")
WRAPPERS = {
    **dict.fromkeys(_words("nohup setsid command builtin busybox coproc unbuffer caffeinate chronic"), Wrapper()),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec", "npm exec"), Wrapper()),
    **dict.fromkeys(("hatch run", "pixi run", "rye run", "yarn exec", "pnpm dlx", "pipx run"), Wrapper()),
    "coverage run": Wrapper(_words("--source --include --omit --rcfile --data-file")),
    "xvfb-run": Wrapper(_words("-e -f -n -p -s -w")),
    "sudo": Wrapper(_words("-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir")),
    "doas": Wrapper(_words("-u -C")),
    "env": Wrapper(_words("-u -C --unset --chdir"), script_options=_words("-S --split-string")),
    "exec": Wrapper(_words("-a")),
    "time": Wrapper(_words("-f -o --format --output")),
    "nice": Wrapper(_words("-n --adjustment")),
    "ionice": Wrapper(_words("-c -n")),
    "stdbuf": Wrapper(_words("-i -o -e")),
    "strace": Wrapper(_words("-e -o -p -s")),
    "timeout": Wrapper(_words("-s -k --signal --kill-after"), operands=1),
    "chroot": Wrapper(operands=1),
    "taskset": Wrapper(operands=1),
    "flock": Wrapper(_words("-w -E"), operands=1, script_options=_words("-c --command")),
    "watch": Wrapper(_words("-n --interval"), joins_words=True),
    "ssh": Wrapper(_words("-b -c -D -E -e -F -i -J -L -l -m -o -p -R -S -W"), operands=1, joins_words=True),
    "xargs": Wrapper(_words("-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter --arg-file")),
    "npx": Wrapper(_words("-p --package"), script_options=_words("-c --call")),
    "uvx": Wrapper(_words("--from --with -p --python")),
    "uv run": Wrapper(_words("--with -p --python --project --directory --extra --group --package --env-file")),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), Wrapper(_words("-n --name -p --prefix --cwd"))),
    "docker exec": Wrapper(_CONTAINER_OPTIONS, operands=1),
    "docker run": Wrapper(_CONTAINER_OPTIONS, operands=1),
    "kubectl exec": Wrapper(_words("-n --namespace -c --container"), operands=1),
}

_KUBERNETES = _words("-n --namespace --context --kube-context --kubeconfig --cluster --user -s --server")
OPTIONS_BEFORE_SUBCOMMAND = {
    "git": _words("-C -c --git-dir --work-tree --namespace --config-env"),
    "docker": _words("-c --context -H --host --config -l --log-level"),
    "kubectl": _KUBERNETES,
    "helm": _KUBERNETES,
    "npm": _words("--prefix -w --workspace --registry --loglevel --userconfig"),
    "pnpm": _words("-C --dir -F --filter"),
    "yarn": _words("--cwd"),
    "pip": _words("--python --proxy --log --cache-dir"),
    "cargo": _words("-C -Z --config --color"),
    "gh": _words("-R --repo"),
    "aws": _words("--region --profile --output --endpoint-url --query"),
    "systemctl": _words("-H --host -M --machine"),
}
"""By program, the options that take the next word as their value. Its other options take none."""

VALUE_OPTIONS = {
    "git commit": _words("-m --message -F --file -C -c -t --author --date --trailer"),
    "git merge": _words("-m --message -F --file -s -X"),
    "git tag": _words("-m --message -F --file -u"),
    "git stash": _words("-m --message"),
    "git push": _words("-o --push-option"),
    "git clean": _words("-e --exclude"),
    "gh pr": _words("-t --title -b --body"),
    "curl": _words("-d --data -H --header -o --output -u --user -X --request"),
}
"""By program, or program and subcommand, options whose value is no option, however it starts."""

WITHOUT_SUBCOMMANDS = _words("rm rmdir cat cp mv ln ls chmod chown touch mkdir tee dd kill pkill curl wget make pytest")
LONG_OPTIONS_WITH_ONE_DASH = _words("find terraform tofu go java openssl")

_RECURSIVE = {"--recursive": "-r", "-R": "-r"}
SAME_OPTIONS: dict[str, dict[str, str]] = {
    "": {"--force": "-f", "--yes": "-y", "--verbose": "-v", "--quiet": "-q", "--all": "-a", "--global": "-g"},
    **dict.fromkeys(("rm", "cp", "chmod", "chown", "chgrp", "grep"), _RECURSIVE),
    "git push": {"--force-with-lease": "-f", "--delete": "-d", "--set-upstream": "-u"},
    "git commit": {"--no-verify": "-n", "--message": "-m"},
    "git branch": {"--delete": "-d"},
    "sed": {"--in-place": "-i"},
    "curl": {"--request": "-X", "--data": "-d", "--insecure": "-k"},
    "kubectl": {"--namespace": "-n"},
}
"""By program, or program and subcommand, each option's other spellings. Those under "" hold for every program."""

PRINT_THEIR_ARGUMENTS = _words("echo printf alias eval export trap")
TAKE_A_PATTERN_FIRST = _words("grep egrep fgrep rg ag sed awk jq")
SHOW_HELP = _words("man tldr help which type whereis")
TAKE_TARGETS = _words("make just npm pnpm yarn rake")
"""Programs to which a plain word, as in `make tests`, is the name of a job and not of a file."""
TEXT_OPTIONS = _words(
    "-m -am --message -e --regexp --grep -name -iname -path --exclude --exclude-dir --title --body --description"
)
"""Options whose value is a text or a pattern, and no file that is opened."""
