"""Waiting for auditors that run beside a test."""

from errata.streams.kafka.work_topics import describe_group
from tests.support.workers import wait_until


def await_auditors(home, work, count):
    """Until that many have been given their partitions."""

    def have_joined():
        group = describe_group(admin, home.settings.kafka, work)
        return group["group_state"] == "Stable" and len(group["members"]) == count

    with home.kafka.admin() as admin:
        wait_until(have_joined, f"{count} auditors share {work}")
