"""The little that the rules know of what words mean: other names, opposites, and what a sentence implies."""

import re
from collections import defaultdict
from collections.abc import Iterator

from errata.processors.verification.words import stem, word_set

_SAME_THINGS = """
    mother mum mom mummy mommy, father dad daddy, grandmother grandma granny gran,
    grandfather grandpa grandad, doctor doc gp, child children kid, person people, man men, woman women,
    foot feet, tooth teeth, mouse mice, wife wives, knife knives, shelf shelves, loaf loaves, bicycle bike,
    television tv, telephone phone, refrigerator fridge, apartment flat apt, university uni, database db,
    repository repo, kubernetes k8s, javascript js, production prod, street st, road rd, avenue ave,
    boulevard blvd, lane ln, mount mt, kilometre kilometer km, kilogram kilo kg, minute min, hour hr,
    dollar usd buck, euro eur, pound gbp quid lb
"""
_OPPOSITE_PAIRS = """
    open:closed open:shut increase:decrease increase:reduce rise:fall higher:lower high:low more:less
    more:fewer most:least before:after early:late earlier:later cheap:expensive cheaper:dearer fast:slow
    faster:slower large:small larger:smaller largest:smallest big:small long:short longer:shorter
    easy:difficult easy:hard easier:harder better:worse best:worst good:bad strong:weak accept:reject
    accept:decline approve:reject approve:deny allow:forbid allow:prohibit allow:ban enable:disable
    include:exclude win:lose pass:fail succeed:fail buy:sell profit:loss minimum:maximum required:optional
    mandatory:optional public:private north:south east:west above:below always:rarely true:false
    positive:negative alive:dead love:hate indoor:outdoor manual:automatic temporary:permanent
    upgrade:downgrade daily:weekly weekly:monthly monthly:annual monthly:yearly
"""
_NEGATING_PREFIXES = ("un", "dis", "non")

FILLERS = word_set(
    "always usually often definitely absolutely totally ever even currently actually got every yes "
    "severely highly strongly completely user anything something"
)
COUNTRIES = word_set(
    "america argentina australia austria bangladesh belgium brazil britain canada chile china colombia "
    "croatia czechia denmark egypt england estonia ethiopia finland france germany ghana greece hungary "
    "iceland india indonesia iran ireland israel italy japan kenya korea malaysia mexico morocco netherlands "
    "nigeria norway pakistan peru philippines poland portugal romania russia scotland spain sweden "
    "switzerland taiwan thailand turkey uk ukraine usa vietnam wales"
)

_SYNONYMS = {
    "like": "love enjoy adore stand",
    "go": "visit travel",
    "afraid": "scared frightened terrified",
    "favourite": "favorite",
    "colour": "color",
}
_DENIALS_OF = {
    "like": "hate dislike detest loathe despise",
    "married": "single unmarried",
    "open": "closed shut",
    "alive": "dead",
    "employed": "unemployed jobless",
    "able": "unable",
    "enabled": "disabled",
    "passed": "failed",
    "won": "lost",
    "accepted": "rejected declined",
    "available": "unavailable",
    "smoker": "nonsmoker",
    "valid": "invalid",
    "active": "inactive",
    "online": "offline",
    "public": "private",
}
_PROFESSIONS = (
    "nurse|doctor|dentist|vet|surgeon|pharmacist|teacher|lawyer|accountant|architect|engineer|pilot|chef"
    "|plumber|electrician|carpenter|mechanic|librarian|firefighter|journalist"
)
_PARTICIPLES = "eaten:ate drunk:drank flown:flew driven:drove seen:saw ridden:rode taken:took"
_EMPHASIS = (
    r"at all|(?:one|a) (?:little )?bit|in the (?:least|slightest)|whatsoever|of any (?:kind|sort)|in any way"
    r"|to be (?:honest|fair|clear)|in fact|by the way|for the record|you know|I'm afraid"
)
_ASIDES = (
    "honestly|frankly|seriously|sadly|unfortunately|personally|sorry|thanks|thank you|please|well|though"
)
_REWORDINGS = {
    rf"(?i),? ?\b(?:{_EMPHASIS})(?=,|\W*$)|^(?:{_ASIDES}), |, (?:{_ASIDES})\W*$": "",
    r"(?i)^it(?:'s| is)(?:(?: not|n't) (?:true|the case)| false| untrue) that (.*)": r"\1 not",
    r"\b(?:a (?:single )?(?:word|drop|bite|scrap) of|a single|any (?:kind|sort) of)\b": "any",
    r"\b(?:knows? how|(?<!not )(?<!n't )able) to\b": "can",
    r"\b(?:an? )?non-(?=\w)": "not a ",
    r"\b(?:holds?|possess(?:es)?)(?= an? | any | no )": "have",
    r"(n't|not|never) \w+ n?or (?=\w+ \w)": r"\1 ",
    r"^No, | and never (?:have|has|did|will)\W*$": "",
    r"'s name is\b": " is called",
    r"\b[Mm]y name is\b": "I am called",
    rf"(?:'m| am| is) (not )?an? (?=(?:{_PROFESSIONS})\W*$)": r" \1work as ",
    r"(?:'m| am| is) (not )?a smoker\b": r" \1smoke",
    r"(?:'m| am| is) (not )?fluent in\b": r" \1speak",
    r"(?:'m| am| is) (not )?diabetic\b": r" have \1diabetes",
    r"(?<!not )\bright-handed": "not left-handed",
    r"\bbeen to\b": "went to",
    r"(?: have| has|'ve) been (?!\w+ed\b)": " am ",
    **{rf"\b{done}\b": did for done, did in (pair.split(":") for pair in _PARTICIPLES.split())},
    r"\b(?:have|has) (?:an? |any |(no ))?(\w+ )?allerg(?:y|ies)\b": r"is \1allergic to \2",
    r"\b(?:am|is|are) (not )?(?:a (?:big )?fan|fond) of\b": r"\1like",
    r"\b[Mm]y home is (?=in|at)": "I live ",
    r"\bowns?\b": "have",
}

