"""Prints the alerts of every pool that it has not printed before."""

import argparse
import asyncio
import contextlib
import json
import os

import nats

SERVERS = os.environ.get("VPPFLOW_NATS", "nats://127.0.0.1:4222").split(",")


async def page(follow: bool) -> None:
    async with await nats.connect(SERVERS) as connection:
        # The server remembers under this name how far we have got.
        alerts = await connection.jetstream().pull_subscribe(
            "vpp.out.*.alert", durable="pager", stream="VPP_OUT"
        )
        while follow or (await alerts.consumer_info()).num_pending:
            with contextlib.suppress(TimeoutError):
                for message in await alerts.fetch():
                    pool, alert = message.subject.split(".")[2], json.loads(message.data)["data"]
                    print(pool, alert["state"], alert["severity"], alert["summary"], flush=True)
                    # Only now: a crash repeats an alert, and never loses one.
                    await message.ack_sync()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--follow", action="store_true", help="wait for more, until Ctrl-C")
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(page(parser.parse_args().follow))
