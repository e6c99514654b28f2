"""Recognising a part-of-speech tagset, and mapping its tags to Universal Dependencies tags (UPOS)."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

UNIVERSAL_TAGS = frozenset(
    re.split(" ", "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X")
)
_MIN_COVERAGE = 0.8

# Each entry is "UPOS=pattern". Ties select the first tagset, and the first matching pattern gives the UPOS.
_TAGSETS = {
    "universal": " ".join(f"{tag}={tag}" for tag in sorted(UNIVERSAL_TAGS)) + " CCONJ=CONJ PART=PRT",
    # With the variants of TreeTagger and Sketch Engine.
    "penn": r"""PROPN=NNPS?|NPS?Z? NOUN=NNS?Z? VERB=V[BHV][DGNPZ]? ADJ=JJ[RS]? ADV=RB[RS]?|WRB AUX=MD
        DET=DT|PDT|WDT PRON=PRP\$?|PP[$Z]?|WP[$Z]?|EX ADP=IN|RP SCONJ=IN/that CCONJ=CC NUM=CDZ? PART=TO|POS
        INTJ=UH SYM=SYM X=FW|LS PUNCT=SENT|HYPH|NFP|-[LR]RB-""",
    "stts": r"""PROPN=NE NOUN=NN VERB=VV(FIN|IMP|INF|IZU|PP) AUX=V[AM](FIN|IMP|INF|PP) ADJ=ADJ[AD]
        ADV=ADV|PAV|PROAV|PWAV DET=ART|P(D|I|ID|POS|REL|W)AT PRON=P(DS|IS|PER|POSS|RELS|RF|WS)
        ADP=APPR(ART)?|APPO|APZR CCONJ=KON|KOKOM SCONJ=KOU[IS] NUM=CARD PART=PTK\w+ INTJ=ITJ X=FM|XY|TRUNC""",
    "claws5": r"""PROPN=NP0 NOUN=NN[012] AUX=VM0|VB[BDGINZ] VERB=V[DHV][BDGINZ] ADJ=AJ[0CS]|ORD ADV=AV[0Q]
        DET=AT0|DT[0Q] PRON=DPS|PN[IPQX]|EX0 ADP=PR[FP]|AVP CCONJ=CJC SCONJ=CJ[ST] NUM=CRD PART=TO0|POS|XX0
        INTJ=ITJ X=UNC|ZZ0 PUNCT=PU[LNQR]""",
    "claws7": r"""PROPN=NP[DM]?[12]? NOUN=ND1|NN[ABLOTU]?[12]? AUX=VMK?|VB(0|DR|DZ|[GIMNRZ])
        VERB=V[DHV][0DGINZ]K? ADJ=J[JK][RT]?|MD ADP=I[FIOW]\d*|RPK? ADV=R(A|EX|G|L|R|T)(QV?|[RT])?\d*
        DET=AT1?|D[ABD][12RT]?|DDQ(GE|V)? PRON=APPGE|PN(1|Q[OSV]|X1)?|PP(GE|H1|[HI][OS][12]|X[12]|Y)|EX
        CCONJ=CCB? SCONJ=CS[ANTW]?\d*|BCL NUM=MC(1|2|GE|MC)?|MF PART=TO|GE|XX INTJ=UH X=F[OUW]|ZZ[12]
        PUNCT=Y[A-Z]{2,4}""",
    "brown": r"""PROPN=NPS?\$? NOUN=N[NR]S?\$? AUX=MD\*?|BE(DZ?|[GMNRZ])?\*?
        VERB=VB[DGNZ]?|(DO[DZ]?|HV[DGNZ]?)\*? ADJ=JJ[RST]?|OD ADV=RB[RT]?|RN|QLP?|WRB|WQL
        DET=AT|AP|AB[LNX]|DT[ISX]?|WDT PRON=PN\$?|PP(\$\$?|LS?|O|SS?)|WP[$OS]|EX ADP=IN|RP CCONJ=CC SCONJ=CS
        NUM=CD PART=TO|\* INTJ=UH X=FW|NIL""",
    # TreeTagger's French and Italian tags.
    "treetagger": r"""PROPN=NAM|NPR NOUN=NOM VERB=VER(:\w+)? ADJ=ADJ ADV=ADV DET=DET(:\w+)? PRON=PRO(:\w+)?
        ADP=PR[EP](:\w+)? CCONJ=KON|CON NUM=NUM INTJ=INT SYM=SYM X=ABR PUNCT=SENT|P[OU]N(:\w+)?""",
    "rftagger": r"""PROPN=N\.Name.* NOUN=N\..+ AUX=V[A-Z]+\.(Aux|Mod|Sein|Haben).* VERB=V[A-Z]+\..+
        ADJ=ADJ[AD]\..+ ADV=(PRO)?ADV.* DET=ART\..+ PRON=PRO\..+ ADP=AP(PR|PO|ZR).* SCONJ=CONJ\.Sub.+
        CCONJ=CONJ\..+ NUM=CARD PART=PART\..+ INTJ=ITJ PUNCT=SYM\..+""",
    "multext": r"""PROPN=Np[-a-z\d]* NOUN=Nc[-a-z\d]* AUX=V[ac][-a-z\d]* VERB=V[-mo][-a-z\d]*
        ADJ=A[-afgops][-a-z\d]* ADV=R([-gprs][-a-z]*)? PRON=P[-a-z\d]{2,} DET=[DT][-a-z\d]{2,}
        ADP=S[-a-z]* SCONJ=Cs[-a-z]* CCONJ=C[-a-z]* NUM=M[-a-z]* PART=Q[a-z]? INTJ=I X=[XY][a-z]?
        PUNCT=Z|SENT""",
    "eagles": r"""PROPN=NP\w{5} NOUN=NC\w{3,6} AUX=V[AS]\w{5} VERB=VM\w{5} ADJ=A[OPQ]\w{4,5} ADV=R[GN]
        DET=D\w{5} PRON=P\w{6,7} ADP=SP\w{0,3} CCONJ=CC SCONJ=CS NUM=Z[a-z]?|W INTJ=I PUNCT=F[a-z]{1,3}""",
}
# Brown's title and headline marks, the second part of a contraction, and the less likely tag of CLAWS.
_SUFFIXED_TAGSETS = ("brown", "claws5")
_TAG_SUFFIX = re.compile(r"(?<=[\w$*])[-+].*")


@cache
def _compile_tagset(tagset: str) -> re.Pattern[str]:
    entries = (entry.split("=") for entry in _TAGSETS[tagset].split())
    return re.compile("|".join(f"(?P<{upos}_{index}>{tags})" for index, (upos, tags) in enumerate(entries)))


@lru_cache(maxsize=4096)
def convert_tag(tag: str, tagset: str | None) -> str:
    """Return the UPOS of `tag`, or "_" if `tagset` does not have it."""
    if tagset is None or tag in ("", "_"):
        return "_"
    if tagset in _SUFFIXED_TAGSETS:
        tag = _TAG_SUFFIX.sub("", tag)
    pattern = _compile_tagset(tagset)
    if match := pattern.fullmatch(tag) or (pattern.fullmatch(tag.upper()) if tag.islower() else None):
        return str(match.lastgroup).partition("_")[0]
    return "_" if any(map(str.isalnum, tag)) else "PUNCT"


def detect_tagset(tags: Iterable[str]) -> str | None:
    """Return the tagset that covers the most of `tags`, or None if none covers enough of them."""
    tag_counts = Counter(tag for tag in tags if any(map(str.isalpha, tag)))
    covered_counts = {
        tagset: sum(count for tag, count in tag_counts.items() if convert_tag(tag, tagset) != "_")
        for tagset in _TAGSETS
    }
    best_tagset = max(covered_counts, key=covered_counts.__getitem__)
    return best_tagset if covered_counts[best_tagset] >= _MIN_COVERAGE * tag_counts.total() > 0 else None
