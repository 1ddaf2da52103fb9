"""Running a process that can reach nothing but loopback."""

import subprocess
from functools import cache

NAMESPACE = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@cache
def without_network():
    """What to put before a command. It is empty where namespaces are not allowed."""
    try:
        subprocess.run([*NAMESPACE, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    return NAMESPACE
