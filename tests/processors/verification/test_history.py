import pytest

from errata.processors.stream import StreamProcessor
from errata.processors.verification.history import MAX_KEYS, History
from errata.schemas.settings import Settings
from errata.verification import Verifier
from tests.support.builders import action
from tests.support.memories import memory_row

TUESDAY = "2026-02-24T12:00:00Z"


def last_rules(*rows, **settings):
    verifier = Verifier(Settings(verification=settings))
    return [finding.rule for finding in [verifier.verify(row) for row in rows][-1].findings]


def after(*texts):
    return last_rules(
        *(memory_row(text, time=TUESDAY, session="old") for text in texts[:-1]), memory_row(texts[-1])
    )


@pytest.mark.parametrize(
    "texts",
    [
        "I am allergic to shellfish | I'm not allergic to shellfish",
        "I have no allergy to shellfish | I am severely allergic to shellfish",
        "I don't eat meat | I eat meat every day",
        "I love jazz | I hate jazz",
        "I like jazz | I can't stand jazz",
        "I have a dog | I don't have a dog",
        "I own a car | I don't have a car",
        "I am married | I am single",
        "I have never been to Peru | I have been to Peru twice",
        "I have never visited Peru | I visited Peru",
        "I have never been to Peru | I went to Peru last year",
        "I live in Ghent | I live in Porto",
        "I live in Ghent with my aunt | I'm based in Porto",
        "I live at 14 Alder Road | I live at 9 Birch Lane",
        "I work at Norvik | I work for Halden",
        "I work as a nurse | I work as a pilot",
        "I was born in 1990 | I was born in 1985",
        "I was born in Ghent | I was born in Porto",
        "I am 34 years old | I'm 41",
        "I have two children | I have three kids",
        "I have two children | I have no children",
        "My dog is called Pip | My dog is called Rex",
        "My dog's name is Pip | My dog's name is Rex",
        "My manager is Lea | My manager is Bruno",
        "My favourite colour is green | My favourite colour is red",
        "My birthday is on 3 May | My birthday is on 9 June",
        "My sister lives in Ghent | My sister lives in Porto",
        "The rent is 900 euros | The rent is 1200 euros",
        "I paid the rent | I didn't pay the rent",
        "I swam today | I didn't swim on Tuesday",
        "I live in Ghent | I moved to Porto | I live in Ghent",
        "I like tea but I don't drink coffee | I drink coffee",
        "I am allergic to nuts and shellfish | I am not allergic to nuts",
        "My office is in Leeds | My office is in York",
        "My home is in Ghent | I live in Porto",
        "i live in ghent | i live in porto",
        "Our database is Postgres | Our database is MySQL",
        "My car is blue | My car is red",
        "I'm left-handed | I'm not left-handed",
        "I am a vegetarian | I am not a vegetarian",
        "I smoke | No, I don't smoke",
        "I smoke | I don't smoke and never have",
        "I don't smoke | I am a smoker",
        "I am a nurse | I work as a pilot",
        "I'm a nurse | I'm not a nurse",
        "Bruno is my brother | Bruno is my cousin",
        "My dog is called Pip | My dog's name is Rex",
        "I drive a Honda | I drive a Fiat",
        "I am left-handed | I am right-handed",
        "I do not own a car | My car is a red Fiat",
        "I have no pets | I have a dog",
        "I am an only child | My sister lives in Ghent",
        "My wife is Lea | I am not married",
        "I am vegan | I had steak",
        "I never drink alcohol | I drink wine every evening",
        "I am allergic to peanuts | I eat peanuts every day",
        "I am not allergic to anything | I am allergic to cats",
        "I am taking insulin | I am not taking insulin",
        "My blood type is A | My blood type is O",
        "My email is ines@example.com | My email is duarte@example.org",
        "The lease ends in August | The lease ends in November",
        "The API listens on port 8080 | The API listens on port 9090",
        "The project is written in Rust | The project is written in Go",
        "I prefer tea to coffee | I prefer coffee to tea",
        "Theo is my manager | Priya is my manager",
        "I am unemployed | I work at Halden",
        "My mum is called Rosa | My mother's name is Elena",
        "I live in Spain | I live in Norway",
        "I have never flown | I flew to Madrid last week",
        "I have no children | I picked up my daughter from school",
        "I have been vegan for years | I am not vegan",
        "I am not allergic to cats | I have a cat allergy",
    ],
)
def test_a_conflict_with_the_users_own_words_fails(texts):
    assert after(*texts.split(" | ")) == ["contradicts_history"]


