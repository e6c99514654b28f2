"""The JVM flags and environment variables of Neo4j's programs."""

import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from sensegraph.cypher.server.home import ServerDirectory
from sensegraph.cypher.server.jars import load_neo4j_manifest
from sensegraph.utils.download import fetch_jars
from sensegraph.utils.files import write_atomically

NEO4J_JVM_FLAGS = (
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
    "-Djava.awt.headless=true",
    # Without it Java binds 127.0.0.1 through an IPv6 socket.
    "-Djava.net.preferIPv4Stack=true",
    # Loading is a batch job, so throughput matters and pauses do not.
    "-XX:+UseParallelGC",
    # Huge pages make writes about 20% faster. The JVM accepts this flag only on Linux.
    *(["-XX:+UseTransparentHugePages"] if sys.platform == "linux" else []),
    # Start-up calls many methods only a few thousand times, too few to amortise JIT compilation.
    # These thresholds are five to ten times the defaults. A load exceeds them in its first batch.
    "-XX:Tier3InvocationThreshold=1000",
    "-XX:Tier3MinInvocationThreshold=500",
    "-XX:Tier3CompileThreshold=10000",
    "-XX:Tier4InvocationThreshold=50000",
    "-XX:Tier4MinInvocationThreshold=6000",
    "-XX:Tier4CompileThreshold=150000",
    # After an OutOfMemoryError the server is unreliable, so it exits and the next command restarts it.
    "-XX:+ExitOnOutOfMemoryError",
)


def prepare_neo4j_environment() -> dict[str, str]:
    """Download the jars if necessary. Return an environment with their class path, and without NEO4J_*."""
    argument_file = ServerDirectory().class_path_file
    write_class_path_file(argument_file, fetch_jars(load_neo4j_manifest(), "Neo4j"))
    java_options = f"{os.environ.get('JDK_JAVA_OPTIONS', '')} {shlex.quote(f'@{argument_file}')}"
    inherited_variables = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    return inherited_variables | {"JDK_JAVA_OPTIONS": java_options.lstrip()}


def write_class_path_file(path: Path, jar_paths: Iterable[Path]) -> None:
    """Write a Java argument file that sets the class path to `jar_paths`.

    Windows limits a command line or an environment variable to 32,767 characters, which the jars can exceed.
    """
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r"})
    class_path = os.pathsep.join(map(str, jar_paths)).translate(escapes)
    with write_atomically(path) as temporary_path:
        # The Java launcher decodes argument files in the locale's encoding.
        temporary_path.write_text(f'--class-path "{class_path}"\n', "locale", "surrogateescape")
