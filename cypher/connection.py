"""Creation and configuration of the Neo4j driver."""

import importlib
import logging
import re
import sys
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

lazy import neo4j

from sensegraph.cypher.endpoint import Endpoint
from sensegraph.cypher.error_translation import translate_errors
from sensegraph.errors import ServerError

CONNECTION_TIMEOUT_SECONDS = 5
MANAGED_RETRY_TIMEOUT_SECONDS = 2
#: The first release that parses `CALL (variables) { ... }`.
MIN_SERVER_VERSION = (5, 23)
# A pooled connection that has been idle this long is checked before use. Short commands exit earlier.
LIVENESS_CHECK_SECONDS = 5
# Limits the liveness check of a connection whose packets a firewall discards.
ACQUISITION_TIMEOUT_SECONDS = 15
# Below the idle timeouts of common NATs and load balancers, so that the liveness check rarely times out.
CONNECTION_LIFETIME_SECONDS = 50

# Without a handler, Python prints the driver's log record of a failure before the translated error.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


def open_driver(endpoint: Endpoint) -> neo4j.Driver:
    """Return an authenticated driver. The caller closes it, and passes `endpoint.database` to sessions."""
    try:
        _ = urlsplit(endpoint.uri).port  # The driver would report an invalid port as a network error.
        driver = neo4j.GraphDatabase.driver(
            endpoint.uri,
            auth=(endpoint.username, endpoint.password) if endpoint.password else None,
            telemetry_disabled=True,
            notifications_min_severity="OFF",
            connection_timeout=CONNECTION_TIMEOUT_SECONDS,
            fetch_size=-1,
            **_get_recovery_settings(endpoint),
        )
    except (neo4j.exceptions.ConfigurationError, ValueError) as error:
        raise ServerError(
            f"{endpoint.uri!r} is not a valid Neo4j URI. "
            "Set NEO4J_URI to a value such as bolt://localhost:7687 or neo4j+s://HOST."
        ) from error
    try:
        _verify_connection(driver, endpoint)
    except BaseException:
        driver.close()
        raise
    return driver


def _get_recovery_settings(endpoint: Endpoint) -> dict[str, Any]:
    """The managed server never restarts automatically, so only an external one gets long retries."""
    if endpoint.is_managed:
        return {"max_transaction_retry_time": MANAGED_RETRY_TIMEOUT_SECONDS}
    return {
        "liveness_check_timeout": LIVENESS_CHECK_SECONDS,
        "connection_acquisition_timeout": ACQUISITION_TIMEOUT_SECONDS,
        "max_connection_lifetime": CONNECTION_LIFETIME_SECONDS,
    }


def _verify_connection(driver: neo4j.Driver, endpoint: Endpoint) -> None:
    """Raise connection errors immediately, instead of after the retries of the first transaction."""
    with translate_errors():
        try:
            check_server_version(driver.get_server_info().agent)
        except neo4j.exceptions.ConfigurationError as error:
            # The driver rejects notification filters below Bolt 5.2, before it reports the server's agent.
            raise _create_version_error(f"too old for the driver's settings ({error})") from error
        except (neo4j.exceptions.DriverError, ValueError) as error:
            raise ServerError(
                f"Cannot connect to Neo4j at {endpoint.uri}: {str(error).splitlines()[-1].rstrip('.')}. "
                "Check that the server is running and that NEO4J_URI specifies its Bolt port, "
                "or unset NEO4J_URI to use the managed server."
            ) from error


def check_server_version(agent: str, min_version: tuple[int, int] = MIN_SERVER_VERSION) -> None:
    """Raise ServerError if `agent`, such as "Neo4j/5.20.0", is below `min_version`."""
    version = re.match(r"Neo4j/(\d+)\.(\d+)", agent)
    if version and (int(version[1]), int(version[2])) < min_version:
        raise _create_version_error(agent, min_version)


def _create_version_error(
    server_description: str, min_version: tuple[int, int] = MIN_SERVER_VERSION
) -> ServerError:
    major, minor = min_version
    return ServerError(
        f"The server is {server_description}, and sensegraph requires Neo4j {major}.{minor} or newer. "
        "Upgrade it, or unset NEO4J_URI to use the managed server."
    )


def disable_driver_pandas_import() -> None:
    """Make a later import of the driver treat pandas and pyarrow as not installed.

    The driver imports both only to accept their types as parameters, which takes longer than a lookup
    command. It inspects them at import time, so lazy imports have no effect. Only the CLI, which passes no
    such parameter, calls this function. It replaces a private module of the driver, so pyproject.toml caps
    the driver's major version.
    """

    def get_optional_dependency(name: str) -> ModuleType | None:
        if name.startswith("_"):
            raise AttributeError(name)
        return importlib.import_module("numpy") if name == "np" else None

    stub_module = ModuleType("neo4j._optional_deps")
    vars(stub_module)["__getattr__"] = get_optional_dependency
    sys.modules.setdefault(stub_module.__name__, stub_module)
