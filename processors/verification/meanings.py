"""The little that the rules know of what words mean: other names, opposites, and what a sentence implies."""

import re
from collections import defaultdict
from collections.abc import Iterator

from errata.processors.verification.words import stem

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

_I = r"\b(?:I|we)(?:'ve| have| own)(?: got)?"
_HOW_MANY = r"(?:an?|\d+|one|two|three|four|five)"
_KINDS = {
    "pet": "dog|cat|puppy|kitten|rabbit|hamster|parrot",
    "sibling": "brother|sister",
    "child": "son|daughter",
}
_IMPLICATIONS = {
    r"^my (\w+) (?:is|are|has|lives|works)\b": r"I have \1",
    r"^my (?:wife|husband) (?:is|has|and|\w+s)\b": "I am married",
    r"\bI(?:'m| am) an only child\b": "I have no sibling",
    r"\bI(?:'m| am) (?:an? )?(?:strict )?(?:vegetarian|vegan)\b": "I don't eat meat",
    r"\bI (?:had|ate|eat) (?:an? |some )?(?:steak|beef|pork|bacon|ham|lamb|chicken)\b": "I eat meat",
    **{
        rf"(?:^my|{_I} {_HOW_MANY}) (?:{members})s?(?=\W*$| (?:is|are|lives|works|and|called|named)\b)": (
            f"I have a {kind}"
        )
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


def implications(clause: str) -> Iterator[str]:
    """ "My dog is ill" also says "I have a dog"."""
    for wording, implied in _IMPLICATIONS.items():
        if match := re.search(wording, clause, re.IGNORECASE):
            yield match.expand(implied)
