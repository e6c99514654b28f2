"""The English stopwords, apart from the tagger so that reading them does not load it."""

# Closed-class words are excluded by their tag. These are the ones that the tagger may tag as content words.
_ENGLISH_STOPWORD_TEXT = """
be have do 's 're 've 'm 'd 'll n't ca wo sha ai other such same own many much more most few less least
several various something anything nothing everything someone anyone everyone somebody anybody nobody
everybody none else etc e.g. i.e. mr mrs ms uh um oh yeah the of and or but an in on at to for by with from
as if it its he she we you they his her our your their this that these those not no de la et al ii iii
"""
ENGLISH_STOPWORDS = frozenset(_ENGLISH_STOPWORD_TEXT.split())
