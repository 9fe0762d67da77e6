# A silent unit may still be following its permit. It gets no new work, and is counted on for what
# it last accepted.
use: ../shared/loop.yaml

---
scenario: A unit whose telemetry stops keeps its work, and gets no more
steps:
  - do: one of two generators runs
  - do: read
    at: $day 08:00
    with: {of: [{id: cheap, mw: 6}]}
  - advance: 124m
    expect: {Alert: none}
  - name: Two intervals and 5 minutes. The other unit never sent any, and is not missed.
    advance: 1m
    expect: {Alert: {code: unit_silent, key: drill/unit_silent/u1}, ProposalCreated: none, DispatchCommand: none}
  - name: It has 4 MW to spare, and is the cheaper
    do: award
    at: $day 11:00
    with: {mw: {all_day: 6, 12:00-24:00: 9}}
    expect:
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 6}}
        - {unit_id: u2, mw: {date: $day, all_day: 0, 12:00-24:00: 3}}
  - name: Readings that are as old as that do not bring it back
    do: read
    at: $day 13:00
    with: {measured: $day 09:00, of: [{id: cheap, mw: 6}]}
    expect: {Alert: none, ProposalCreated: none}
  - do: read
    with: {of: [{id: cheap}]}
    expect:
      Alert: {code: unit_silent, state: RESOLVED}
      DispatchCommand.0: {unit_id: u1, mw: {date: $day, all_day: 6, 13:00-24:00: 9}}

---
scenario: A silent gateway pages for its units, until it is back without them
steps:
  - do: one of two generators runs
  - do: read
    at: $day 08:00
    with: {gateway: north, of: [{id: cheap, mw: 6}, {id: dear, mw: 0}]}
  - advance: 64m
    expect: {Alert: {code: gateway_silent, state: FIRING}}
  - advance: 61m
    expect: {Alert: none}
  - do: read
    at: $day 12:00
    with: {gateway: north, of: [{id: dear, mw: 0}]}
    expect: {Alert: {code: gateway_silent, state: RESOLVED}}
  - advance: 10m
    expect: {Alert.0.key: drill/unit_silent/u1}
  - name: After a week they are taken to be gone
    advance: 8d
    expect: {Alert.some: {key: drill/unit_silent/u1, state: RESOLVED}}

---
scenario: A silent solar park keeps the battery that relieves its line
steps:
  - do: set up
    with:
      connections: [{id: line, export_mw: 3}]
      fleet:
        - {id: park, unit_id: u1, kind: GENERATOR, max_mw: {all_day: 0, 12:00-13:00: 5}, cost_per_mwh: 0, connection_id: line}
        - {id: b, unit_id: ub, kind: STORAGE, max_mw: 2, min_mw: -2, cost_per_mwh: 10, connection_id: line, energy: {capacity_mwh: 2, initial_mwh: 0, round_trip_efficiency: 1}}
        - $dear
  - do: award
    with: {mw: {all_day: 0, 12:00-13:00: 3, 18:00-19:00: 2}}
  - do: read
    at: $day 08:00
    with: {of: [{id: park, mw: 0}]}
  - advance: 3h
    expect: {Alert.code: unit_silent, DispatchCommand: none}
  - do: award
    with: {mw: {all_day: 0, 12:00-13:00: 4, 18:00-19:00: 2}}
    expect:
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 0, 12:00-13:00: 5}}
        - {unit_id: u2, mw: {date: $day, all_day: 0, 12:00-13:00: 1}}
        - {unit_id: ub, mw: {date: $day, all_day: 0, 12:00-13:00: -2, 18:00-19:00: 2}}

---
scenario: A unit that does not answer new work is counted on for the old
start: 2026-06-09 07:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap, $dear]}
  - do: award
    with: {mw: {all_day: 6}}
    keep: {first: DispatchCommand.0, second: DispatchCommand.1}
  - do: accept
    with: [{command: $first}, {command: $second}]
  - do: award
    at: $day 10:00
    with: {mw: {all_day: 6, 10:00-24:00: 9}}
    keep: {second: DispatchCommand.1}
  - do: accept
    with: {command: $second}
  - advance: 120s
    expect:
      Alert.0.code: receipt_missing
      ProposalCreated.payload.shortfall_mwh: 0
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 6}}
        - {unit_id: u2, mw: {date: $day, all_day: 0, 10:00-24:00: 3}}
    keep: {first: DispatchCommand.0, second: DispatchCommand.1}
  - do: accept
    with: {command: $second}
  - do: accept
    at: $day 12:00
    with: {command: $first}
    expect: {DispatchCommand.0: {unit_id: u1, mw: {date: $day, all_day: 6, 12:00-24:00: 9}}}

---
scenario: A unit that cannot be reached, and has accepted nothing, is counted on for nothing
start: 2026-06-09 07:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap, $dear]}
  - do: award
    with: {mw: {all_day: 6}}
    keep: {first: DispatchCommand.0}
  - do: refuse
    with: {command: $first, code: unit_unreachable}
    expect:
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 0}}
        - {unit_id: u2, mw: {date: $day, all_day: 6}}

---
scenario: While no gateway has answered at all, the commands wait for one as they are
start: 2026-06-09 07:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap, $dear]}
  - do: award
    with: {mw: {all_day: 6}}
  - advance: 3h
    expect: {Alert: [{code: receipt_missing}, {code: receipt_missing}], DispatchCommand: none}
