# A unit that is halted by name stops at once, and the rest of the fleet makes up for it.
use: ../shared/loop.yaml

routines:
  control:
    needs: [action]
    defaults: {units: null}
    steps:
      - send: control
        body: {action: $action, by: lead, reason: repairs, unit_ids: $units}

---
scenario: The others cover for a halted unit from the running interval on, until it is resumed
steps:
  - do: one of two generators runs
  - do: control
    at: $day 10:20
    with: {action: halt, units: [u1]}
    expect:
      PoolHalted: none
      UnitsHalted: {unit_ids: [u1], by: lead, reason: repairs}
      Alert: {code: unit_halted, key: drill/unit_halted/u1, state: FIRING, summary: "lead halted u1: repairs"}
      ProposalCreated.payload: {starts_at: $day 10:20, shortfall_mwh: 0}
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 6, 10:00-24:00: null}, permit.not_after: $day 10:20}
        - {unit_id: u2, mw: {date: $day, all_day: 0, 10:00-24:00: 6}}
  - query: status
    expect: {halted: false, halted_units: [{exactly: {unit_id: u1, by: lead, reason: repairs}}]}
  - query: now
    expect: [{state: HALTED, setpoint_mw: null}, {state: AVAILABLE, setpoint_mw: 6}]
  - name: Halting it again changes nothing
    do: control
    with: {action: halt, units: [u1]}
    expect: {types: [InputHandled]}
  - name: A new day gives it no command at all
    do: award
    with: {date: $next, mw: {all_day: 6}}
    expect: {DispatchCommand: {unit_id: u2, mw: {date: $next, all_day: 6}}}
  - do: control
    at: $day 13:30
    with: {action: resume, units: [u1]}
    expect:
      UnitsResumed.unit_ids: [u1]
      Alert: {code: unit_halted, state: RESOLVED}
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 6, 10:00-14:00: null}, permit.not_after: $next 00:00}
        - {unit_id: u2, mw: {date: $day, all_day: 0, 10:00-14:00: 6}}
        - {unit_id: u1, mw: {date: $next, all_day: 6}}
        - {unit_id: u2, mw: {date: $next, all_day: 0}}

---
scenario: Halted time costs a unit no reliability
steps:
  - do: one of two generators runs
  - do: control
    at: $day 10:00
    with: {action: halt, units: [u1]}
  - do: meter
    at: $next 06:00
    with:
      resources:
        - {id: cheap, metered_mw: {date: $day, all_day: 6, 10:00-24:00: 0}}
        - {id: dear, metered_mw: {date: $day, all_day: 0, 10:00-24:00: 6}}
    expect: {ReviewCompleted: {deviation_pct: 0, findings: [], updated_profiles: []}}

---
scenario: A unit stays halted through the pool's halt and resume, and a resume brings back only those named
steps:
  - do: one of two generators runs
  - do: control
    at: $day 08:00
    with: {action: halt, units: [u1]}
  - name: Its permit still ends when it did
    do: control
    at: $day 09:00
    with: {action: halt}
    expect: {DispatchCommand: [{permit.not_after: $day 08:00}, {permit.not_after: $day 09:00}]}
  - do: control
    at: $day 10:00
    with: {action: resume}
    expect: {DispatchCommand: {unit_id: u2, mw: {date: $day, all_day: 6, 00:00-08:00: 0, 09:00-10:00: null}}}
  - do: control
    with: {action: halt, units: [u1, u2]}
    expect: {UnitsHalted.unit_ids: [u2], Alert.last: {code: shortfall, reason_codes.0.figures.mwh: 90}}
  - do: control
    with: {action: halt}
  - name: While the pool is halted, a unit's resume releases nothing
    do: control
    with: {action: resume, units: [u2]}
    expect: {types: [UnitsResumed, Alert, InputHandled]}
  - query: status
    expect: {halted: true, halted_units.unit_id: [u1]}

