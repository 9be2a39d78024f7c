"""The questions about whole sessions: did the agent do what it was asked?"""

from collections import defaultdict
from itertools import chain, zip_longest

from errata.auditors.outcomes.ordering import Ordering, Placed, Unlabelled
from errata.processors.effects.reading import is_read
from errata.processors.sessions.stage import begins_a_session
from errata.schemas.events.actions import Action
from errata.schemas.events.sessions import main_session


class SessionTriage:
    """Sees each of a day's actions once."""

    def __init__(self, ordering: Ordering) -> None:
        self._ordering = ordering
        self._actions: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._coding: set[tuple[str, str]] = set()

    def consider(self, action: Action) -> None:
        if action.session_id and begins_a_session(action):
            key = action.agent, main_session(action.agent, action.session_id, action.tags)
            self._actions[key].append(action.action_id)
            if action.action_type != "tool_call" and is_read(action):
                self._coding.add(key)

    def steps_of_coding(self) -> set[str]:
        """Nobody can say whether one `ls` was right, so these are never drawn at random."""
        return {action_id for key in self._coding for action_id in self._actions[key]}

    def worth_asking(self) -> list[Placed]:
        """Those that ended on this day and have no outcome, each agent's likeliest failure first."""
        by_agent: dict[str, list[Unlabelled]] = defaultdict(list)
        for key, action_ids in self._actions.items():
            session = self._ordering.unlabelled(*key)
            judgement = session and session.judgement
            if (
                session
                and judgement
                and judgement.status == "ended"
                and judgement.last_action_id in action_ids
            ):
                by_agent[session.agent].append(session)
        turns = zip_longest(*(self._ordering.in_order(by_agent[agent]) for agent in sorted(by_agent)))
        return [placed for placed in chain.from_iterable(turns) if placed]