@pytest.mark.parametrize(
    "texts",
    [
        "I live in Ghent | I moved to Porto",
        "I live in Ghent | I live in Porto now",
        "I live in Ghent | I moved to Porto | I live in Porto",
        "I live in Ghent | I have moved house | I live in Porto",
        "I work at Norvik | I quit Norvik | I work at Halden",
        "I eat meat | I don't eat meat anymore",
        "I smoke | I no longer smoke",
        "I live in Ghent | I used to live in Porto",
        "I live in Ghent | I lived in Porto",
        "I live in Ghent | I live in a flat",
        "I live in Ghent | I live in Ghent, Belgium",
        "I live in Ghent | I don't live in Porto",
        "I live in Ghent | My sister lives in Porto",
        "I was born in Ghent | I was born in 1990",
        "I am allergic to nuts | I am not allergic to shellfish",
        "My sister is allergic to nuts | I am not allergic to nuts",
        "I am allergic to nuts | Bruno is not allergic to nuts",
        "I am allergic to nuts | Am I not allergic to nuts?",
        "I like tea | I don't like cold tea",
        "I like tea | I love tea",
        "I like tea | I like coffee",
        "I hate jazz | I don't like jazz",
        "I have two children | I have three cats",
        "I swam today | I didn't swim today",
        "I haven't paid the rent | I paid the rent",
        "I might like jazz | I don't like jazz",
        "My friend is Lea | My friend is Bruno",
        "I work at Norvik | I work at home on Fridays",
        "I bought 2 lamps | I bought 3 lamps",
        "I have a meeting at 3 | I have a meeting at 5",
        "I have no dog | I like dogs",
        "My car is blue | My car is fast",
        "My sister is in Leeds | My sister is in York",
        "I am tired | I am not tired",
        "I smoke | No, I smoke",
        "I drink tea | I never go without tea",
        "I am a nurse | I am a runner",
        "Bruno is my brother | Lea is my cousin",
        "I have no car | I bought a car | My car is red",
        "My dog is ill | My dog died | I have no dog",
        "I have no pets | I have a cat allergy",
        "I have a dog | I don't have a cat",
        "I am vegetarian | I am not vegan",
        "I am vegan | I cooked steak for Bruno",
        "I live in Ghent | I live in Porto since the move",
        "I live in Porto | I live in Portugal",
        "I live in Leeds | I live on Alder Road",
        "Ana is my student | Theo is my student",
        "I sold my car | I have no car",
        "I haven't seen Dune | I saw Dune last night",
        "I don't like running | I like running shoes",
        "I don't have a dog | I have a dog bed to sell",
        "She lives in Ghent | She lives in Porto",
        "It costs 40 euros | It costs 90 euros",
        "The build is failing | The build is not failing",
        "I work at Norvik | I also work for Halden",
        "I have never been to Peru | I will visit Peru",
        "My birthday is in May | My birthday is on 3 May",
        "I prefer tea to coffee | I prefer tea over coffee",
    ],
)
def test_a_change_or_a_different_matter_is_no_conflict(texts):
    assert after(*texts.split(" | ")) == []


def test_history_is_one_users_last_seven_days():
    denial = memory_row("I don't eat meat")
    assert last_rules(memory_row("I eat meat", time="2026-02-19T12:00:00Z"), denial) == [
        "contradicts_history"
    ]
    assert last_rules(memory_row("I eat meat", time="2026-02-19T11:59:00Z"), denial) == []
    assert last_rules(memory_row("I eat meat", time="2026-02-27T12:00:00Z"), denial) == []
    assert last_rules(memory_row("I eat meat", time=TUESDAY, user="bruno"), denial) == []


def test_a_fact_is_found_behind_many_later_memories():
    chatter = [memory_row(f"I like novel {number}", time=TUESDAY) for number in range(100)]
    rows = [memory_row("I like jazz", time=TUESDAY), *chatter, memory_row("I hate jazz")]
    assert last_rules(*rows) == ["contradicts_history"]
    assert last_rules(*rows, history_memories=50) == []


def test_content_may_draw_on_its_own_session_and_no_other():
    mixed = memory_row("I had soup", content="Ines had soup and restarted the billing cluster")
    said = "I restarted the billing cluster"
    assert last_rules(memory_row(said, time=TUESDAY, session="work"), mixed) == ["context_mixing"]
    assert last_rules(memory_row(said, time=TUESDAY), mixed) == []


def test_the_streams_state_is_bounded_and_survives_a_checkpoint():
    settings = Settings(verification={"history_memories": 5})
    processor = StreamProcessor(settings)

    def said(text):
        row = memory_row(text)
        return action(action_type="memory_write", input=row["input"], output=row["output"])

    state = processor.start()
    for text in [*(f"I read novel {number}" for number in range(300)), "I live in Ghent"]:
        processor.step(state, said(text))
    (history,) = (stage for stage in state.stages if isinstance(stage, History))
    assert len(history.memories) == 5
    assert len(history.index) <= 5 * MAX_KEYS
    _, events = processor.step(processor.load(processor.dump(state)), said("I live in Porto"))
    assert "contradicts_history" in [getattr(event, "rule", None) for event in events]
