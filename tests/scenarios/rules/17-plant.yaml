# Connections, cycles, trips, ramps and runs: in a plan, in a cut, and across midnight.
use: ../shared/hourly.yaml

vars:
  line: {id: line, export_mw: 10, import_mw: 10}
  battery:
    id: bess
    unit_id: b
    kind: STORAGE
    connection_id: line
    max_mw: 10
    min_mw: -10
    cost_per_mwh: 8
    energy: {capacity_mwh: 20, initial_mwh: 0, round_trip_efficiency: 1}
  park: {id: pv, unit_id: p, kind: PV, connection_id: line, max_mw: {all_day: 0, 11:00-13:00: 14}, cost_per_mwh: 0}
  chp: {id: chp, unit_id: c, kind: GENERATOR, max_mw: 4, cost_per_mwh: 50, min_run_mw: 2, min_run_minutes: 240, min_rest_minutes: 120, start_cost: 150}
  reserve: {id: reserve, unit_id: r, kind: GENERATOR, max_mw: 10, cost_per_mwh: 500}
  depot:
    id: depot
    unit_id: d
    kind: EV_FLEET
    max_mw: 0
    min_mw: -3
    cost_per_mwh: 0
    energy:
      capacity_mwh: 14
      initial_mwh: 2
      round_trip_efficiency: 1
      trips: [{from: "05:00", until: "21:00", ready_mwh: 14, uses_mwh: 12}]

routines:
  # The battery takes the 4 MW that the line cannot, and sells them in the evening.
  the park fills the line:
    steps:
      - do: set up
        with: {fleet: [$battery, $park], connections: [$line]}
      - do: award
        with: {mw: {all_day: 0, 11:00-13:00: 10, 20:00-21:00: 8}}

---
scenario: A battery stores the sun that their line cannot take
steps:
  - do: the park fills the line
    expect:
      ProposalReleased: 1
      ProposalCreated.payload.allocations: [{mw.values.11: -4}, {mw.values.11: 14}]

---
scenario: A shortfall names the connection that causes it
steps:
  - do: set up
    with: {fleet: [$battery, $park], connections: [$line]}
  - do: award
    with: {mw: {all_day: 0, 11:00-12:00: 13}}
    expect:
      ProposalCreated.payload.shortfalls: [{cause: CONNECTION, limit_of: line, mwh: 3}]
      ProposalSuspended.checks.0.reason_codes.code: [plan_short, short_by_connection]

---
scenario: When the battery trips, the sun is cut to the line at once
steps:
  - do: the park fills the line
  - do: notice
    with: {from: $day 11:20, of: {id: bess, max_mw: 0, min_mw: 0}}
    expect:
      DispatchCommand.some: {unit_id: p, mw: {date: $day, all_day: 0, 11:00-13:00: 10}}

---
scenario: A connection that is made smaller cuts the commands below it
steps:
  - do: the park fills the line
  - send: resources
    at: $day 11:20
    body: {connections: [{id: line, export_mw: 6, import_mw: 10}]}
    expect:
      DispatchCommand.some: {unit_id: p, mw.values.11: 10}
      DispatchCommand.0: {unit_id: b, mw.values.20: 6}

---
scenario: Where load alone overloads a connection, the plan does what it can and says so
steps:
  - do: set up
    with:
      fleet: [{id: gen, unit_id: g, kind: GENERATOR, connection_id: works, max_mw: 1, cost_per_mwh: 500}]
      connections: [{id: works, import_mw: 5, load_mw: {all_day: 4, 08:00-09:00: 8}}]
  - do: award
    with: {mw: {all_day: 0}}
    expect:
      ProposalCreated.payload:
        allocations.0.mw: {date: $day, all_day: 0, 08:00-09:00: 1}
        overloads: [{connection_id: works, first_interval: 8, last_interval: 8, mw: 2}]
      Alert.some.code: connection_overloaded

---
scenario: A day's cycles count what was delivered before a re-plan, and charging has its cost
steps:
  - do: set up
    with:
      fleet:
        - id: bess
          unit_id: b
          kind: STORAGE
          max_mw: 10
          min_mw: -10
          cost_per_mwh: 8
          charge_cost_per_mwh: 25
          energy: {capacity_mwh: 10, initial_mwh: 0, round_trip_efficiency: 1, max_cycles_per_day: 1.5}
  - name: 10 MWh at 8 and at 25
    do: award
    with: {mw: {all_day: 0, 02:00-03:00: -10, 08:00-09:00: 10}}
    expect: {ProposalCreated.payload.cost: 330}
  - do: award
    at: $day 12:00
    with: {mw: {all_day: 0, 02:00-03:00: -10, 08:00-09:00: 10, 13:00-14:00: -10, 19:00-20:00: 10}}
    expect: {ProposalCreated.payload.shortfalls: [{cause: CYCLES, limit_of: bess, mwh: 5}]}

