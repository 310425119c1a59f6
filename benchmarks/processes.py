"""What a running stack's processes use, read from Linux's /proc."""

import os
import re
from pathlib import Path

TICKS = os.sysconf("SC_CLK_TCK")


def family(pid):
    """The process and its children, of which PostgreSQL has one for each connection."""
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def _read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except FileNotFoundError, ProcessLookupError:  # A connection has just closed.
        return ""


def cpu_seconds(pid):
    times = (_read(member, "stat").rpartition(")")[2].split()[11:15] for member in family(pid))
    return sum(int(ticks) for fields in times for ticks in fields) / TICKS


def megabytes(pid, field):
    """A line of `status`: RssAnon is what the process has allocated, VmHWM its resident peak."""
    status = "".join(_read(member, "status") for member in family(pid))
    return sum(map(int, re.findall(rf"{field}:\s+(\d+)", status))) / 1000


def running(stack):
    return {path.name: stack.pid(path.name) for path in sorted((stack.folder / "pids").iterdir())}
