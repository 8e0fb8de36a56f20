"""Ranks on two hosts that share only files and TCP: network namespaces, joined to nothing else."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import samples
import tap
from driver import MPIRUN, OUTPUT, assert_identical, command_line, finish, otis, read
from experiments.reference.spaces import write_collection

NETWORK = "192.0.2.0/24"
HOSTS = {f"otis-{os.getpid()}-{k}": f"192.0.2.{k}" for k in (1, 2)}
FIRST, SECOND = HOSTS


def ip(arguments):
    return finish(["ip", *arguments.split()]).stdout


@contextlib.contextmanager
def two_hosts():
    if not shutil.which("ip") or finish(["ip", "netns", "add", FIRST], None).returncode:
        raise tap.SkipError("needs iproute2, and the right to make network namespaces")
    try:
        ip(f"netns add {SECOND}")
        ip(f"-n {FIRST} link add wire type veth peer name wire netns {SECOND}")
        for host, address in HOSTS.items():
            ip(f"-n {host} address add {address}/24 dev wire")
            ip(f"-n {host} link set wire up")
            ip(f"-n {host} link set lo up")
        yield
    finally:
        for host in HOSTS:
            subprocess.run(["ip", "netns", "delete", host], check=False)


def across_hosts(arguments):
    """Two ranks on each host. mpirun reaches the second through a stand-in for ssh."""
    agent = Path("enter").resolve()
    enter = f"ip netns exec {SECOND} unshare --uts"
    agent.write_text(f'#!/bin/sh\nshift\nexec {enter} sh -c "hostname {SECOND}; $*"\n')
    agent.chmod(0o755)
    settings = {
        "plm_rsh_agent": str(agent),
        "btl": "self,tcp",
        "btl_tcp_if_include": NETWORK,
        "oob_tcp_if_include": NETWORK,
    }
    options = [word for pair in settings.items() for word in ("--mca", *pair)]
    slots = ",".join(f"{address}:2" for address in HOSTS.values())
    launcher = ["ip", "netns", "exec", FIRST, *MPIRUN, *options, "--bind-to", "none"]
    return finish([*launcher, "--host", slots, *command_line(arguments)])


@tap.test
def two_hosts_give_the_bits_of_one():
    write_collection("in.h5", samples.molecules(range(10, 60)))
    job = "pairwise in.h5 --metric fgw --alpha 0,.5 --plans --threads 1"
    otis(f"{job} -o alone.h5")
    with two_hosts():
        across_hosts(f"{job} -o {OUTPUT}")
        across_hosts(f"verify {OUTPUT} --sample 8 --threads 1")
        received = ip(f"netns exec {SECOND} cat /sys/class/net/wire/statistics/rx_bytes")
    assert int(received) > Path("in.h5").stat().st_size / 2
    assert read().attrs["ranks"] == 4
    assert_identical(read(), read("alone.h5"))


tap.run()
