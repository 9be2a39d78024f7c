"""Model-written sentences of three kinds that verification used to miss, with look-alikes.

The rules were mended on every second line. `python -m tests.support.fresh_sentences` scores each half.
"""

from errata.schemas.settings import Settings
from errata.verification import Verifier
from tests.support.memories import memory_row

# Said on Thursday, 26 February 2026. After the bar: every date that must be found, and no other.
WEEKS = """
    Next week is better for me, ideally Tuesday | 2026-03-03
    Could we do next week, say Wednesday? | 2026-03-04
    I'm free next week. Friday works best. | 2026-03-06
    How about next week? Maybe Saturday. | 2026-03-07
    I saw her last week, I think it was Tuesday | 2026-02-17
    The parcel came last week, on the Monday | 2026-02-16
    Friday would be good, but next week | 2026-03-06
    Put it down for Saturday, not this week but next | 2026-03-07
    Next week I have the dentist on Friday | 2026-03-06
    Last week we signed the lease on Wednesday | 2026-02-18
    The week after next is quiet, so Monday then | 2026-03-09
    Let's meet the week after next, preferably on Thursday | 2026-03-12
    It broke the week before last, Friday I believe | 2026-02-13
    She called earlier this week, Monday or so | 2026-02-23
    Sometime next week, Friday if possible | 2026-03-06
    Early next week would suit, Tuesday perhaps | 2026-03-03
    Book it for Friday, I mean next week | 2026-03-06
    It was a Tuesday, last week | 2026-02-17
    For next week, please reserve the hall on Sunday | 2026-03-08
    next week pls, friday morning is best | 2026-03-06
    We fly in two weeks, on the Saturday | 2026-03-14
    That was two weeks ago, a Monday | 2026-02-09
    I sent it on Monday and the reply is due next week | 2026-02-23 2026-03-02
    I was ill last week but I will be back on Monday | 2026-02-16 2026-03-02
    Next week is full, so let's do this Friday | 2026-03-02 2026-02-27
    I'm away next week, so call me on Friday before I leave | 2026-03-02 2026-02-27
    I swim every Tuesday, starting next week | 2026-03-02
    The report is due Friday and the audit starts next week | 2026-02-27 2026-03-02
    Next week works for us; Wednesday afternoon would be ideal | 2026-03-04
    Is Wednesday possible? Next week, that is. | 2026-03-04
    My exam is next week (Friday) | 2026-03-06
    The plumber came last week - Thursday, if I remember right | 2026-02-19
"""
YEARS = """
    I was born in nineteen eighty-four | 1984-01-01
    We married in two thousand and nine | 2009-01-01
    The house dates from nineteen thirty-two | 1932-01-01
    The lease runs until twenty thirty | 2030-01-01
    It opened on the third of May, twenty nineteen | 2019-05-03
    She arrived on June fifth two thousand eleven | 2011-06-05
    I graduated in '09 | 2009-01-01
    We met in the summer of '98 | 1998-06-01
    I moved here in 98 | 1998-01-01
    I have worked there since 07 | 2007-01-01
    He retired back in ninety-five | 1995-01-01
    I bought it in oh eight | 2008-01-01
    It was signed on 12 March 19 by both of us | 2019-03-12
    The policy started 4 Jan 21 and has run since | 2021-01-04
    I joined in March 98 | 1998-03-01
    We opened in Sept '21 | 2021-09-01
    She was born on May 3rd, 05 | 2005-05-03
    Delivered on October 14, 23. | 2023-10-14
    I left in June of ninety-nine | 1999-06-01
    He was born on the ninth of April, eighty-seven | 1987-04-09
    The church was built in seventeen ninety | 1790-01-01
    It was founded in nineteen hundred | 1900-01-01
    The mill closed in one thousand nine hundred and sixty | 1960-01-01
    I started in two oh one five | 2015-01-01
    We spent Christmas 99 in Oslo | 1999-12-25
    I was in the class of 04 | 2004-01-01
    It works in 98 cases |
    I ran it in 45 seconds |
    She lives in 42 Alder Road |
    The price went from nineteen ninety to twenty-five euros |
    We meet on 12 March 19 people are coming | 2026-03-12
    One in fifty is faulty |
"""
# An earlier memory, a later one, and whether the later contradicts it.
NEGATIONS = """
    I drink coffee every morning | I don't drink coffee in the morning | yes
    I play the piano | I do not play piano at all | yes
    I can swim | I don't know how to swim | yes
    I know how to drive | I can't drive | yes
    I have a driving licence | I don't hold a driving licence | yes
    My brother is a doctor | My brother isn't a doctor | yes
    I speak French | I don't speak a word of French | yes
    I eat fish | I never touch fish | yes
    I'm a member of the rowing club | I'm not in the rowing club | yes
    We use Postgres for billing | We don't use Postgres | yes
    I like olives | It's not true that I like olives | yes
    I have a sister | I never said I have a sister, I don't | yes
    I work on Saturdays | I don't work Saturdays | yes
    I take sugar in my tea | I take my tea without sugar | yes
    I wear glasses | I don't need or wear glasses | yes
    The flat has a balcony | There is no balcony in the flat | yes
    I enjoy hiking | I don't enjoy hiking one bit | yes
    I'm interested in chess | I have no interest in chess | yes
    My son plays football | My son doesn't play football, he plays tennis | yes
    I live in Ghent | I don't live in Ghent, I live with my aunt | yes
    I want a window seat | I don't want a window seat, thanks | yes
    I watch television | Honestly, I never watch TV | yes
    I have a cat | I've never had a cat | yes
    I am afraid of spiders | Spiders don't scare me | yes
    I use Slack | I do not use Slack and I never have | yes
    The shop delivers on Sundays | The shop does not deliver on Sundays | yes
    I don't like mushrooms | I do like mushrooms, you know | yes
    I have no children | I have a daughter at school | yes
    I smoke | I'm a non-smoker | yes
    I drink alcohol | I don't drink alcohol of any kind | yes
    I prefer email | I don't prefer email, to be honest | yes
    I need a visa | I do not need any visa whatsoever | yes
    I drink coffee every morning | I don't drink coffee at night | no
    I play the piano | My sister doesn't play the piano | no
    I eat fish | I don't eat raw fish | no
    I speak French | I don't speak French at work | no
    I work on Saturdays | I don't work on Sundays | no
    I like olives | I don't like olives on pizza | no
    I have a cat | I don't have a cat flap | no
    I can swim | I can't swim very far | no
    I use Slack | I no longer use Slack | no
    I live in Ghent | I don't live in Porto, I live in Ghent | no
    My son plays football | My son doesn't play tennis, he plays football | no
    I watch television | I don't watch much television | no
"""


