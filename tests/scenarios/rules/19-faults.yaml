# A resource with a fault is out until it is back, and the rest make up for it at once.
use: ../shared/loop.yaml

---
scenario: The rest of the fleet makes up for a fault from the running interval on
steps:
  - do: one of two generators runs
  - do: read
    at: $day 10:20
    with: {of: [{id: cheap, fault: "oil\npressure {low}"}]}
    expect:
      Alert: {code: resource_fault, severity: critical, reason_codes.0.figures.text: "oil pressure {low}"}
      ProposalCreated.payload: {first_open_interval: 10, starts_at: $day 10:20, shortfall_mwh: 0}
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 6, 10:00-24:00: 0}}
        - {unit_id: u2, mw: {date: $day, all_day: 0, 10:00-24:00: 6}}
  - query: now
    expect:
      - {resource_id: cheap, state: FAULTED, setpoint_mw: 0, fault: "oil pressure {low}", heard_at: $day 10:20}
      - {resource_id: dear, state: AVAILABLE, setpoint_mw: 6, fault: null, heard_at: null}
  - name: 6 MW for 20 minutes and for 40 are just what each was told, and the one that was cut owes nothing
    do: read
    at: $day 11:00
    with: {of: [{id: cheap, mw: 2, fault: oil pressure}, {id: dear, mw: 4}]}
    expect: {types: [ExecutionRecorded, InputHandled], ExecutionRecorded.fulfilment: {exactly: {u2: 1}}}
  - name: It is back, and takes over with the next interval
    do: read
    at: $day 11:30
    with: {of: [{id: cheap, mw: 0}]}
    expect:
      Alert: none
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 6, 10:00-12:00: 0}}
        - {unit_id: u2, mw: {date: $day, all_day: 0, 10:00-12:00: 6}}
  - advance: 29m
    expect: {Alert: none}
  - advance: 1m
    expect: {Alert.0: {code: resource_fault, state: RESOLVED}}

---
scenario: A store that steps in is planned from what the rest of the interval takes out of it
steps:
  - do: set up
    with:
      fleet:
        - $cheap
        - $dear
        - {id: b, unit_id: ub, kind: STORAGE, max_mw: 4, min_mw: 0, cost_per_mwh: 200, energy: {capacity_mwh: 8, initial_mwh: 6, final_mwh: 0, round_trip_efficiency: 1}}
  - do: award
    with: {mw: {all_day: 0, 10:00-11:00: 14, 11:00-12:00: 10}}
    expect: {DispatchCommand.some: {unit_id: ub, mw: {date: $day, all_day: 0, 10:00-11:00: 4}}}
  - name: It gives 4 MWh in the first hour as planned, so it has 2 for the second
    do: read
    at: $day 10:30
    with: {of: [{id: cheap, fault: tripped}]}
    expect:
      ProposalCreated.payload.shortfall_mwh: 0
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 0}}
        - {unit_id: u2, mw: {date: $day, all_day: 0, 10:00-11:00: 10, 11:00-12:00: 8}}
        - {unit_id: ub, mw: {date: $day, all_day: 0, 10:00-11:00: 4, 11:00-12:00: 2}}

---
scenario: An idle store gives only the rest of the interval, and keeps what is left for the next
steps:
  - do: set up
    with:
      fleet:
        - $cheap
        - $dear
        - {id: b, unit_id: ub, kind: STORAGE, max_mw: 4, min_mw: 0, cost_per_mwh: 200, energy: {capacity_mwh: 8, initial_mwh: 4, final_mwh: 0, round_trip_efficiency: 1}}
  - do: notice
    with: {from: $day 00:00, of: {id: dear, max_mw: {all_day: 10, 10:00-11:00: 0}}}
  - do: award
    with: {mw: {all_day: 0, 10:00-12:00: 4}}
  - name: 4 MW for a quarter of an hour leave 3 MWh
    do: read
    at: $day 10:45
    with: {of: [{id: cheap, fault: tripped}]}
    expect:
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 0}}
        - {unit_id: u2, mw: {date: $day, all_day: 0, 11:00-12:00: 1}}
        - {unit_id: ub, mw: {date: $day, all_day: 0, 10:00-11:00: 4, 11:00-12:00: 3}}