_I = r"\b(?:I|we)(?:'ve| have| own)(?: got)?"
_HOW_MANY = r"(?:an?|\d+|one|two|three|four|five)"
_ONE_A_PERSON = "manager|boss|doctor|dentist|landlord|partner|wife|husband|mother|father|mum|mom|dad"
_ENDS_A_NOUN = r"(?=\W*$| (?:is|are|lives|works|and|called|named|to|from|at|in|for)\b)"
_KINDS = {
    "pet": "dog|cat|puppy|kitten|rabbit|hamster|parrot",
    "sibling": "brother|sister",
    "child": "son|daughter",
}
_I_TAKE = r"\bI (?:had|ate|eat|drank|drink|love) (?:an? |some |two |a (?:glass|cup|pint) of )?"
_IMPLICATIONS = {
    r"^my (\w+) (?:is|are|has|lives|works)\b": r"I have \1",
    rf"\bmy (car|bike|dog|cat|sister|brother|son|daughter)s?{_ENDS_A_NOUN}": r"I have \1",
    r"^my (?:wife|husband) (?:is|has|and|\w+s)\b": "I am married",
    r"\bI(?:'m| am) an only child\b": "I have no sibling",
    r"\bI(?:'m| am) (?:an? )?(?:strict )?(?:vegetarian|vegan)\b": "I don't eat meat",
    rf"{_I_TAKE}(?:steak|beef|pork|bacon|ham|lamb|chicken(?! pox|-))\b": "I eat meat",
    rf"{_I_TAKE}(?:wine|beer|whisky|gin|vodka)s?\b": "I drink alcohol",
    rf"{_I_TAKE}(coffee|tea|milk|wine|beer)s?\b": r"I drink \1",
    r"\bI(?:'m| am) (?:\w+ly )?allergic to (\w+)\W*$": r"I don't eat \1",
    r"^my favou?rite \w+ is ([\w ]+)\W*$": r"I like \1",
    r"\bI prefer (\w+) (?:to|over) (\w+)\W*$": r"My favourite of \1 and \2 is \1",
    rf"^((?-i:[A-Z])\w+) is my ({_ONE_A_PERSON})\W*$": r"My \2 is \1",
    r"\bI work (?:at|for|as)\b": "I am employed",
    r"\bI live (?:in \w+ )?with (?:my (?:wife|husband|partner|parents|family)|(?-i:[A-Z]))": (
        "I don't live alone"
    ),
    **{
        rf"(?:\bmy|{_I} {_HOW_MANY}) (?:{members})s?{_ENDS_A_NOUN}": (f"I have a {kind}")
        for kind, members in _KINDS.items()
    },
}


def _partners(groups: list[list[str]]) -> dict[str, set[str]]:
    partners: dict[str, set[str]] = defaultdict(set)
    for group in groups:
        stems = set(map(stem, group))
        for one in stems:
            partners[one] |= stems - {one}
    return dict(partners)


_OTHER_NAMES = _partners([names.split() for names in _SAME_THINGS.split(",")])
_OPPOSITES = _partners([pair.split(":") for pair in _OPPOSITE_PAIRS.split()])
_PLAINER = {stem(word): stem(plain) for plain, words in _SYNONYMS.items() for word in words.split()}
_DENIED = {stem(word): stem(plain) for plain, words in _DENIALS_OF.items() for word in words.split()}


def plain_term(word: str) -> str:
    """One stem for all the words of a meaning. "Hate" has that of "like", and `is_negative`."""
    root = stem(word)
    return _DENIED.get(root) or _PLAINER.get(root) or min({root, *other_names(word)})


def is_negative(word: str) -> bool:
    return stem(word) in _DENIED


def other_names(word: str) -> set[str]:
    """As stems: "mum" for "mother"."""
    return _OTHER_NAMES.get(stem(word), set())


def opposites(word: str) -> set[str]:
    """As stems, not all of them real words: "shut" and "unopen" for "open"."""
    found = set(_OPPOSITES.get(stem(word), ()))
    for prefix in _NEGATING_PREFIXES:
        root = word.removeprefix(prefix)
        if len(root) > 3:  # "unit" and "dish" negate nothing
            found.add(stem(prefix + word if root == word else root))
    return found


def reworded(clause: str) -> str:
    """In the one wording that the rules compare: "I am a smoker" becomes "I smoke"."""
    for wording, plainer in _REWORDINGS.items():
        clause = re.sub(wording, plainer, clause)
    return clause


def implications(clause: str) -> Iterator[str]:
    """ "My dog is ill" also says "I have a dog"."""
    for wording, implied in _IMPLICATIONS.items():
        if match := re.search(wording, clause, re.IGNORECASE):
            yield match.expand(implied)
