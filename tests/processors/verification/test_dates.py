from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from errata.processors.verification.dates import find_dates
from errata.processors.verification.dates.parser import GRAMMAR

THURSDAY = datetime(2026, 2, 26, 12, tzinfo=UTC)


def values(text, **options):
    return [str(phrase.reading.value) for phrase in find_dates(text, THURSDAY, **options)]


def table(rows):
    return [tuple(cell.strip() for cell in line.split("|")) for line in rows.strip().splitlines()]


MEANINGS = """
    yesterday | 2026-02-25
    last night | 2026-02-25
    last Monday | 2026-02-23
    next Friday | 2026-03-06
    next week | 2026-03-02
    two weeks ago | 2026-02-12
    next month | 2026-03-26
    2019 | 2019-01-01
    I graduated in 2019 | 2019-01-01
    last year | 2025-01-01
    earlier today | 2026-02-26
    this morning | 2026-02-26
    tomorrow evening | 2026-02-27
    the day before yesterday | 2026-02-24
    the night before last | 2026-02-24
    the day after tomorrow | 2026-02-28
    a week ago yesterday | 2026-02-18
    a fortnight ago | 2026-02-12
    twenty-one days ago | 2026-02-05
    a year and two months ago | 2024-12-26
    in three days' time | 2026-03-01
    I leave in 10 days | 2026-03-08
    a week from tomorrow | 2026-03-06
    a week on Monday | 2026-03-09
    three days before Christmas 2025 | 2025-12-22
    five days later | 2026-03-03
    in two working days | 2026-03-02
    14 hours ago | 2026-02-25
    in 30 minutes | 2026-02-26
    within two weeks | 2026-02-26
    in the past ten days | 2026-02-16
    about three weeks ago | 2026-02-05
    in roughly a week | 2026-03-05
    I saw her on Monday | 2026-02-23
    I will see her on Monday | 2026-03-02
    I am tired and will rest on Tuesday | 2026-03-03
    on Thursday | 2026-02-26
    this Saturday | 2026-02-28
    this coming Monday | 2026-03-02
    this past Friday | 2026-02-20
    Tuesday of next week | 2026-03-03
    last week on Wednesday | 2026-02-18
    the Friday after next | 2026-03-13
    the Monday before last | 2026-02-16
    the Monday after Easter 2026 | 2026-04-06
    two Sundays from now | 2026-03-08
    three Mondays ago | 2026-02-09
    Monday, two weeks from now | 2026-03-09
    in two weeks on Friday | 2026-03-13
    two weeks ago on Monday | 2026-02-09
    last weekend | 2026-02-21
    I hiked over the weekend | 2026-02-21
    the week before last | 2026-02-09
    the month after next | 2026-04-01
    next quarter | 2026-04-01
    last summer | 2025-06-01
    the summer of 2019 | 2019-06-01
    I will move in the spring | 2026-03-01
    I was there in May | 2025-05-01
    next April | 2026-04-01
    March 2024 | 2024-03-01
    June last year | 2025-06-01
    mid-June 2026 | 2026-06-10
    the end of the month | 2026-02-28
    the last day of next month | 2026-03-31
    the last day of the year | 2026-12-31
    the last day of February 2028 | 2028-02-29
    Monday week | 2026-03-09
    send it by the end of the day | 2026-02-26
    the next business day | 2026-02-27
    this time last year | 2025-02-26
    this day next week | 2026-03-05
    in a hundred and one days | 2026-06-07
    a year and a half ago | 2024-08-26
    I will be back Sat | 2026-02-28
    I will pay on 12th | 2026-03-12
    I will go on Friday the 13th | 2026-03-13
    next Monday the 2nd | 2026-03-02
    3 May 2025 | 2025-05-03
    May 3rd, 2025 | 2025-05-03
    Sept. 9, 2021 | 2021-09-09
    the twenty-third of June, nineteen eighty-four | 1984-06-23
    2 August two thousand and five | 2005-08-02
    6 March '98 | 1998-03-06
    2024 Nov 5 | 2024-11-05
    I was there on 3 May | 2025-05-03
    I will be there on May 3 at 10 | 2026-05-03
    on May 3, 15 people came | 2025-05-03
    I was born on 29 February | 2024-02-29
    4 July next year | 2027-07-04
    October 2 of last year | 2025-10-02
    from 3 to 5 March | 2026-03-03
    March 3 through 5, 2027 | 2027-03-03
    Friday the 13th | 2026-02-13
    I paid on the 20th | 2026-02-20
    I will pay on the 2nd at 9am | 2026-03-02
    the 5th of next month | 2026-03-05
    last month on the 9th | 2026-01-09
    the second Tuesday of next month | 2026-03-10
    the last Friday of the month | 2026-02-27
    the first Monday in September 2026 | 2026-09-07
    the last Sunday of March | 2026-03-29
    2025-11-30T09:15:00Z | 2025-11-30
    03/04/2026 | 2026-03-04
    21/04/2026 | 2026-04-21
    21.04.2026 | 2026-04-21
    2020-23-Sep | 2020-09-23
    Sep 2020 23 | 2020-09-23
    I was born Mar 5, 87 | 1987-03-05
    half a year ago | 2025-08-26
    7-Jan-25 | 2025-01-07
    backup_20251130.tar | 2025-11-30
    Monday 2/23/2026 | 2026-02-23
    it is due 3/14 | 2026-03-14
    last Christmas | 2025-12-25
    New Year's Eve 2025 | 2025-12-31
    Thanksgiving this year | 2026-11-26
    Good Friday 2038 | 2038-04-23
    sometime on Friday | 2026-02-27
    I moved in two weeks ago | 2026-02-12
    it is what I paid for three days ago | 2026-02-23
    I checked in 14 hours ago | 2026-02-25
    the meeting is on Tuesday | 2026-03-03
    my exam is on January 20 | 2027-01-20
    I am off sick since Monday | 2026-02-23
    I will go this Monday | 2026-03-02
    I saw him on Thursday | 2026-02-19
    I will see him on Thursday | 2026-03-05
    Dentist on Monday | 2026-03-02
    we met in the autumn of 2009 | 2009-09-01
    I saw it the week before Christmas | 2025-12-18
    on Monday next | 2026-03-02
    I fly a week tomorrow | 2026-03-06
    10–14 June 2026 | 2026-06-10
    it was in Jan '24 | 2024-01-01
    it expires 12/2027 | 2027-12-01
    it began in 2025-11 | 2025-11-01
    we will launch in Q3 | 2026-07-01
    the second quarter of 2027 | 2027-04-01
    the last week of March 2026 | 2026-03-25
"""


