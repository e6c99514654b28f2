import pytest
from support import corpora, snapshots

import sensegraph


@pytest.fixture(scope="session")
def records():
    """Records with metadata. The column `word` has the name of a concordance column."""
    return [
        {
            "id": f"r{index}",
            "text": text,
            "date": f"{1990 + index % 20}-05-03",
            "party": ("Red", "Blue", "=1+1")[index % 3],
            "word": "<r><t>x</t></r>",
        }
        for index, text in enumerate(corpora.generate_sentences(400))
    ]


@pytest.fixture(scope="session")
def record_graph(server, records):
    """The name of a read-only graph of `records`."""
    name = snapshots.generate_graph_name()
    sensegraph.induce(texts=records, method="neighbourhoods", graph=name)
    yield name
    sensegraph.drop(graph=name)
