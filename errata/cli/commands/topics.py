"""List the Kafka topics and rights that Errata needs.

Errata creates missing topics by itself. Where it may not, hand this list to whoever runs the cluster.
It is made from the settings alone, with no connection. `Delete` is needed only by `prune`, and
`DescribeConfigs` only by `doctor`.
"""

from argparse import ArgumentParser, Namespace
from shlex import join, quote

from errata.cli.context import settings_of
from errata.cli.output import Row, add_format, print_rows
from errata.schemas.events.base import Topic
from errata.schemas.settings import Settings


def configure(parser: ArgumentParser) -> None:
    add_format(parser)
    parser.add_argument(
        "--script", action="store_true", help="print kafka-topics.sh and kafka-acls.sh commands instead"
    )
    parser.add_argument("--auditors", action="store_true", help="with those that `errata auditor` needs")


def run(args: Namespace) -> int:
    settings = settings_of(args)
    needs = _needs(settings) + (_auditors_needs(settings) if args.auditors else [])
    if args.script:
        print(_script(settings, needs))
    else:
        print_rows(needs if args.format == "jsonl" else map(_flat, needs), args.format)
    return 0


def _needs(settings: Settings) -> list[Row]:
    from errata.streams.kafka.topics import plan

    topics = [{"resource": "topic", **vars(plan(topic, settings))} for topic in Topic]
    return [*topics, _group(settings.kafka.group_name)]


def _auditors_needs(settings: Settings) -> list[Row]:
    from errata.streams.kafka.work_topics import Work, plans, requests_name

    topics = [{"resource": "topic", **vars(plan)} for plan in plans(settings)]
    return [*topics, *(_group(requests_name(settings.kafka, work)) for work in Work)]


def _group(name: str) -> Row:
    return {"resource": "group", "name": name, "rights": ("Read",)}


def _flat(need: Row) -> Row:
    return {**need, "rights": ",".join(need["rights"]), "configs": " ".join(_configs(need))}


def _configs(need: Row) -> list[str]:
    return [f"{key}={value}" for key, value in need.get("configs", {}).items()]


def _script(settings: Settings, needs: list[Row]) -> str:
    kafka = settings.kafka
    server = ["--bootstrap-server", kafka.servers or "localhost:9092"]
    principal = f"User:{kafka.sasl.username if kafka.sasl else 'errata'}"
    lines = [
        "#!/bin/sh",
        "# Arguments, such as --command-config admin.properties, are passed on to Kafka's tools.",
        "set -eu",
        f"principal={quote(principal)}",
    ]
    for need in needs:
        target = [*server, f"--{need['resource']}", need["name"]]
        if need["resource"] == "topic":
            shape = [
                "--partitions",
                str(need["partitions"]),
                "--replication-factor",
                str(need["replication"]),
            ]
            configs = _repeated("--config", _configs(need))
            lines.append(f'kafka-topics.sh "$@" --create --if-not-exists {join(target + shape + configs)}')
        rights = _repeated("--operation", need["rights"])
        lines.append(f'kafka-acls.sh "$@" --add --allow-principal "$principal" {join(target + rights)}')
    return "\n".join(lines)


def _repeated(flag: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]
