"""The names of HTML elements, by whether they separate blocks of text."""

import re

BLOCK_TAGS = frozenset(
    re.split(
        " ",
        "address article aside blockquote body caption center dd details div dl dt fieldset figcaption "
        "figure footer form h1 h2 h3 h4 h5 h6 header hr label legend li main menu nav ol p pre "
        "section summary table tbody td tfoot th thead tr ul",
    )
)
INLINE_TAGS = frozenset(
    re.split(
        " ",
        "a abbr b bdi bdo big cite code del dfn em font i img ins kbd mark q ruby s samp small span strike "
        "strong sub sup time tt u var wbr",
    )
)