---
scenario: A run goes on across midnight, and is one start
steps:
  - do: set up
    with: {fleet: [$chp, $reserve]}
  - name: 8 MWh at 50, and a start
    do: award
    with: {mw: {all_day: 0, 22:00-24:00: 4}}
    expect: {ProposalCreated.payload.cost: 550}
  - name: It has two more hours to run, at its least
    do: award
    with: {date: $next, mw: {all_day: 0}}
    expect:
      ProposalCreated.payload: {allocations.0.mw: {date: $next, all_day: 0, 00:00-02:00: 2}, cost: 200}
      ProposalCreated.payload.shortfalls: [{cause: RUNS, limit_of: chp, mwh: 4}]

---
scenario: A run that is too short for the engine goes to a dearer one
steps:
  - do: set up
    with: {fleet: [$chp, $reserve]}
  - do: award
    with: {mw: {all_day: 0, 08:00-10:00: 3}}
    expect: {ProposalCreated.payload.allocations: [{mw.values.8: 0}, {mw.values.8: 3}], ProposalReleased: 1}

---
scenario: An engine that is derated below its least power stops, and rests before it runs again
steps:
  - do: set up
    with: {fleet: [$chp]}
  - do: award
    with: {mw: {all_day: 0, 08:00-20:00: 4}}
  - send: availability
    body: {received_at: $day 12:20, from: $day 12:20, until: $day 13:00, resources: [{id: chp, max_mw: 1}]}
    expect: {DispatchCommand.mw: {date: $day, all_day: 0, 08:00-12:00: 4, 15:00-20:00: 4}}

---
scenario: A load is called for no longer than it can shed
steps:
  - do: set up
    with:
      fleet: [{id: cold, unit_id: c, kind: FLEXIBLE_LOAD, max_mw: 1, cost_per_mwh: 30, max_call_minutes: 120, min_rest_minutes: 240}, $reserve]
  - do: award
    with: {mw: {all_day: 0, 08:00-16:00: 1}}
    expect: {ProposalCreated.payload.allocations.0.mw: {date: $day, all_day: 0, 08:00-10:00: 1, 14:00-16:00: 1}}

---
scenario: A ramp goes on from where the day before ends
steps:
  - do: set up
    with: {fleet: [{id: gen, unit_id: g, kind: GENERATOR, max_mw: 9, cost_per_mwh: 50, ramp_mw_per_minute: 0.05}]}
  - do: award
    with: {mw: {all_day: 0, 22:00-23:00: 3, 23:00-24:00: 6}}
    expect: {ProposalReleased: 1}
  - do: award
    with: {date: $next, mw: {all_day: 0, 00:00-01:00: 9, 01:00-02:00: 6, 02:00-03:00: 3}}
    expect: {ProposalCreated.payload.shortfall_mwh: 0}

---
scenario: A depot charges before its buses leave, on each day
steps:
  - do: set up
    with: {fleet: [$depot]}
  - do: award
    with: {mw: {all_day: 0, 01:00-05:00: -3}}
    expect: {ProposalReleased: 1, Alert: none}
  - name: The buses come first, whatever was bought
    do: award
    with: {date: $next, mw: {all_day: 0, 12:00-13:00: -3, 01:00-05:00: -3}}
    expect: {ProposalCreated.payload.shortfalls: [{cause: TRIP, limit_of: depot, mwh: 3}]}

---
scenario: A depot that can no longer be ready is named
steps:
  - do: set up
    with: {fleet: [$depot]}
  - do: award
    with: {mw: {all_day: 0, 01:00-05:00: -3}}
  - do: notice
    with: {from: $day 01:00, of: {id: depot, min_mw: -2}}
    expect:
      ProposalCreated.payload.missed_levels.0: {resource_id: depot, final_mwh: 14, reached_mwh: 10, leaves_at: $day 05:00}
      Alert.some.code: store_not_ready

---
scenario: Limits that contradict each other are refused by name
steps:
  - do: set up
    with: {fleet: [$battery], connections: [$line]}
  - each:
      - {says: nowhere, code: unknown_connection, body: {connections: [{id: feeder, parent: nowhere}]}}
      - {says: circle, code: invalid_value, body: {connections: [{id: a, parent: b}, {id: b, parent: a}]}}
      - {says: bess still hangs, code: invalid_value, body: {retire_connections: [line]}}
      - says: yard
        code: unknown_connection
        body: {resources: [{id: g, unit_id: g, kind: GENERATOR, max_mw: 1, cost_per_mwh: 1, connection_id: yard}]}
      - says: can never start
        code: invalid_value
        body: {resources: [{id: g, unit_id: g, kind: GENERATOR, max_mw: 9, cost_per_mwh: 1, min_run_mw: 4, ramp_mw_per_minute: 0.05}]}
      - says: wants bus at 14 MWh by 05:00
        code: invalid_value
        body:
          resources:
            - id: bus
              unit_id: d
              kind: EV_FLEET
              max_mw: 0
              min_mw: -1
              cost_per_mwh: 0
              energy: {capacity_mwh: 14, initial_mwh: 2, trips: [{from: "05:00", until: "21:00", ready_mwh: 14, uses_mwh: 12}]}
    send: resources
    body: $body
    rejected: $code
    expect: {InputHandled.error.message: {contains: $says}}

