# The views that a control room keeps open.
use: ../shared/loop.yaml

---
scenario: Units come the worst first, each beside what it was asked for while it was measured
steps:
  - do: set up
    with: {fleet: [$cheap, $dear, {id: mid, unit_id: u3, kind: GENERATOR, max_mw: 4, cost_per_mwh: 200}, $battery]}
  - send: availability
    body: {from: $day 00:00, resources: [{id: b, max_mw: 0, min_mw: 0}]}
  - do: award
    with: {mw: {all_day: 14}}
  - do: read
    at: $day 10:30
    with: {of: [{id: cheap, mw: 9.9}, {id: mid, mw: 3.8}, {id: b, stored_mwh: 0}], gateway: north}
  - query: units
    expect:
      - {unit_id: ub, state: RESTRICTED, stored_mwh: 0, capacity_mwh: 8, delivered_mw: null}
      - {unit_id: u3, state: AVAILABLE, setpoint_mw: 4, delivered_mw: 3.8, asked_mw: 4}
      - {unit_id: u1, setpoint_mw: 10, delivered_mw: 9.9, asked_mw: 10, heard_at: $day 10:30}
      - {unit_id: u2, setpoint_mw: 0, heard_at: null}
  - query: units
    body: {matching: CHE}
    expect: [{unit_id: u1}]
  - do: read
    at: $day 10:40
    with: {of: [{id: mid, fault: hot}], gateway: north}
  - query: overview
    expect:
      - at: $day 10:40
        setpoint_mw: 14
        delivered_mw: 13.7
        measured_until: $day 10:30
        position_mw.10: 14
        states: [{state: FAULTED, units: 1}, {state: RESTRICTED, units: 1}, {state: AVAILABLE, units: 2}]
        units.0: {unit_id: u3, fault: hot, setpoint_mw: 0, delivered_mw: 3.8, asked_mw: 4}
        gateways: [{name: north, heard_at: $day 10:40, silent: false}]
  - name: A reading that is over two intervals old no longer speaks for the present
    query: overview
    body: {at: $day 12:31}
    expect: [{delivered_mw: null, setpoint_mw: 14}]
  - do: read
    at: $day 10:50
    with: {of: [{id: mid, fault: hotter}]}
  - do: read
    at: $day 10:55
    with: {of: [{id: mid, mw: 0}]}
  - query: resource_day
    body: {resource_id: mid}
    expect:
      - setpoints_mw.9: 4
        faults:
          - {fault: hotter, from: $day 10:50, until: $day 10:55}
          - {fault: hot, from: $day 10:40, until: $day 10:50}

---
scenario: A connection's loading is its flow, after its load, against the limit in that direction
steps:
  - do: set up
    with: {fleet: [$dear]}
  - send: resources
    body:
      connections:
        - {id: feeder, export_mw: 20, import_mw: 20}
        - {id: bay, parent: feeder, export_mw: 5, load_mw: 2}
        - {id: works, parent: feeder, import_mw: 10, load_mw: 7}
        - {id: spare}
      resources: [{id: cheap, unit_id: u1, kind: GENERATOR, max_mw: 10, cost_per_mwh: 100, connection_id: bay}]
  - do: award
    with: {mw: {all_day: 6}}
  - do: read
    at: $day 10:30
    with: {of: [{id: cheap, mw: 6.5}]}
  - query: loadings
    expect:
      - {connection_id: bay, commanded_mw: 4, measured_mw: 4.5, export_mw: 5, import_mw: null, loading_pct: 90}
      - {connection_id: works, commanded_mw: -7, measured_mw: null, loading_pct: 70}
      - {connection_id: feeder, commanded_mw: -3, measured_mw: -2.5, loading_pct: 15}
      - {connection_id: spare, loading_pct: null}

---
scenario: The gates follow the day round
steps:
  - do: one of two generators runs
  - query: overview
    body: {at: $day 11:00}
    expect:
      - gates: [{kind: BID, due_at: $day 12:00, done: false}, {kind: AWARD}]
  - name: Once the gate has closed with no bid, no award is waited for
    query: overview
    body: {at: $day 12:00}
    expect: [{gates: [{kind: BID, done: false}]}]

---
scenario: A halted unit shows as unconfirmed until it answers, however late
start: 2026-06-09 11:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap]}
  - do: award
    with: {mw: {all_day: 6}}
    keep: {command: DispatchCommand}
  - do: accept
    with: {command: $command}
  - send: control
    at: $day 10:00
    body: {action: halt, by: lead, unit_ids: [u1]}
    keep: {halt: DispatchCommand}
  - query: units
    expect: [{state: HALTED, unanswered: true}]
  - advance: $day 10:10
  - query: units
    expect: [{state: HALTED, unanswered: true}]
  - do: accept
    with: {command: $halt}
  - query: units
    expect: [{state: HALTED, unanswered: false}]
