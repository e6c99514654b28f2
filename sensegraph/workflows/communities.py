"""The public function `find_communities`, which needs no database."""

from sensegraph.analysis.links.cuts import parse_cut
from sensegraph.output.edge_communities import EdgeCommunities, cluster_edge_list
from sensegraph.utils.files import PathLike
from sensegraph.utils.output_checks import check_not_input


def find_communities(
    path: PathLike,
    *,
    weighted: bool = False,
    cut: str = "density",
    output: PathLike | None = None,
    encoding: str = "utf-8",
) -> EdgeCommunities:
    """Cluster the edges of a file into link communities (Ahn, Bagrow and Lehmann 2010).

    Args:
        path: an edge list, with two node names or ids and an optional weight per line. Self-loops are
            dropped, and a duplicate edge, in either direction, counts once.
        weighted: use Tanimoto similarity on the weights, which are otherwise ignored.
        cut: "density", "multilevel", "auto", "similarity=0.5" or "merges=1000".
        output: a CSV file to write each edge's community to.
        encoding: the encoding of the edge list.
    """
    cut_criterion = parse_cut(cut)
    if output is not None:
        check_not_input(output, path)
    result = cluster_edge_list(path, cut_criterion, weighted, encoding)
    if output is not None:
        result.write(output)
    return result