---
scenario: A simulation alerts on a store that states no efficiency
steps:
  - do: set up
    with: {fleet: [{id: bess, unit_id: b, kind: STORAGE, max_mw: 1, cost_per_mwh: 8, energy: {capacity_mwh: 2, initial_mwh: 0}}]}
    expect: {Alert: {code: efficiency_missing, state: FIRING}}
  - send: resources
    body:
      resources: [{id: bess, unit_id: b, kind: STORAGE, max_mw: 1, cost_per_mwh: 8, energy: {capacity_mwh: 2, initial_mwh: 0, round_trip_efficiency: 0.81}}]
    expect: {Alert.state: RESOLVED}
  - query: resources
    expect: [{energy: {charge_efficiency: 0.9, discharge_efficiency: 0.9}}]

---
scenario: A depot that is read on its trip still comes back nearly empty
steps:
  - do: set up
    with: {fleet: [$depot]}
  - do: award
    with: {mw: {all_day: 0, 01:00-05:00: -3}}
  - name: Half the time is left, and so is half of the 12 MWh
    do: notice
    with: {from: $day 13:00, of: {id: depot, stored_mwh: 9}}
  - query: day
    body: {market_date: $day}
    expect: {0.stored_mwh.24: 3}

---
scenario: A depot whose chargers will be out in the morning charges the evening before
steps:
  - do: set up
    with: {fleet: [$depot]}
  - send: availability
    body: {received_at: 2026-06-09 12:00, from: $next 00:00, until: $next 04:00, resources: [{id: depot, min_mw: 0}]}
  - name: It comes back with 2 MWh, and can take 9 by midnight
    do: award
    with: {mw: {all_day: 0, 01:00-05:00: -3, 21:00-24:00: -3}}
    expect: {ProposalCreated.payload.missed_levels: [{final_mwh: 11.3, reached_mwh: 11}]}

---
scenario: When the sun that relieves a connection fails, the battery there stops charging
steps:
  - do: set up
    with: {fleet: [$battery, $park], connections: [{id: line, import_mw: 10, load_mw: {all_day: 0, 11:00-12:00: 12}}]}
  - do: award
    with: {mw: {all_day: 0, 11:00-12:00: 2, 12:00-13:00: 14, 20:00-21:00: 10}}
  - name: 3 MW of sun leave 1 MW to charge with
    do: notice
    with: {from: $day 11:20, of: {id: pv, max_mw: 3}}
    expect: {DispatchCommand.some: {unit_id: b, mw.values.11: -1}}

---
scenario: Rounding holds up no plan
steps:
  - do: set up
    with: {fleet: [$battery, $park], connections: [$line]}
  - name: The battery can store 8 MWh, and is asked for 5 kWh more
    do: award
    with: {mw: {all_day: 0, 11:00-13:00: 10, 20:00-21:00: 8.005}}
    expect: {ProposalCreated.payload.shortfall_mwh: 0.005, ProposalReleased: 1, Alert: none}
  - do: award
    with: {mw: {all_day: 0, 11:00-13:00: 10, 20:00-21:00: 8.006}}
    expect: {ProposalCreated.payload.shortfall_mwh: 0.006, ProposalSuspended: 1}
  - name: In a small award, 5 kWh are more than a thousandth
    do: award
    with: {date: $next, mw: {all_day: 0, 03:00-04:00: -1, 04:00-05:00: 1.005}}
    expect: {ProposalCreated.payload.shortfall_mwh: 0.005, ProposalSuspended: 1}

---
scenario: Charging that was not bought is put down to the trip
steps:
  - do: set up
    with: {fleet: [$depot]}
  - do: award
    with: {mw: {all_day: 0}}
    expect: {ProposalCreated.payload.shortfalls.0: {cause: TRIP, limit_of: depot}}

---
scenario: An engine that gives far less than its least power is not started
steps:
  - do: set up
    with: {fleet: [$chp, $reserve], policy: {suspend_after_deviations: 9}}
  - do: award
    with: {mw: {all_day: 0, 08:00-12:00: 4}}
  - do: meter
    with: {resources: [{id: chp, metered_mw: {date: $day, all_day: 0, 08:00-12:00: 1.2}}]}
  - name: It is counted on for 1.2 MW, so the reserve delivers 8 MWh at 500
    do: award
    with: {date: $next, mw: {all_day: 0, 08:00-12:00: 2}}
    expect: {ProposalCreated.payload: {shortfall_mwh: 0, cost: 4000}}
  - name: With 1.6 MW it is near enough, and delivers them at 50 with a start of 150
    do: meter
    with: {resources: [{id: chp, metered_mw: {date: $day, all_day: 0, 08:00-12:00: 1.6}}]}
  - do: award
    with: {date: 2026-06-12, mw: {all_day: 0, 08:00-12:00: 2}}
    expect: {ProposalCreated.payload: {shortfall_mwh: 0, cost: 550}}
