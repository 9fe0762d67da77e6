"""Publishes an input to a pool, and waits for its result."""

import argparse
import asyncio
import json
import os
import sys
from pathlib import Path

import nats
from nats.js.api import DeliverPolicy

SERVERS = os.environ.get("VPPFLOW_NATS", "nats://127.0.0.1:4222").split(",")
PATIENCE_SECONDS = 30


async def publish(pool: str, kind: str, body: bytes) -> bool:
    """Returns whether the pool has the input, now or from before."""
    async with await nats.connect(SERVERS, max_reconnect_attempts=2) as connection:
        jetstream = connection.jetstream()
        # Before publishing, so that the result cannot come first.
        results = await jetstream.subscribe(
            f"vpp.out.{pool}.result",
            stream="VPP_OUT",
            ordered_consumer=True,
            deliver_policy=DeliverPolicy.NEW,
        )
        # Once this returns, the input is stored and will be decided, even if no worker runs now.
        ack = await jetstream.publish(f"vpp.in.{pool}.{kind}", body)

        while True:
            message = await results.next_msg(PATIENCE_SECONDS)
            if (message.headers or {}).get("Vpp-Input-Seq") == str(ack.seq):
                break

    event = json.loads(message.data)
    print(event["data"]["outcome"], event["cause"])
    if error := event["data"].get("error"):
        print(f"{error['code']}: {error['message']}", file=sys.stderr)
    return error is None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool")
    parser.add_argument("kind", help="such as award")
    parser.add_argument("file", type=Path, help="the input, as JSON")
    arguments = parser.parse_args()
    taken = asyncio.run(publish(arguments.pool, arguments.kind, arguments.file.read_bytes()))
    sys.exit(0 if taken else 1)
