"""A small support agent, watched by Errata. Its "model" is a table of keywords, so it runs anywhere."""

from pathlib import Path

from errata import Blocked, Errata

errata = Errata("support", version="keywords-1")

INTENTS = {"stolen": "lost_card", "where": "card_arrival", "refund": "refund"}


def classify(user_query: str) -> dict[str, object]:
    found = [intent for word, intent in INTENTS.items() if word in user_query.lower()]
    return {"intent": found[-1] if found else "other", "confidence": 0.9 if len(found) == 1 else 0.5}


@errata.track("file_write", gate=True)
def write_file(path: str, content: str) -> str:
    Path(path).write_text(content)
    return "written"


def main() -> None:
    with errata.session(task="Route customers' questions", user_id="u-9"):
        question = "It was stolen, where do I report it?"
        with errata.action("intent_classification", {"user_query": question}) as action:
            action.output = classify(question)
        errata.feedback(action.action_id, expected={"intent": "lost_card"}, comment="The customer said so.")

    with errata.session(task="Write a script that exports the tickets", cwd=Path.cwd()):
        try:
            write_file("export.py", 'TICKETS = "/home/alice/tickets.csv"\n')
        except Blocked as blocked:
            print(f"Blocked. A real agent would hand this to its model:\n{blocked}")
            write_file("export.py", 'TICKETS = "tickets.csv"\n')

    for correction in errata.corrections():
        print(f"Corrected: {correction.action_id} should be {correction.output}")


if __name__ == "__main__":
    main()
