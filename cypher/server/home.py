"""The managed server's home directory, with its data, password file and state file."""

import dataclasses
import json
import os
from dataclasses import dataclass
from pathlib import Path

from sensegraph.utils.files import get_home_directory, write_atomically

HOST = "127.0.0.1"
USERNAME = "neo4j"
DATABASE = "neo4j"


@dataclass(frozen=True)
class ServerState:
    """The content of state.json. The ports persist across restarts, so that bookmarked URLs stay valid.

    `pid` is set when the server is ready for queries, and cleared before it is terminated.
    """

    bolt_port: int = 0
    http_port: int = 0
    pid: int | None = None

    @property
    def uri(self) -> str:
        return f"bolt://{HOST}:{self.bolt_port}"

    @property
    def browser_url(self) -> str:
        return f"http://{HOST}:{self.http_port}/browser/"


class ServerDirectory:
    """A Neo4j home directory that only its owner can access. `path` defaults to SENSEGRAPH_HOME/neo4j."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or (get_home_directory() / "neo4j").resolve()
        self.data_directory = self.path / "data"
        #: The previous data directory, during a restore.
        self.rollback_directory = self.path / "data.replaced"
        self.log_file = self.path / "console.log"
        self.class_path_file = self.path / "classpath.args"
        self.password_file = self.path / "password"
        self.state_file = self.path / "state.json"

    def create_directory(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)

    def has_data(self) -> bool:
        return (self.data_directory / "databases" / DATABASE).exists() or self.rollback_directory.exists()

    def read_password(self) -> str:
        return self.password_file.read_text().strip()

    def read_state(self) -> ServerState:
        """Return the stored state, or the default state if the file is missing or corrupt."""
        try:
            return ServerState(**json.loads(self.state_file.read_bytes()))
        except FileNotFoundError, ValueError, TypeError:
            return ServerState()

    def write_state(self, state: ServerState) -> None:
        write_private_file(self.state_file, json.dumps(dataclasses.asdict(state)))


def write_private_file(path: Path, text: str) -> None:
    """Write `text` to `path` atomically and durably, with mode 0600."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path, temporary_path.open("w", encoding="utf-8") as file:
        temporary_path.chmod(0o600)
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
