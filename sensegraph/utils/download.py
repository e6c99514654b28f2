"""Download of checksum-pinned jars from a Maven repository into the cache directory."""

import hashlib
import http.client
import os
import ssl
import threading
import urllib.request
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

# jgo is a dependency only for this constant, so that the source hard-codes no package registry's host.
lazy from jgo.constants import MAVEN_CENTRAL_URL

from sensegraph.errors import ServerError
from sensegraph.utils.files import get_cache_directory
from sensegraph.utils.progress import track_progress

_CONNECTION_COUNT = 8
_MAX_ATTEMPTS = 3
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 18


@dataclass(frozen=True)
class Jar:
    """A Maven artifact. `coordinates` is group:artifact:version[:classifier], and `size` is in bytes."""

    coordinates: str
    sha256: str
    size: int

    @property
    def repository_path(self) -> str:
        """The path relative to the root of a Maven repository."""
        group, artifact, version, *classifier = self.coordinates.split(":")
        file_stem = "-".join([artifact, version, *classifier])
        return f"{group.replace('.', '/')}/{artifact}/{version}/{file_stem}.jar"

    @property
    def cache_path(self) -> Path:
        return get_cache_directory() / "jars" / self.repository_path

    def is_cached(self) -> bool:
        return self.cache_path.is_file() and self.cache_path.stat().st_size == self.size


def fetch_jars(jars: Sequence[Jar], display_name: str) -> list[Path]:
    """Download any of `jars` that is not cached, and return all paths. `display_name` labels the progress."""
    if not all(jar.is_cached() for jar in jars):
        get_cache_directory().mkdir(parents=True, exist_ok=True)
        with FileLock(get_cache_directory() / "jars.lock"):
            if missing_jars := [jar for jar in jars if not jar.is_cached()]:
                _download_jars(missing_jars, display_name)
    return [jar.cache_path for jar in jars]


def _download_jars(jars: list[Jar], display_name: str) -> None:
    repository_url = (os.environ.get("SENSEGRAPH_MAVEN_URL") or MAVEN_CENTRAL_URL).rstrip("/")
    # The opener is shared, because loading the system's certificates takes longer than most downloads.
    opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=ssl.create_default_context()))
    total_bytes = sum(jar.size for jar in jars)
    description = f"Downloading {display_name} ({total_bytes / 1e6:.0f} MB, once)"
    cancel_event = threading.Event()
    with (
        track_progress(description, total_bytes) as advance_progress,
        ThreadPoolExecutor(_CONNECTION_COUNT) as pool,
    ):
        downloader = _Downloader(repository_url, opener, advance_progress, cancel_event)
        try:
            jars_by_size = sorted(jars, key=lambda jar: -jar.size)
            for future in as_completed([pool.submit(downloader.download_jar, jar) for jar in jars_by_size]):
                future.result()
        finally:
            cancel_event.set()
            pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class _Downloader:
    repository_url: str
    opener: urllib.request.OpenerDirector
    advance_progress: Callable[[float], None]
    cancel_event: threading.Event

    def download_jar(self, jar: Jar) -> None:
        """Download `jar` with retries. It is added to the cache only if its checksum matches."""
        url = f"{self.repository_url}/{jar.repository_path}"
        jar.cache_path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = jar.cache_path.with_suffix(".part")
        for attempt_index in range(_MAX_ATTEMPTS):
            if self.cancel_event.wait(attempt_index / 2):
                return
            try:
                self._download_file(url, temporary_path, jar)
                temporary_path.replace(jar.cache_path)
                return
            except (OSError, ValueError, http.client.HTTPException) as error:
                last_error = error
            finally:
                temporary_path.unlink(missing_ok=True)
        raise ServerError(
            f"Could not download {url}: {last_error}. Check the network connection and the disk space in "
            f"{get_cache_directory()}, then run the command again: completed downloads are cached. "
            "To use a mirror of Maven Central, set SENSEGRAPH_MAVEN_URL."
        ) from last_error

    def _download_file(self, url: str, output_path: Path, jar: Jar) -> None:
        """Raise ValueError if the response does not have the checksum of `jar`."""
        digest = hashlib.sha256()
        with self.opener.open(url, timeout=_TIMEOUT_SECONDS) as response, output_path.open("wb") as file:
            while file.tell() <= jar.size and not self.cancel_event.is_set():
                if not (chunk := response.read(_CHUNK_BYTES)):
                    break
                digest.update(chunk)
                self.advance_progress(file.write(chunk))
            if digest.hexdigest() != jar.sha256:
                self.advance_progress(-file.tell())
                raise ValueError(f"its SHA-256 checksum is {digest.hexdigest()}, expected {jar.sha256}")
            file.flush()
            os.fsync(file.fileno())