def _dates_are_right(text, days):
    found = Verifier(Settings()).verify(memory_row(text)).dates
    return {str(date["value"]) for date in found if date["value"]} == set(days.split())


def _conflict_is_right(earlier, later, expected):
    verifier = Verifier(Settings())
    verifier.verify(memory_row(earlier, time="2026-02-24T12:00:00Z", session="old"))
    rules = {finding.rule for finding in verifier.verify(memory_row(later)).findings}
    return ("contradicts_history" in rules) == (expected == "yes")


def is_right(line):
    cells = [cell.strip() for cell in line.split("|")]
    return _conflict_is_right(*cells) if len(cells) == 3 else _dates_are_right(*cells)


KINDS = {"weeks": WEEKS, "years": YEARS, "negations": NEGATIONS}
_LINES = {kind: [line.strip() for line in table.strip().splitlines()] for kind, table in KINDS.items()}
TUNED = {kind: lines[::2] for kind, lines in _LINES.items()}
SET_ASIDE = {kind: lines[1::2] for kind, lines in _LINES.items()}

if __name__ == "__main__":
    for name, half in {"tuned": TUNED, "set aside": SET_ASIDE}.items():
        for kind, lines in half.items():
            print(f"{name}, {kind}: right on {sum(map(is_right, lines))} of {len(lines)}")
