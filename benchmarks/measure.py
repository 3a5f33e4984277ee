"""Time and memory of whole processes, and the environment that the peers run in."""

import compileall
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
FOURFOLD = [str(Path(sys.executable).with_name("fourfold"))]
_NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "PYDANTIC_DISABLE_PLUGINS": "logfire-plugin",
    "DO_NOT_TRACK": "1",
}


@dataclass
class Measurement:
    seconds: float
    peak_mb: float
    """The most that the process and its children held at once, shared pages counted once where the system says."""
    output: str


def measure(command, cwd=None, watch_memory=True):
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command], stdout=output, cwd=cwd, env=os.environ | _NO_TELEMETRY
        )
        peak, looks = 0, 0
        while process.poll() is None and watch_memory:
            # Looking costs processor time that the command could use, so it is done ten times a second.
            if looks % 50 == 25:
                try:
                    root = psutil.Process(process.pid)
                    watched = [root, *root.children(recursive=True)]
                    memory = [each.memory_full_info() for each in watched]
                    peak = max(peak, sum(getattr(info, "pss", info.rss) for info in memory))
                except psutil.Error:
                    pass
            looks += 1
            time.sleep(0.002)
        process.wait()
        seconds = time.perf_counter() - started
        if process.returncode:
            raise SystemExit(f"{command} exited with {process.returncode}")
        output.seek(0)
        return Measurement(seconds, peak / 1e6, output.read().decode())


def side_by_side(commands, rounds=3, cwd=None, with_memory=True):
    """The median of several rounds for each named command. They take turns, so that drift touches all alike."""
    # The peers' bytecode was compiled when they were installed; an editable install's was not.
    compileall.compile_dir(HERE.parent / "src", quiet=1)
    os.sync()  # Input that was just generated must not still be on its way to the disk.
    results = {name: [] for name in commands}
    # Watching memory takes processor time from a command that uses every core, so it gets a round of its own.
    has_own_round = with_memory and rounds > 1
    peaks = {name: measure(command, cwd).peak_mb for name, command in commands.items()} if has_own_round else {}
    for _ in range(rounds):
        for name, command in commands.items():
            results[name].append(measure(command, cwd, watch_memory=with_memory and not peaks))
    medians = {name: sorted(runs, key=lambda run: run.seconds)[len(runs) // 2] for name, runs in results.items()}
    for name, median in medians.items():
        median.peak_mb = peaks.get(name, median.peak_mb)
        print(f"  {name:44}{median.seconds:8.2f} s" + (f"{median.peak_mb:8.0f} MB" if with_memory else ""))
    return medians


def peer_python():
    """The interpreter of the peers' own environment, made on first use."""
    home = HERE.parent / ".venv-peers"
    python = home / "bin" / "python"
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "-r", HERE / "peers" / "requirements.txt"], check=True
        )
        (home / "installed").touch()
    return python


def machine():
    return f"{platform.machine()}, {psutil.cpu_count()} cores, Python {platform.python_version()}"
