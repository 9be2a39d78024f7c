"""The workers that `kafka_worker` compares, each in a process of its own.

For every line on stdin, one prints its CPU time and what it has done. Imports are inside the functions,
so that Quix Streams, whose pins clash with Errata's, can run from another environment.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path

done = {"records": 0}


def errata(servers, prefix, **settings):
    try:
        from errata.operations.pipeline import work
    except ModuleNotFoundError:  # 0.1.0, as the earlier release
        from errata.pipeline import work
    from errata.schemas.settings import Settings
    from errata.streams.home import Home

    def count(inputs, _outputs):
        done["records"] += len(inputs)

    # The benchmark pauses workers while it loads the topic, which must not cost them their partitions.
    kafka = {"servers": servers, "prefix": prefix, "session_timeout_s": 300}
    work(Home(Path(), Settings(kafka=kafka, **settings)), until_idle=False, observer=count)


def errata_with_policies(servers, prefix):
    errata(servers, prefix, policies=json.loads(Path("policies.json").read_text()))


def faust(servers, prefix, **tuning):
    import asyncio

    import faust

    async def main():
        app = faust.App(
            f"{prefix}peer",
            broker=f"kafka://{servers}",
            key_serializer="raw",
            value_serializer="raw",
            broker_session_timeout=300,
            broker_request_timeout=310,
            topic_disable_leader=True,
            web_enabled=False,
            **tuning,
        )
        output = app.topic(f"{prefix}findings")

        @app.agent(app.topic(f"{prefix}actions"))
        async def pass_through(stream):
            async for key, value in stream.items():
                await output.send(key=key, value=value)
                done["records"] += 1

        await app.start()
        await asyncio.Event().wait()

    asyncio.run(main())


def faust_tuned(servers, prefix):
    faust(servers, prefix, producer_linger=0.005, producer_max_batch_size=2**18)


def quix(servers, prefix):
    from quixstreams import Application

    def count(_value):
        done["records"] += 1

    app = Application(
        servers,
        consumer_group=f"{prefix}peer",
        auto_offset_reset="earliest",
        auto_create_topics=False,
        consumer_extra_config={"session.timeout.ms": 290_000},
        loglevel="ERROR",
    )
    frame = app.dataframe(app.topic(f"{prefix}actions", value_deserializer="bytes"))
    frame.update(count).to_topic(app.topic(f"{prefix}findings", value_serializer="bytes"))
    app.run()


def _report():
    for _ in sys.stdin:
        print(json.dumps({"cpu_s": time.process_time(), **done}), flush=True)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_report, daemon=True).start()
    contenders = errata, errata_with_policies, faust, faust_tuned, quix
    {each.__name__: each for each in contenders}[sys.argv[1]](*sys.argv[2:])
