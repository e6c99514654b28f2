"""Discovery of a Java runtime."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass

from sensegraph.errors import ServerError

MIN_JAVA_VERSION = 25
_INSTALLATION_HINT = (
    f"Install Java {MIN_JAVA_VERSION} or newer and add it to PATH or set JAVA_HOME, "
    "or set NEO4J_URI to use an external Neo4j server."
)


@dataclass(frozen=True)
class JavaRuntime:
    """`system_memory_bytes` is the machine's physical memory, or the memory limit of its container."""

    executable: str
    system_memory_bytes: int


def find_java() -> JavaRuntime:
    """Return the runtime in JAVA_HOME, or else the one on PATH, if it is at least MIN_JAVA_VERSION."""
    java_home = os.environ.get("JAVA_HOME")
    candidates = (java_home and shutil.which("java", path=f"{java_home}/bin"), shutil.which("java"))
    error_message = "Neo4j requires Java, and none was found."
    for executable in filter(None, candidates):
        # The JVM detects the memory limit of all container types. Its default heap is a quarter of that.
        command = [executable, "-XX:+PrintFlagsFinal", "-version"]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        version_match = re.search(r'version "(?:1\.)?(\d+)', result.stderr)
        heap_match = re.search(r"\bMaxHeapSize\s+:?= (\d+)", result.stdout)
        if version_match and int(version_match[1]) < MIN_JAVA_VERSION:
            error_message = f"{executable} is Java {version_match[1]}, which is too old for Neo4j."
        elif version_match and heap_match:
            return JavaRuntime(executable, system_memory_bytes=4 * int(heap_match[1]))
        else:
            error_message = f"{executable} failed to run: {(result.stderr or result.stdout).strip()[:300]}"
    raise ServerError(f"{error_message} {_INSTALLATION_HINT}")
