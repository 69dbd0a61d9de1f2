"""English words that say nothing about which entry is meant, and that are never typos.

In other languages, only a word's frequency in the catalogue marks it as common.
"""

_FUNCTION_WORDS = """
    a about after again all also am an and any are as at be because been before being both but by
    can could d did do does each for from had has have he her here him his how i if in into is it
    its just ll m me might much my no not now of off on only or other our out over re s she should
    so some still such t than that the their them then there these they this those though through
    to too under until up us ve very was we were what when where which while who whose why will
    with without would yes you your
"""
_EVERYDAY_WORDS = """
    already always another anything around arrive arrived back bag best better big book bought box
    buy call came cancel case change check come could cover day days delivery done down edition
    email even ever every find first found free full get give going good got great hello help high
    home item items keep kind kit know large last later left life like little long look looking
    made make many medium money month more morning most name need never new next night nothing
    number old once one open order ordered orders pack pair people piece play please price product
    really received refund return right said same second see send sent set show size small
    something sorry take tell thank thanks thing think three time today two type used want wanted
    week well went white work working wrong year
    beige black blue brown gold gray green grey navy orange pink purple red silver yellow
"""

ARTICLES = frozenset(("a", "an", "the", "my", "our", "your", "this", "that", "these", "those", "s"))
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
COMMON_WORDS = FUNCTION_WORDS | frozenset(_EVERYDAY_WORDS.split())