---
scenario: Without an envelope the permit ends, the connection is kept, and the cover waits for a person
start: 2026-06-09 07:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap, $dear], timescales: [DAY_AHEAD]}
  - send: resources
    body:
      connections: [{id: yard, export_mw: 4}]
      resources:
        - {id: cheap, unit_id: u1, kind: GENERATOR, max_mw: 6, cost_per_mwh: 100, connection_id: yard}
        - {id: b, unit_id: ub, kind: STORAGE, max_mw: 2, min_mw: -2, cost_per_mwh: 0, connection_id: yard,
           energy: {capacity_mwh: 48, initial_mwh: 0, final_mwh: 48, round_trip_efficiency: 1}}
  - send: availability
    body: {from: $now, resources: [{id: b, stored_mwh: 0}]}
  - name: The store must charge all day, from the generator beside it
    do: award
    with: {mw: {all_day: 4}}
    expect: {DispatchCommand.0.mw: {date: $day, all_day: 6}, DispatchCommand.last.mw: {date: $day, all_day: -2}}
  - do: control
    at: $day 10:20
    with: {action: halt, units: [ub]}
    expect:
      ControlChanged: {halted: false, halted_units: [ub], unit_ids: [ub]}
      DispatchCommand:
        - {unit_id: ub, mw: {date: $day, all_day: -2, 10:00-24:00: null}}
        - {unit_id: u1, mw: {date: $day, all_day: 6, 10:00-24:00: 4}}
  - do: control
    with: {action: halt, units: [u1]}
    expect:
      ProposalSuspended.checks.code: [no_envelope]
      DispatchCommand: {unit_id: u1, permit.not_after: $day 10:20}
    keep: {plan: ProposalCreated}
  - name: Approving gives the halted units nothing
    do: approve
    with: {plan: $plan}
    expect: {DispatchCommand: {unit_id: u2, mw: {date: $day, all_day: 0, 10:00-24:00: 4}}}

---
scenario: A unit that refuses its halt is alerted on, and gets work again when it is resumed
start: 2026-06-09 07:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap, $dear]}
  - do: award
    with: {mw: {all_day: 6}}
    keep: {other: DispatchCommand.1}
  - do: accept
    with: {command: $other}
  - do: control
    with: {action: halt, units: [u1]}
    keep: {ended: DispatchCommand.0}
  - do: refuse
    with: {command: $ended}
    expect: {Alert.code: command_refused, DispatchCommand: none}
  - do: control
    with: {action: resume, units: [u1]}
    expect: {DispatchCommand.0: {unit_id: u1, mw: {date: $day, all_day: 6}}}

---
scenario: A halted unit that reports power is alerted on
steps:
  - do: one of two generators runs
  - do: control
    at: $day 10:00
    with: {action: halt, units: [u1]}
    keep: {plan: ProposalCreated}
  - send: execution
    at: $day 12:00
    body:
      market_date: $day
      proposal_digest: $plan.digest
      reports: [{unit_id: u1, delivered_mw: {date: $day, all_day: 6, 11:00-24:00: null}}]
    expect: {Alert.reason_codes.0.code: delivery_while_unit_halted}

---
scenario: A halt without a time is covered from where the reports end
steps:
  - do: one of two generators runs
    keep: {plan: ProposalCreated}
  - send: execution
    body:
      market_date: $day
      proposal_digest: $plan.digest
      reports: [{unit_id: u1, delivered_mw: {date: $day, all_day: 6, 05:00-24:00: null}}]
  - do: control
    with: {action: halt, units: [u1]}
    expect:
      DispatchCommand:
        - {unit_id: u1, mw: {date: $day, all_day: 6, 05:00-24:00: null}}
        - {unit_id: u2, mw: {date: $day, all_day: 0, 05:00-24:00: 6}}

---
scenario: A list that is empty, repeats a unit or names none of the pool's halts nothing
steps:
  - do: one of two generators runs
  - do: control
    with: {action: halt, units: $units}
    each: [{units: []}, {units: [u1, u1]}]
    rejected: invalid_value
  - do: control
    with: {action: $action, units: [u1, cheap]}
    each: [{action: halt}, {action: resume}]
    rejected: unknown_unit
  - query: status
    expect: {halted: false, halted_units: []}
  - name: One that is retired while it is halted can still be resumed
    do: control
    with: {action: halt, units: [u2]}
  - send: resources
    body: {retire: [dear]}
  - do: control
    with: {action: resume, units: [u2]}
    expect: {Alert: {code: unit_halted, state: RESOLVED}}
