"""Words that say nothing about an answer's subject, so that those that do can be told from them."""

from collections.abc import Iterable

FILLERS = frozenset("uh um er erm ah eh hm hmm mm mmm oh uhm well".split())
DETERMINERS = frozenset(
    "a an the this that these those my your his her our their which what any some each every no another "
    "either neither".split()
)
GRAMMAR = (
    FILLERS
    | DETERMINERS
    | frozenset(
        """
        , ? - / i i'm i've i'd i'll me myself mine we we're we've we'd we'll us you you're it it's its it'll
        it'd that's that'll that'd there there's there'll he she he's she's they they're him them one
        am is are was were be been being have has had having do does did will would shall should can could
        may might must not don't doesn't didn't can't cannot won't isn't wasn't aren't haven't hasn't wouldn't
        and or but so because cause if when while then than as though although since until till unless
        of for to in on at by with from about around down out off over under after before between into
        per like near past within during through without plus minus ago back
        how who where why let let's yes yeah yep yup okay sure right alright please thanks thank sorry
        just only maybe perhaps probably possibly roughly approximately exactly precisely nearly almost
        really actually honestly definitely certainly usually normally typically generally mostly currently
        basically hopefully sometimes often always never still already again also too even ever very quite
        pretty rather now today tonight yesterday tomorrow last next ish max maximum minimum tops total
        altogether all both more less most least much many bit little lot else other such
        """.split()
    )
)
# What people put around an amount, whatever it is an amount of.
FRAME = GRAMMAR | frozenset(
    """
    say said guess think thought reckon suppose believe mean know remember see wait want wanted need needs
    needed wish prefer require get got gets give make go going gone put try take choose pick rate call feel
    feels manage seems sounds works suits looking look hope started start starts began begun lasted
    lasts takes took come comes
    fine good great perfect best better enough ideal nice solid close average moment time times number answer
    preferably something somewhere sort kind thing way correct instead equals equal makes
    """.split()
)
PEOPLE = frozenset("people person persons adult adults guest guests passenger passengers".split())
_IRREGULAR = {"children": "child", "kids": "child", "kid": "child", "feet": "foot", "teeth": "tooth"}
_IRREGULAR |= dict.fromkeys(PEOPLE, "person") | dict.fromkeys(("pill", "pills"), "tablet")
_IRREGULAR |= {
    "cigs": "cigarett",
    "slept": "sleep",
    "drank": "drink",
    "spent": "spend",
    "paid": "pay",
    "weight": "weigh",
}


def stem(word: str) -> str:
    """Enough of a word for its plural and its verb forms to compare equal."""
    word = word.removesuffix("'s")
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    for endings in (("ing", "ies", "ed", "es", "s"), ("e", "y")):
        ending = next((end for end in endings if word.endswith(end) and len(word) - len(end) >= 3), "")
        word = word if word.endswith("ss") else word.removesuffix(ending)
    return word


def subject_words(words: Iterable[str]) -> set[str]:
    return {stem(word) for word in words if word not in FRAME and not word.startswith("_")}


# How people tell of a complaint that a prompt calls only "it" or "the problem".
COMPLAINTS = subject_words(
    """
    voice throat hoarse hoarseness croaky husky raspy rough weak sore pain hurt hurting ache cough coughing
    fever sick ill unwell bad worse symptoms problem trouble issue bothering suffering struggling dealing felt
    able speak talk swallow lost losing came went became noticed happened appeared changed
    """.split()
)
