"""Find the senses that words have in a corpus, and tag text with them.

Every command is one of these functions. They are imported lazily, so `import sensegraph` is fast.
"""

lazy from sensegraph.analysis.links.estimator import LinkClustering
lazy from sensegraph.core.records import DictionarySense
lazy from sensegraph.errors import GraphError, InputError, SensegraphError, ServerError, UnknownWordError
lazy from sensegraph.explorer.server import explore
lazy from sensegraph.output.token_table import token_frame
lazy from sensegraph.tagger_file.tagger import FileTagger, load_tagger
lazy from sensegraph.workflows.browse import browse
lazy from sensegraph.workflows.build import cluster, induce, load, prune
lazy from sensegraph.workflows.communities import find_communities
lazy from sensegraph.workflows.compare import compare
lazy from sensegraph.workflows.demo import demo
lazy from sensegraph.workflows.edit import (
    edit_add,
    edit_approve,
    edit_define,
    edit_discard,
    edit_history,
    edit_import,
    edit_merge,
    edit_move,
    edit_rename,
    edit_split,
    edit_undo,
)
lazy from sensegraph.workflows.evaluate import evaluate, sweep
lazy from sensegraph.workflows.export import export
lazy from sensegraph.workflows.graphs import drop, graphs
lazy from sensegraph.workflows.jaist import jaist_evaluate, jaist_label, jaist_train
lazy from sensegraph.workflows.match import match
lazy from sensegraph.workflows.query import (
    ambiguous_words,
    concordance,
    picture,
    sense_inventory,
    senses,
    subgraph,
)
lazy from sensegraph.workflows.server import backup, restore, server_status, start_server, stop_server
lazy from sensegraph.workflows.sources import remove, sources, terms
lazy from sensegraph.workflows.tag import label, tag, write_tagged

__all__ = [
    "DictionarySense",
    "FileTagger",
    "GraphError",
    "InputError",
    "LinkClustering",
    "SensegraphError",
    "ServerError",
    "UnknownWordError",
    "ambiguous_words",
    "backup",
    "browse",
    "cluster",
    "compare",
    "concordance",
    "demo",
    "drop",
    "edit_add",
    "edit_approve",
    "edit_define",
    "edit_discard",
    "edit_history",
    "edit_import",
    "edit_merge",
    "edit_move",
    "edit_rename",
    "edit_split",
    "edit_undo",
    "evaluate",
    "explore",
    "export",
    "find_communities",
    "graphs",
    "induce",
    "jaist_evaluate",
    "jaist_label",
    "jaist_train",
    "label",
    "load",
    "load_tagger",
    "match",
    "picture",
    "prune",
    "remove",
    "restore",
    "sense_inventory",
    "senses",
    "server_status",
    "sources",
    "start_server",
    "stop_server",
    "subgraph",
    "sweep",
    "tag",
    "terms",
    "token_frame",
    "write_tagged",
]
