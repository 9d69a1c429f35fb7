"""Small closed sets of English words."""

from voxkiosk.speech.normalise import words_of

NEGATORS = frozenset(
    """no not never none nothing neither nor nobody without cannot don't doesn't didn't can't won't isn't
    wasn't aren't weren't haven't hasn't hadn't wouldn't couldn't shouldn't""".split()
)
FILLERS = frozenset("um umm uh uhh er erm ah eh hm hmm mm oh".split())
FUNCTION_WORDS = (NEGATORS | FILLERS).union(
    """a an the i me my you your he him his she her it its we us our they them their this that these those
    there here am is are was were be been do does did have has had will would can could may might shall should
    i'm i've i'd i'll it's that's he's she's we're they're there's to of for at by with as and or but so if
    some any just very really please thanks thank well okay yes yeah""".split()
)
OTHER_PEOPLE = frozenset(
    """
    he she he's she's his her they they're their wife husband partner son daughter mother father mum mom dad
    brother sister friend neighbour neighbor colleague boss niece nephew uncle aunt cousin grandmother
    grandfather grandma grandpa friends colleagues parents man woman
    """.split()
)

NUMBERS = tuple(words_of(" ".join(map(str, (*range(20), *range(20, 100, 10))))))
ORDINALS = tuple(words_of(" ".join(f"{number}th" for number in (*range(1, 21), 30))))
DAYS = tuple("monday tuesday wednesday thursday friday saturday sunday".split())
MONTHS = tuple(
    "january february march april may june july august september october november december".split()
)
TIME_UNITS = tuple("seconds minutes hours days weeks months years".split())

# The members of a class fit the same place in an answer, and each means something else.
CLASSES: tuple[tuple[str, ...], ...] = (
    NUMBERS,
    ORDINALS,
    DAYS,
    MONTHS,
    TIME_UNITS,
    tuple("red orange yellow green blue purple pink brown black white grey".split()),
    tuple("bcdefghjklmnopqrstuvwxyz"),
    ("yes", "no"),
    ("single", "double", "triple"),
    ("small", "medium", "large"),
)
CLASS_OF = {word: number for number, members in enumerate(CLASSES) for word in members}
