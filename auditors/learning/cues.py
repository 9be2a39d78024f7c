"""The words of a task, by which a lesson is matched to the next task like it."""

import math
import re
from collections import Counter
from typing import Any

MAX_TASK_WORDS = 80
MAX_CUES = 12

_WORD = re.compile(r"[^\W\d_]{3,20}")
_COMMON = re.compile(
    "the|and|for|that|this|with|from|have|has|are|was|were|not|but|you|your|can|will|when|what|how|why|does"
    "|did|its|into|there|their|should|would|could|about|which|been|also|then|than|use|using"
)


def words_of(value: Any, limit: int = MAX_TASK_WORDS) -> list[str]:
    """The distinct words of a text, or of the texts in a JSON value, commonest first."""
    counts = Counter(
        word for word in _WORD.findall(_text(value)[:20_000].lower()) if not _COMMON.fullmatch(word)
    )
    return [word for word, _ in counts.most_common(limit)]


def telling_words(
    counts: dict[str, int], occurrences: int, everywhere: dict[str, int], tasks: int
) -> list[str]:
    """Those that recur in a lesson's tasks, and at least twice as often as in all tasks."""
    weights = {}
    for word, count in counts.items():
        lift = (count / occurrences) / ((everywhere.get(word, 0) + 1) / (tasks + 2))
        if count >= max(2, occurrences / 4) and (lift >= 2 or not tasks):
            weights[word] = count * math.log(1 + lift)
    return sorted(weights, key=lambda word: (-weights[word], word))[:MAX_CUES]


def count_in(counts: dict[str, int], words: list[str], limit: int) -> None:
    """Past twice `limit` words, only the commonest `limit` are kept."""
    for word in words:
        counts[word] = counts.get(word, 0) + 1
    if len(counts) > 2 * limit:
        kept = Counter(counts).most_common(limit)
        counts.clear()
        counts.update(kept)


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_text, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""
