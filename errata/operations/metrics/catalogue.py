"""The metrics that are counted from the log: their names, labels and meanings."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

from errata.operations.metrics.tally import BUCKETS_S, SEPARATOR, Tally


class Entry(NamedTuple):
    name: str
    labels: tuple[str, ...]
    meaning: str


COUNTERS = (
    Entry("actions", ("agent", "origin"), "Completed actions."),
    Entry("flags", ("rule", "severity", "origin"), "Flags raised."),
    Entry("mistakes", ("rule", "origin"), "Flags that name a mistake, as in the report."),
    Entry("sessions", ("agent", "origin"), "Sessions that have ended, each once."),
    Entry("session_findings", ("rule", "origin"), "Sessions that broke a rule, even if later mended."),
    Entry(
        "gate_decisions", ("decision", "intervention", "enforced"), "The gate's decisions, fixes and halts."
    ),
    Entry("guidance", ("rule",), "Findings that the gate told an agent of."),
    Entry("ratings", ("rule", "rating"), "People's ratings of findings and of their guidance."),
    Entry("recoveries", ("status", "origin"), "Mistakes that ended repaired or unrepaired."),
    Entry("corrections", ("corrected_by",), "Corrections appended, and those undone."),
    Entry("verdicts", ("judge", "outcome"), "Judges' verdicts."),
    Entry("lessons", ("kind",), "New lessons."),
    Entry("dead_letters", ("origin",), "Messages and rows that could not be read."),
)
GAUGES = (
    Entry("judge_has_say", ("judge", "task"), "1 where a judge may overrule the agent."),
    Entry("judge_accuracy_bound", ("judge", "task"), "The lower bound of a judge's accuracy, from 0 to 1."),
    Entry("judge_trials", ("judge", "task"), "The checked answers in a judge's record."),
    Entry("audit_failures", (), "Actions of the last audited day on which a judge failed."),
    Entry("sensitivity_lowered", ("rule",), "1 while a rule is eased for its false positives."),
)
# An alert on the time of an event fires for the very first one. increase() can't see a series being born.
TIMES = (
    Entry("last_finding", ("rule", "severity"), "When a gate rule last fired on a live action."),
    Entry("last_dead_letter", (), "When a live message last could not be read."),
    Entry("last_audit", (), "When a day was last audited."),
    Entry("unaudited_since", (), "When the first live action since the last audit came."),
    Entry("unlearned_since", (), "When the first live mistake since a lesson last changed came."),
)
HISTOGRAMS = (
    Entry("gate_duration", (), "The time that the gate takes to decide."),
    Entry("judge_duration", ("judge",), "The time that a model takes for a verdict."),
)


def counted(tally: Tally) -> Iterator[Metric]:
    for entries, family_of, suffix in (
        (COUNTERS, CounterMetricFamily, ""),
        (GAUGES, GaugeMetricFamily, ""),
        (TIMES, GaugeMetricFamily, "_timestamp_seconds"),
    ):
        for name, labels, meaning in entries:
            family = family_of(f"errata_{name}{suffix}", meaning, labels=labels)
            for key, value in tally.series.get(name, {}).items():
                family.add_metric(_values(key, labels), value)
            yield family
    yield from (_histogram(tally, entry) for entry in HISTOGRAMS)


def _histogram(tally: Tally, entry: Entry) -> Metric:
    family = HistogramMetricFamily(f"errata_{entry.name}_seconds", entry.meaning, labels=entry.labels)
    bounds = [*map(floatToGoString, BUCKETS_S[entry.name]), "+Inf"]
    # One without labels is there from the start, at zero.
    sums = tally.series.get(f"{entry.name}_sum", {} if entry.labels else {"": 0})
    for key, total_s in sums.items():
        counts = (tally.series.get(f"{entry.name}_{n}", {}).get(key, 0) for n in range(len(bounds)))
        family.add_metric(
            _values(key, entry.labels), list(zip(bounds, accumulate(counts), strict=True)), total_s
        )
    return family


def _values(key: str, labels: tuple[str, ...]) -> list[str]:
    return key.split(SEPARATOR) if labels else []
