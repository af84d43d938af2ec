"""A real Slurm of one node, on loopback, with all its files in one folder."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from directories import run

CONFIGURATION = """
ClusterName=madbridge
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=local Nodes=ALL Default=YES State=UP
"""


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        for each in (first, second):
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in (first, second)]


@contextmanager
def slurm():
    """Gives the environment in which Slurm's commands reach it."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        environment = {"SLURM_CONF": str(folder / "slurm.conf")}
        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, ports=free_ports(), folder=folder))
        log = stack.enter_context((folder / "log").open("w"))

        def start(*command):
            daemon = stack.enter_context(
                subprocess.Popen(command, env=os.environ | environment, stdout=log, stderr=log)
            )
            stack.callback(daemon.terminate)

        def wait_until(ready):
            deadline = time.monotonic() + 60
            while not ready():
                if time.monotonic() > deadline:
                    raise RuntimeError(f"Slurm did not start:\n{(folder / 'log').read_text()}")
                time.sleep(0.2)

        run(["mungekey", "--create", "--keyfile", folder / "munge.key"])
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        start("munged", "--foreground", *(f"--{option}={folder}/munge.{ending}" for option, ending in files.items()))
        wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_until(lambda: "idle" in run(["sinfo", "-h", "-o", "%T"], check=False, **environment).stdout.split())
        yield environment