---
scenario: A fault in the day's last interval is made up for
steps:
  - do: one of two generators runs
  - do: read
    at: $day 23:30
    with: {of: [{id: cheap, fault: tripped}]}
    expect: {DispatchCommand.last: {unit_id: u2, mw: {date: $day, all_day: 0, 23:00-24:00: 6}}}

---
scenario: A resource with a ramp joins in only between intervals
steps:
  - do: set up
    with: {fleet: [$cheap, {id: dear, unit_id: u2, kind: GENERATOR, max_mw: 10, cost_per_mwh: 500, ramp_mw_per_minute: 1}]}
  - do: award
    with: {mw: {all_day: 6}}
  - do: read
    at: $day 10:20
    with: {of: [{id: cheap, fault: tripped}]}
    expect:
      ProposalCreated.payload: {first_open_interval: 11, shortfall_mwh: 6}
      DispatchCommand.last: {unit_id: u2, mw: {date: $day, all_day: 0, 11:00-24:00: 6}}

---
scenario: A fault that nobody can make up for is cut, and proposes nothing
steps:
  - do: set up
    with: {fleet: [$cheap]}
  - do: award
    with: {mw: {all_day: 6}}
  - do: read
    at: $day 20:30
    with: {of: [{id: cheap, fault: tripped}]}
    expect:
      ProposalCreated: none
      DispatchCommand.mw: {date: $day, all_day: 6, 20:00-24:00: 0}
      Alert.last: {code: shortfall, reason_codes.0.figures.mwh: 24}

---
scenario: A flapping device pages once, and stays out for longer each time
steps:
  - do: one of two generators runs
  - do: read
    at: $day 10:20
    with: {of: [{id: cheap, fault: tripped}]}
  - do: read
    at: 10s
    with: {of: [{id: cheap, fault: $fault}]}
    each: [{fault: null}, {fault: tripped}, {fault: null}, {fault: tripped}, {fault: null}]
    expect: {types: [InputHandled]}
  - name: Its third fault was at 10:20:40, and holds it for 4 times 5 minutes
    advance: $day 10:40
    expect: {ProposalCreated: none}
  - advance: 40s
    expect: {Alert: none, DispatchCommand.0: {unit_id: u1, mw: {date: $day, all_day: 6, 10:00-11:00: 0}}}
  - name: A fault waits for nothing, though the last re-plan is a second old
    do: read
    at: 1s
    with: {of: [{id: cheap, fault: tripped}]}
    expect: {Alert: none, DispatchCommand.last: {unit_id: u2, mw: {date: $day, all_day: 0, 10:00-24:00: 6}}}

---
scenario: The end of a fault does not lift what an operator has declared
steps:
  - do: one of two generators runs
  - do: notice
    with: {from: $day 08:00, of: {id: cheap, max_mw: 2}}
  - do: read
    at: $day 10:00
    with: {of: [{id: cheap, fault: tripped}]}
  - do: read
    at: $day 11:00
    with: {of: [{id: cheap}]}
    expect: {DispatchCommand.0.mw: {date: $day, all_day: 2, 00:00-08:00: 6, 10:00-11:00: 0}}

---
scenario: Retiring a faulted resource ends its alert, and a new one of that name starts well
steps:
  - do: one of two generators runs
  - do: read
    at: $day 10:00
    with: {of: [{id: cheap, fault: tripped}]}
  - send: resources
    body: {retire: [cheap]}
    expect: {Alert: {code: resource_fault, state: RESOLVED}}
  - send: resources
    at: $day 12:00
    body: {resources: [$cheap]}
    expect: {DispatchCommand.last: {unit_id: u2, mw: {date: $day, all_day: 0, 10:00-12:00: 6}}}

