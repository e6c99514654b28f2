"""The Corpus node: a graph's settings, totals and state."""

from dataclasses import dataclass, field
from typing import Any, Literal

from sensegraph.core.records import ContextUnit
from sensegraph.core.schema import RecordSchema
from sensegraph.cypher.store import Store
from sensegraph.errors import GraphError
from sensegraph.utils.progress import logger

#: The stored format. Increment it, and add migration steps, if an older release would misread a change.
FORMAT = 2


@dataclass
class GraphMetadata:
    """The `requested_` settings are the user's; `min_edge_weight` and `tau` are the effective values.

    `targets` are the word names that the user listed, and `source_targets` those of the loaded test sets.
    `terms` are the multiword terms, each as `Term.to_json` returns it.
    `given_annotations` are those of "tokens", "lemmas" and "tags" that any pretokenized input has supplied.
    `revision` increases whenever the counts change, and `generation` whenever the senses do.
    `publication` is a random id of the current senses, since a rebuilt graph repeats its generations.
    `clustered_revision` is the last revision at which no word had stale senses.
    `feature_generation` is the generation that wrote the newest feature embeddings, at `feature_revision`.
    `method` is that of most words, and `model` that of most words that have one.
    `pending_signature` describes an unfinished `cluster`, and `pending_migrations` an unfinished migration.
    The words and edges are being rewritten by a load in the state "counting", and by another command in
    "recounting". With `is_staging`, a load is storing blocks that are not yet part of the corpus.
    """

    name: str
    format: int = FORMAT
    state: Literal["counting", "recounting", "ready", "dropping"] | None = None
    is_staging: bool = False
    language: str = "en"
    preset: str | None = None
    context: ContextUnit | None = None
    stopwords: list[str] = field(default_factory=list)
    replaces_builtin_stopwords: bool = False
    targets: list[str] = field(default_factory=list)
    source_targets: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    given_annotations: list[str] = field(default_factory=list)
    requested_vocabulary_size: int | None = None
    requested_min_edge_weight: int | None = None
    requested_tau: int | None = None
    min_edge_weight: int = 1
    tau: int = 1
    block_count: int = 0
    context_count: int = 0
    token_count: int = 0
    word_count: int = 0
    total_pair_count: int = 0
    edge_count: int = 0
    revision: int = 0
    clustered_revision: int = 0
    generation: int = 0
    publication: str = ""
    method: str | None = None
    model: str | None = None
    feature_generation: int = 0
    feature_revision: int | None = None
    pending_signature: str | None = None
    pending_community_count: int = 0
    pending_migrations: list[str] = field(default_factory=list)

    @property
    def is_jurgens_preset(self) -> bool:
        return self.preset == "jurgens"

    @property
    def has_stale_senses(self) -> bool:
        """Whether some senses are older than the last change of the counts."""
        return 0 < self.clustered_revision < self.revision

    @property
    def senses_version(self) -> tuple[int, str]:
        """Changes whenever the senses do, so it is the key of any cache of them."""
        return self.generation, self.publication

    def build_update_statement(self) -> tuple[str, dict[str, Any]]:
        """Return the statement that stores this object."""
        return "metadata.update", {"properties": _SCHEMA.to_record(self)}


_SCHEMA = RecordSchema(
    GraphMetadata,
    {
        "name": "name",
        "format": "format",
        "state": "state",
        "is_staging": "staging",
        "language": "language",
        "preset": "preset",
        "context": "context",
        "stopwords": "stopwords",
        "replaces_builtin_stopwords": "replaces_builtin_stopwords",
        "targets": "targets",
        "source_targets": "source_targets",
        "terms": "terms",
        "given_annotations": "given_annotations",
        "requested_vocabulary_size": "given_vocabulary",
        "requested_min_edge_weight": "given_floor",
        "requested_tau": "given_tau",
        "min_edge_weight": "floor",
        "tau": "tau",
        "block_count": "blocks",
        "context_count": "contexts",
        "token_count": "tokens",
        "word_count": "words",
        "total_pair_count": "increments",
        "edge_count": "edges",
        "revision": "revision",
        "clustered_revision": "clustered",
        "generation": "generation",
        "publication": "publication",
        "method": "method",
        "model": "model",
        "feature_generation": "cues",
        "feature_revision": "feature_revision",
        "pending_signature": "draft",
        "pending_community_count": "draft_communities",
        "pending_migrations": "pending_migrations",
    },
    optional_keys={
        "state",
        "preset",
        "context",
        "given_vocabulary",
        "given_floor",
        "given_tau",
        "publication",
        "method",
        "model",
        "feature_revision",
        "draft",
        "pending_migrations",
        "replaces_builtin_stopwords",
        "source_targets",
        "terms",
        "given_annotations",
    },
)


def read_metadata(store: Store) -> GraphMetadata:
    """Return the graph's metadata, whose `state` is None if the graph does not exist."""
    rows = store.read_records("metadata.read")
    metadata = _parse_properties(rows[0]["properties"]) if rows else GraphMetadata(store.graph)
    if metadata.format > FORMAT:
        raise GraphError(
            f"Graph {store.graph!r} has format {metadata.format}, and this release reads formats up to "
            f"{FORMAT}. It was not modified. Upgrade sensegraph."
        )
    return metadata


def require_graph(store: Store) -> GraphMetadata:
    metadata = read_metadata(store)
    if metadata.state is None:
        names = ", ".join(graph.name for graph in list_graph_metadata(store))
        hint = f"Set --graph to one of: {names}; or create" if names else "Create"
        raise GraphError(f"There is no graph {store.graph!r}. {hint} it with `sensegraph induce PATH`.")
    check_not_dropping(metadata)
    if metadata.pending_migrations:
        raise GraphError(
            f"Graph {store.graph!r} is being migrated to format {FORMAT}. If no other command is running, "
            "`sensegraph load` with no PATH finishes the migration."
        )
    return metadata


def check_not_dropping(metadata: GraphMetadata) -> None:
    if metadata.state == "dropping":
        raise GraphError(f"Graph {metadata.name!r} is partly dropped. Run `sensegraph drop` on it again.")


def require_counts(store: Store) -> GraphMetadata:
    """Return the graph's metadata. Raises GraphError unless its words and edges are complete."""
    metadata = require_graph(store)
    if metadata.state == "counting":
        raise GraphError(f"The last load of graph {store.graph!r} did not finish. Run it again first.")
    if metadata.state == "recounting":
        raise GraphError(
            f"Graph {store.graph!r} is partly counted. `sensegraph load` with no PATH finishes it."
        )
    if metadata.is_staging:
        logger.warning(
            "The last load of graph %r did not finish, so none of its text counts yet.", store.graph
        )
    if not metadata.context_count:
        raise GraphError(f"Graph {store.graph!r} holds no text. Add some with `sensegraph load PATH`.")
    return metadata


def list_graph_metadata(store: Store) -> list[GraphMetadata]:
    graphs = (_parse_properties(row["properties"]) for row in store.read_records("metadata.read_all"))
    # Only the staging graph of a restore has an unprintable name.
    return [metadata for metadata in graphs if metadata.state and metadata.name.isprintable()]


def _parse_properties(properties: dict[str, Any]) -> GraphMetadata:
    if properties["format"] > FORMAT:  # Its other properties may have other meanings.
        return GraphMetadata(properties["name"], properties["format"], properties.get("state"))
    if "state" not in properties:  # A writer has created the node, and has stored nothing yet.
        return GraphMetadata(properties["name"])
    return _SCHEMA.from_record(properties)
