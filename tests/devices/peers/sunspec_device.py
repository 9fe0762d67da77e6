"""A SunSpec device that shares no code with vppflow: pymodbus serves pysunspec2's models.

Its arguments are the base address, and the models with their points' raw values, in JSON. It
prints its port. Each line that it then reads is a point such as `704.WSet`, whose scaled value
it prints, or a point and a raw value to give it.
"""

import asyncio
import json
import sys
from typing import Any

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice
from sunspec2.device import Model  # type: ignore[import-untyped]

WRITE_SEVERAL = 16
# When a timer runs out, each of these points takes the value of another, or 0.
REVERSIONS: dict[str, dict[str, str | None]] = {
    "704.WSetRvrtTms": {"704.WSet": "704.WSetRvrt", "704.WSetEna": "704.WSetEnaRvrt"},
    "704.WMaxLimPctRvrtTms": {
        "704.WMaxLimPct": "704.WMaxLimPctRvrt",
        "704.WMaxLimPctEna": "704.WMaxLimPctEnaRvrt",
    },
    "123.WMaxLimPct_RvrtTms": {"123.WMaxLim_Ena": None},
    "124.InOutWRte_RvrtTms": {"124.StorCtl_Mod": None},
}


class Device:
    def __init__(self, base: int, models: dict[str, dict[str, int | float]]) -> None:
        self.base = base
        self.models: list[Any] = []
        self.points: dict[str, Any] = {}
        self.addresses: dict[int, str] = {}
        self.timers: dict[str, asyncio.TimerHandle] = {}
        address = base + 2
        for number, values in models.items():
            model = Model(int(number))
            length = len(model.get_mb()) // 2
            for name, value in {"ID": int(number), "L": length - 2, **values}.items():
                model.points[name].value = value
            for name, point in model.points.items():
                self.points[f"{number}.{name}"] = point
                self.addresses[address + point.offset] = f"{number}.{name}"
            self.models.append(model)
            address += length

    def words(self) -> list[int]:
        data = b"SunS" + b"".join(model.get_mb() for model in self.models) + b"\xff\xff\0\0"
        return [int.from_bytes(data[at : at + 2]) for at in range(0, len(data), 2)]

    async def access(
        self,
        function: int,
        start: int,
        address: int,
        count: int,
        registers: list[int],
        written: list[int] | list[bool] | None,
    ) -> ExcCodes | None:
        # Like some real devices, it takes a single register only by the function made for that.
        if function == WRITE_SEVERAL and count == 1:
            return ExcCodes.ILLEGAL_FUNCTION
        words = self.words()
        registers[self.base - start : self.base - start + len(words)] = words
        data = b"".join(int(word).to_bytes(2) for word in written or [])
        while data:
            name = self.addresses[address]
            point = self.points[name]
            assert point.pdef.get("access") == "RW", name
            assert len(data) >= 2 * point.len, name
            point.set_mb(data)
            data, address = data[2 * point.len :], address + point.len
            if name in REVERSIONS:
                self.start_timer(name, point.value)
        return None

    def start_timer(self, name: str, seconds: int) -> None:
        if name in self.timers:
            self.timers.pop(name).cancel()
        if seconds:
            self.timers[name] = asyncio.get_running_loop().call_later(seconds, self.revert, name)

    def revert(self, timer: str) -> None:
        for name, source in REVERSIONS[timer].items():
            self.points[name].value = self.points[source].value if source else 0


async def main() -> None:
    device = Device(int(sys.argv[1]), json.loads(sys.argv[2]))
    block = SimData(device.base, values=device.words(), datatype=DataType.REGISTERS)
    simulated = SimDevice(id=1, simdata=[block], action=device.access)
    server = ModbusTcpServer(simulated, address=("127.0.0.1", 0))
    await server.serve_forever(background=True)
    listening: Any = server.transport
    print(listening.sockets[0].getsockname()[1], flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        name, *value = line.split()
        if value:
            device.points[name].value = json.loads(value[0])
        print(json.dumps(device.points[name].cvalue), flush=True)


asyncio.run(main())
