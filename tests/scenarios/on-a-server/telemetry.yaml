# What the plant has said is in the journal, so a worker that starts afresh knows it.
use: ../shared/loop.yaml

---
scenario: A fault and its timers outlast every worker
steps:
  - do: one of two generators runs
  - do: read
    at: $day 08:20
    with: {gateway: north, of: [{id: cheap, mw: 6, fault: tripped}]}
    expect: {DispatchCommand.last: {unit_id: u2, mw: {date: $day, all_day: 0, 08:00-24:00: 6}}}
  - restart: execution
    disk: lost
  - restart: approval
  - do: read
    at: 1m
    with: {gateway: north, of: [{id: cheap, mw: 0}]}
    expect: {types: [InputHandled]}
  - name: It is back 5 minutes after it failed
    advance: 4m
    expect: {DispatchCommand.0: {unit_id: u1, mw: {date: $day, all_day: 6, 08:00-09:00: 0}}}
  - advance: 60m
    expect: {Alert.some: {code: gateway_silent, state: FIRING}}