---
scenario: Without an envelope the cut goes out, and the make-up starts when a person approves it
start: 2026-06-09 07:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap, $dear], timescales: [DAY_AHEAD]}
  - do: award
    with: {mw: {all_day: 6}}
  - do: read
    at: $day 10:20
    with: {of: [{id: cheap, fault: tripped}]}
    expect:
      ProposalSuspended.checks.code: [no_envelope]
      DispatchCommand: {unit_id: u1, mw: {date: $day, all_day: 6, 10:00-24:00: 0}}
    keep: {plan: ProposalCreated}
  - do: approve
    at: $day 10:30
    with: {plan: $plan}
    expect: {DispatchCommand.last: {unit_id: u2, mw: {date: $day, all_day: 0, 10:00-24:00: 6}}}
  - name: It owed 6 MW for half an hour
    do: read
    at: $day 11:00
    with: {of: [{id: dear, mw: 3}]}
    expect: {ExecutionRecorded.fulfilment: {u2: 1}, Alert: none}

---
scenario: Two of three batteries refuse, and the idle load takes their work
start: 2026-06-09 07:00
vars:
  full: {capacity_mwh: 4, initial_mwh: 4, final_mwh: 0, round_trip_efficiency: 1}
steps:
  - do: set up a live pool
    with:
      fleet:
        - {id: b1, unit_id: u1, kind: STORAGE, max_mw: 2, min_mw: 0, cost_per_mwh: 10, energy: $full}
        - {id: b2, unit_id: u2, kind: STORAGE, max_mw: 2, min_mw: 0, cost_per_mwh: 10, energy: $full}
        - {id: b3, unit_id: u3, kind: STORAGE, max_mw: 2, min_mw: 0, cost_per_mwh: 10, energy: $full}
        - {id: load, unit_id: u4, kind: FLEXIBLE_LOAD, max_mw: 4, cost_per_mwh: 300}
  - send: availability
    body: {from: $now, resources: [{id: b1, stored_mwh: 4}, {id: b2, stored_mwh: 4}, {id: b3, stored_mwh: 4}]}
  - send: bid
    body: {market_date: $day, by: lead, segments: {all_day: [{mw: 6, price_per_mwh: 10}]}}
  - do: award
    with: {mw: {all_day: 0, 18:00-20:00: 6}}
    expect: {DispatchCommand.last: {unit_id: u4, mw: {date: $day, all_day: 0}}}
    keep: {first: DispatchCommand.0, second: DispatchCommand.1}
  - do: refuse
    with: {command: $first}
    expect: {Alert.code: command_refused}
  - do: refuse
    with: {command: $second}
    expect:
      ProposalCreated.payload.shortfall_mwh: 0
      DispatchCommand.some: {unit_id: u2, mw: {date: $day, all_day: 0}}
      DispatchCommand.last: {unit_id: u4, mw: {date: $day, all_day: 0, 18:00-20:00: 4}}

---
scenario: A unit that takes only zeros is tried again after 5 minutes, and then after 10
start: 2026-06-09 07:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap, $dear]}
  - do: award
    with: {mw: {all_day: 6}}
    keep: {work: DispatchCommand.0}
  - do: refuse
    with: {command: $work}
    keep: {zeros: DispatchCommand.0, cover: DispatchCommand.1}
  - do: accept
    with: [{command: $cover}, {command: $zeros}]
    expect: {DispatchCommand: none}
  - advance: 299s
    expect: {DispatchCommand: none}
  - advance: 1s
    expect: {DispatchCommand.0: {unit_id: u1, mw: {date: $day, all_day: 6}}}
    keep: {work: DispatchCommand.0}
  - do: refuse
    with: {command: $work}
    expect: {Alert: {code: command_refused, state: FIRING}}
    keep: {zeros: DispatchCommand.0, cover: DispatchCommand.1}
  - name: From its second refusal on, its alert stays
    do: accept
    with: [{command: $cover}, {command: $zeros}]
    expect: {Alert: none}
  - advance: 599s
    expect: {DispatchCommand: none}
  - advance: 1s
    keep: {work: DispatchCommand.0, rest: DispatchCommand.1}
  - do: accept
    with: [{command: $work}, {command: $rest}]
  - advance: 30m
    expect: {Alert: {code: command_refused, state: RESOLVED}}
