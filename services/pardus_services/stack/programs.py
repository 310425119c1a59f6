"""Finding NATS, MinIO and PostgreSQL, and the commands that run them on loopback."""

import os
import pwd
import shutil
import subprocess
from pathlib import Path

from pardus.errors import PardusError
from pardus_services.stack.supervisor import Program

LOOPBACK = "127.0.0.1"
Command = list[str | Path]


def find_tool(name: str) -> Path:
    """Look in PARDUS_TOOLS, where `make tools` installs, on PATH, and where Debian installs."""
    folders = [
        os.environ.get("PARDUS_TOOLS"),
        Path(__file__).parents[3] / ".tools" / "bin",
        *os.get_exec_path(),
        "/usr/sbin",
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
    ]
    found = shutil.which(name, path=os.pathsep.join(str(folder) for folder in folders if folder))
    if found is None:
        raise PardusError(
            f"cannot find {name}: run `make tools`, or set PARDUS_TOOLS to the folder that holds it"
        )
    return Path(found).resolve()


def nats(folder: Path, token: str, port: int, monitoring_port: int) -> Program:
    folder.mkdir(exist_ok=True)
    (folder / "nats.conf").write_text(f'authorization {{ token: "{token}" }}\n')
    command: Command = [
        find_tool("nats-server"),
        "--config=nats.conf",
        "--jetstream",
        "--store_dir=.",
    ]
    command += [f"--addr={LOOPBACK}", f"--port={port}", f"--http_port={monitoring_port}"]
    return Program("nats", command, folder=folder)


def minio(folder: Path, user: str, password: str, port: int) -> Program:
    folder.mkdir(exist_ok=True)
    environment = {
        "HOME": str(folder),
        "PATH": os.defpath,
        "MINIO_ROOT_USER": user,
        "MINIO_ROOT_PASSWORD": password,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    command: Command = [find_tool("minio"), "server", folder / "data", "--quiet"]
    return Program("minio", [*command, f"--address={LOOPBACK}:{port}"], environment, folder)


def postgres(folder: Path, user: str, password: str, port: int) -> Program:
    """Make the database cluster if there is none, and return the command that serves it."""
    server = find_tool("postgres")
    folder.mkdir(exist_ok=True)
    secret, fresh = folder / "password", folder / "fresh"
    secret.write_text(password)
    prefix, account = _without_root(folder, server)
    if not (folder / "data").exists():
        shutil.rmtree(fresh, ignore_errors=True)
        command: Command = [server.with_name("initdb"), f"--username={user}", f"--pwfile={secret}"]
        command += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", fresh]
        initdb = Program("initdb", [*prefix, *command], folder=folder, account=account)
        process = initdb.start(subprocess.PIPE)
        output = process.communicate()[0].decode(errors="replace")
        if process.returncode:
            raise PardusError(f"initdb failed: {output.strip()}")
        fresh.rename(folder / "data")
    secret.unlink()
    command = [server, "-D", "data", "-h", LOOPBACK, "-p", str(port), "-k", "", "-N", "400"]
    return Program("postgres", [*prefix, *command], folder=folder, account=account, quits_on="INT")


def _without_root(folder: Path, server: Path) -> tuple[Command, pwd.struct_passwd | None]:
    """PostgreSQL refuses to run as root, so root runs it as nobody.

    Where nobody cannot reach the program or the folder, it runs as nobody in a user namespace,
    which has no capabilities but still owns root's files.
    """
    if os.geteuid() != 0:
        return [], None
    nobody = pwd.getpwnam("nobody")
    test = Program("test", ["test", "-x", server, "-a", "-x", folder.parent], account=nobody)
    reachable = test.start(subprocess.DEVNULL).wait() == 0
    owner = f"{nobody.pw_uid}:{nobody.pw_gid}" if reachable else "0:0"
    subprocess.run(["chown", "-Rh", owner, folder], check=True)
    if reachable:
        return [], nobody
    prefix: Command = ["unshare", f"--map-user={nobody.pw_uid}", "--"]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], check=False).returncode:
        raise PardusError(
            f"PostgreSQL will not run as root, and other users cannot reach {folder.parent} or "
            f"{server}: run this as another user, or in a folder that all may enter"
        )
    return prefix, None
