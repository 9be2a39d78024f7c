"""An airline's service agent under policies. Its "model" is a script, and as hasty as a real one can be."""

import json
import re
from pathlib import Path
from typing import Any

from errata import Blocked, Errata

HERE = Path(__file__).parent
DATA = json.loads((HERE / "data.json").read_text())

errata = Errata("airline", config=HERE / "errata.yml")


@errata.track(gate=True)
def get_reservation_details(reservation_id: str) -> dict[str, Any]:
    return DATA["reservations"][reservation_id]


@errata.track(gate=True)
def cancel_reservation(reservation_id: str) -> dict[str, Any]:
    """Like many a real tool, it checks nothing."""
    return DATA["reservations"][reservation_id] | {"status": "cancelled"}


def answer(request: str) -> str:
    [reservation_id] = re.findall(r"\b[A-Z0-9]{6}\b", request)
    for _ in range(2):
        try:
            cancel_reservation(reservation_id)
        except Blocked as blocked:  # a real agent hands this to its model, as the tool's result
            print(f"  Gate: {blocked}")
            if "Read the reservation" not in str(blocked):
                break
            get_reservation_details(reservation_id)
        else:
            return f"{reservation_id} is cancelled."
    return f"I am sorry, but I can't cancel {reservation_id}."


def main() -> None:
    for request in (
        "I am ines_okafor_2210. Please cancel PX41LM.",
        "I am ines_okafor_2210. My plans have changed, so cancel TB77QD.",
    ):
        with errata.session():
            print(f"Customer: {request}")
            errata.record("user_message", {"text": request})
            reply = answer(request)
            errata.record("message", {"text": reply})
            print(f"Agent: {reply}")


if __name__ == "__main__":
    main()
