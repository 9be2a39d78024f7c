"""Sharing the night's judging and embedding with `errata auditor` processes, over Kafka.

The home keeps the plan, the budgets and the trust, and is alone in writing to the log. An auditor only
answers, so one that dies or answers twice can neither lose nor double a verdict.
"""
