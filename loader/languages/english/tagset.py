"""The tagger's states, which are the C5 tags of the British National Corpus, and their Penn Treebank tags.

C5 has separate tags for "be" (VB*), "do" (VD*), "have" (VH*) and infinitives, so it predicts the next word
better. The perceptron scores Penn tags, and tokens store them.
"""

_VERB_SUFFIX_TO_TAG = {"B": "VBP", "D": "VBD", "G": "VBG", "I": "VB", "N": "VBN", "Z": "VBZ"}

#: Of the Penn tags of a state, a word has its most frequent tag if that is listed, and otherwise the first.
STATE_TO_TAGS: dict[str, tuple[str, ...]] = {
    "AJ0": ("JJ",),
    "AJC": ("JJR",),
    "AJS": ("JJS",),
    "AT0": ("DT",),
    "AV0": ("RB", "RBR", "RBS"),
    "AVP": ("RP",),
    "AVQ": ("WRB",),
    "CJC": ("CC",),
    "CJS": ("IN", "WRB"),
    "CJT": ("IN",),
    "CRD": ("CD",),
    "DPS": ("PRP$",),
    "DT0": ("DT", "JJ", "JJR", "JJS", "PDT"),
    "DTQ": ("WDT", "WP", "WP$"),
    "EX0": ("EX",),
    "ITJ": ("UH",),
    "NN0": ("NN", "NNS"),
    "NN1": ("NN",),
    "NN2": ("NNS",),
    "NP0": ("NNP",),
    "ORD": ("JJ",),
    "PNI": ("NN", "CD"),
    "PNP": ("PRP",),
    "PNQ": ("WP",),
    "POS": ("POS",),
    "PRF": ("IN",),
    "PRP": ("IN", "TO"),
    "PUL": ("-LRB-",),
    "PUN": (":", ",", ".", "SYM"),
    "PUQ": ("''", "``"),
    "PUR": ("-RRB-",),
    "TO0": ("TO",),
    "VM0": ("MD",),
    "XX0": ("RB",),
    "ZZ0": ("NN",),
} | {f"V{verb}{suffix}": (tag,) for verb in "BDHV" for suffix, tag in _VERB_SUFFIX_TO_TAG.items()}
NAME_STATE = "NP0"
STATES = list(STATE_TO_TAGS)
STATE_IDS = {state: state_id for state_id, state in enumerate(STATES)}
#: The state before the first token of a sentence.
BOUNDARY_STATE_ID = len(STATES)

OPEN_CLASS_TAG_TO_STATES = {
    "NN": ("NN1",),
    "NNS": ("NN2",),
    "NNP": ("NP0",),
    "NNPS": ("NN2",),
    "JJ": ("AJ0",),
    "JJR": ("AJC",),
    "JJS": ("AJS",),
    "RB": ("AV0",),
    "VB": ("VVI", "VVB"),
    "VBP": ("VVI", "VVB"),
    "VBD": ("VVD",),
    "VBG": ("VVG",),
    "VBN": ("VVN",),
    "VBZ": ("VVZ",),
}
