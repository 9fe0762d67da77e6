"""Stands in for a site's controller on MQTT: it follows its unit's commands, and reports back.

It prints each resource's set-point when that changes. A real one would pass it to the device.
"""

import argparse
import contextlib
import json
import os
import threading
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

PERMIT_TIMES = ("not_before", "not_after")
TICK_SECONDS = 0.1
TICKS_IN_A_REPORT = 10

# The command with the highest revision, by its date.
days: dict[str, dict[str, Any]] = {}
lock = threading.Lock()


def subscribe(client: Client, topic: str, *_: object) -> None:
    client.subscribe(f"{topic}/command/+", qos=1)


def take(client: Client, topic: str, message: MQTTMessage) -> None:
    """Answers every command, even one that it has had: the first receipt may have been lost."""
    if not message.payload:  # The gateway has taken a past day off the broker.
        return
    command = json.loads(message.payload)["data"]
    date, revision = command["market_date"], command["permit"]["revision"]
    with lock:
        is_newest = date not in days or days[date]["permit"]["revision"] <= revision
        if is_newest:
            days[date] = command
    receipt = {"market_date": date, "revision": revision, "accepted": is_newest}
    if not is_newest:
        receipt["reason"] = "it holds a higher revision"
    client.publish(f"{topic}/receipt", json.dumps(receipt), qos=1)


def setpoint(resource: str, now: datetime) -> str | None:
    """In MW, or None where the device is to control itself."""
    for command in days.values():
        start, end = (datetime.fromisoformat(command["permit"][it]) for it in PERMIT_TIMES)
        for it in command["setpoints"]:
            if it["resource_id"] == resource and start <= now < end:
                # A permit runs to the end of its day, so count the intervals back from there.
                length = timedelta(minutes=it["mw"]["interval_minutes"])
                mw: str | None = it["mw"]["values"][(now - end) // length]
                return mw
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topic", help="what the unit's topics begin with: vppflow/POOL/UNIT")
    parser.add_argument("resources", nargs="+")
    parser.add_argument("--host", default="localhost")
    parser.add_argument("--port", type=int, default=1883)
    parser.add_argument("--user", help="its password is read from MQTT_PASSWORD")
    parser.add_argument("--ca-file", help="use TLS, and trust these certificates")
    flags = parser.parse_args()

    client = Client(CallbackAPIVersion.VERSION2, userdata=flags.topic)
    client.on_connect = subscribe
    client.on_message = take
    if flags.user:
        client.username_pw_set(flags.user, os.environ["MQTT_PASSWORD"])
    if flags.ca_file:
        client.tls_set(flags.ca_file)
    client.reconnect_delay_set(1, 2)
    client.connect_async(flags.host, flags.port)
    client.loop_start()

    shown: dict[str, str | None] = {}
    ticks = 0
    while True:
        with lock:
            setpoints = {it: setpoint(it, datetime.now(UTC)) for it in flags.resources}
        for resource, mw in setpoints.items():
            if mw != shown.get(resource):
                print(f"{resource}: {f'{mw} MW' if mw else 'its own control'}", flush=True)
        shown = setpoints
        if ticks % TICKS_IN_A_REPORT == 0:
            # At QoS 0, since a reading that waited for the broker would pass for a new one.
            readings = [{"id": it, "mw": mw or "0"} for it, mw in setpoints.items()]
            client.publish(f"{flags.topic}/readings", json.dumps({"resources": readings}))
        ticks += 1
        time.sleep(TICK_SECONDS)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
