"""Starting programs, starting them again when they die, and stopping them."""

import ctypes
import pwd
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

PR_SET_PDEATHSIG = 1
RESTART_PAUSE = 1  # seconds from one start of a program to the next
STOP_PATIENCE = 30


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str | Path]
    environment: Mapping[str, str] | None = None
    folder: Path | None = None
    account: pwd.struct_passwd | None = None
    quits_on: str = "TERM"

    @property
    def quit_signal(self) -> signal.Signals:
        return signal.Signals[f"SIG{self.quits_on}"]

    def start(self, output: int, keep: Sequence[int] = ()) -> subprocess.Popen[bytes]:
        """Start it out of reach of Ctrl-C. On Linux it quits if this process is killed."""
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        number, account = int(self.quit_signal), self.account
        return subprocess.Popen(
            self.command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            pass_fds=keep,
            start_new_session=True,
            preexec_fn=(lambda: prctl(PR_SET_PDEATHSIG, number)) if prctl else None,
            user=account and account.pw_uid,
            group=account and account.pw_gid,
            extra_groups=[] if account else None,
        )


class Supervisor:
    """Writes logs/NAME.log and pids/NAME. Each program inherits the descriptors in `keep`."""

    def __init__(self, folder: Path, keep: Sequence[int] = ()) -> None:
        self._logs, self._pids, self._keep = folder / "logs", folder / "pids", keep
        self._logs.mkdir(exist_ok=True)
        self._pids.mkdir(exist_ok=True)
        self._running: dict[str, tuple[Program, subprocess.Popen[bytes], float]] = {}

    def log_of(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def start(self, program: Program) -> None:
        with self.log_of(program.name).open("ab") as log:
            process = program.start(log.fileno(), self._keep)
        self._running[program.name] = program, process, time.monotonic()
        (self._pids / program.name).write_text(f"{process.pid}\n")

    def dead(self) -> list[str]:
        return [name for name, (_, run, _) in self._running.items() if run.poll() is not None]

    def revive(self) -> None:
        for name in self.dead():
            program, process, started = self._running[name]
            if time.monotonic() > started + RESTART_PAUSE:
                print(f"{name} exited with {process.returncode}; starting it again", flush=True)
                self.start(program)

    def stop(self) -> None:
        for program, process, _ in self._running.values():
            process.send_signal(program.quit_signal)
        deadline = time.monotonic() + STOP_PATIENCE
        for name, (_, process, _) in self._running.items():
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
            process.kill()
            process.wait()
            (self._pids / name).unlink(missing_ok=True)
