"""`sensegraph communities`."""

from pathlib import Path
from typing import Annotated

import typer

from sensegraph.cli.options import EncodingOption, JsonOption
from sensegraph.cli.printing import print_json, print_table
lazy from sensegraph.output.edge_communities import EdgeCommunities
lazy from sensegraph.workflows.communities import find_communities

commands = typer.Typer()

_MAX_PRINTED_COMMUNITY_COUNT = 10
_MAX_PRINTED_MEMBER_COUNT = 8


@commands.command("communities")
def run_communities(
    edge_list: Annotated[
        Path,
        typer.Argument(metavar="EDGES", help="An edge list: two node names and an optional weight per line."),
    ],
    weighted: Annotated[
        bool, typer.Option("--weighted", help="Use Tanimoto similarity on the edge weights.")
    ] = False,
    cut: Annotated[
        str,
        typer.Option(
            "--cut", metavar="CUT", help="density, multilevel, auto, similarity=0.5 or merges=1000."
        ),
    ] = "density",
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write each edge's community as CSV."),
    ] = None,
    encoding: EncodingOption = "utf-8",
    as_json: JsonOption = False,
) -> None:
    """Find overlapping link communities in any edge list. Needs no database."""
    result = find_communities(edge_list, weighted=weighted, cut=cut, output=output, encoding=encoding)
    if as_json:
        print_json({**result.summary(), "communities": result.list_communities()})
    else:
        _print_report(result)


def _print_report(result: EdgeCommunities) -> None:
    partition = result.partition
    threshold_clause = ""
    if partition.threshold is not None:
        threshold_clause = f", merged at similarity ≥ {partition.threshold:.6g}"
    print(f"Edges: {len(partition.labels):,}. Clusters, single edges included: {partition.clusters:,}.")
    print(f"Partition density {partition.density:.6f}{threshold_clause}.\n")
    cluster_ids = range(min(_MAX_PRINTED_COMMUNITY_COUNT, partition.clusters))
    rows = [_format_community(result, cluster_id) for cluster_id in cluster_ids]
    print_table(["Community", "Edges", "Nodes", "Members"], rows)


def _format_community(result: EdgeCommunities, cluster_id: int) -> tuple[int, str, str, str]:
    members = result.members(cluster_id)
    member_text = ", ".join(members[:_MAX_PRINTED_MEMBER_COUNT])
    if len(members) > _MAX_PRINTED_MEMBER_COUNT:
        member_text += ", …"
    edge_count = (result.partition.labels == cluster_id).sum()
    return cluster_id, f"{edge_count:,}", f"{len(members):,}", member_text