@pytest.mark.parametrize(("text", "day"), table(MEANINGS))
def test_a_phrase_has_its_likeliest_day(text, day):
    assert values(text) == [day]


@pytest.mark.parametrize(
    "text",
    [
        *("recently", "a while ago", "in a few days", "sometime next month", "sometime last year", "soon"),
        *(
            "the other day",
            "a couple of weeks ago",
            "years ago",
            "two or three days ago",
            "one of these days",
        ),
        *("a week or so ago", "some time ago", "not long ago", "every Monday", "I finished it in three days"),
        *("sometime in March", "I have lived here for two years", "I ran it in 30 minutes"),
    ],
)
def test_vague_words_are_a_phrase_with_no_day(text):
    assert values(text) == ["None"]


@pytest.mark.parametrize(
    "text",
    [
        *("I may go", "We march at dawn", "I sat in the sun", "April called June", "It costs $2019"),
        *("Python 3.11.7", "version 1.2.2020", "the host 10.1.12.5", "Add 1/2 of the milk", "open 24/7"),
        *("on the 5th floor", "a flight of 2000 miles", "call 555-123-4567", "room 2019", "30 February 2026"),
        *("my first day at work", "the second one", "I won 3-1", "it runs on port 8080", "at 10:30"),
        *("I paid for 1/2 a pie", "I came in 5th", "I live on 5th Avenue"),
        *("the last day of school", "I rate it 4/5", "those two may leave", "13/13/2026", "a day off"),
        *("I read the Sunday Times", "I paid for 2000 stamps", "I sat 3 exams"),
    ],
)
def test_look_alikes_are_no_dates(text):
    assert values(text) == []


@pytest.mark.parametrize(
    ("text", "allowed", "refused"),
    table("""
        next Friday | 2026-02-27 2026-03-06 | 2026-02-26 2026-03-13
        last year | 2025-01-01 2025-07-19 2025-12-31 | 2024-12-31 2026-01-01
        next week | 2026-03-02 2026-03-08 | 2026-03-01 2026-03-09
        next month | 2026-03-01 2026-03-31 | 2026-02-28 2026-04-01
        in 2019 | 2019-08-08 | 2020-01-01
        two weeks ago | 2026-02-12 | 2026-02-13 2026-02-19
        about two weeks ago | 2026-02-10 2026-02-14 | 2026-02-19
        three years ago | 2023-02-26 2023-10-01 | 2024-02-26
    """),
)
def test_every_fair_reading_is_allowed_and_no_other(text, allowed, refused):
    (phrase,) = find_dates(text, THURSDAY)
    assert all(phrase.reading.allows(date.fromisoformat(day)) for day in allowed.split())
    assert not any(phrase.reading.allows(date.fromisoformat(day)) for day in refused.split())


def test_day_first_is_a_setting_that_leaves_iso_alone():
    assert values("03/04/2026, 2026-03-04, 04/21/2026", day_first=True) == [
        "2026-04-03",
        "2026-03-04",
        "2026-04-21",
    ]


def test_each_sentence_has_its_own_tense_and_no_phrase_spans_two():
    assert values("I called on Monday. I will call on Monday. It was 3. May came.") == [
        "2026-02-23",
        "2026-03-02",
    ]


@given(st.dates(date(1900, 1, 1), date(2199, 12, 31)))
def test_any_day_is_read_back_from_the_usual_ways_to_write_it(day):
    for form in ("%Y-%m-%d", "%m/%d/%Y", "%d %B %Y", "%A, %b %d, %Y", "%d-%b-%Y"):
        assert values(f"It was on {day:{form}}.") == [str(day)]


WORDS = sorted(
    {word for rule in GRAMMAR.rules for item in rule.items if not item.part for word in item.words}
)
PIECES = [
    *WORDS,
    "May",
    "Friday",
    "31",
    "9999",
    "0",
    "5th",
    "2/30",
    "Easter",
    "2026",
    "winter",
    "end",
    "ſ",
    "²",
]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map(" ".join),
    st.datetimes(datetime(1900, 1, 1), datetime(9000, 1, 1)),  # noqa: DTZ001
)
def test_any_words_give_phrases_in_order_that_allow_their_own_value(text, said_at):
    end = 0
    for phrase in find_dates(text, said_at):
        assert end <= phrase.start < phrase.end
        assert phrase.reading.value is None or phrase.reading.allows(phrase.reading.value)
        end = phrase.end
