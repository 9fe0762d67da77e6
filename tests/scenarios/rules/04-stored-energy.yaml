# What a store holds goes from day to day, and a reading corrects it.
use: ../shared/fleets.yaml

vars:
  night: {all_day: 0, 00:00-02:00: 1}
  evening: {all_day: 0, 18:00-20:00: 1}
  rests: {DispatchCommand.0: {unit_id: store, mw: {date: $day, all_day: "0.000"}}}
  # A new plan is released, and no unit's set-points change.
  still_rests: {ProposalCreated.payload.shortfall_mwh: "0.000", ProposalReleased: 1, DispatchCommand: none}

routines:
  # A full store that can deliver all 8 MWh in the evening, and a dear engine that could too.
  set up a store and an engine:
    steps:
      - do: set up a fleet
        with:
          fleet:
            - id: b
              unit_id: store
              kind: STORAGE
              max_mw: 4
              min_mw: -4
              cost_per_mwh: 10
              energy: {capacity_mwh: 8, initial_mwh: 8, final_mwh: 0}
            - {id: g, unit_id: unit, kind: GENERATOR, max_mw: 4, cost_per_mwh: 900}

  the store is read empty before its award:
    needs: [clock]
    steps:
      - do: set up a store and an engine
      - do: notice
        with: {from: $day $clock, of: {id: b, stored_mwh: 0}}
      - do: shaped award
        with: {mwh: $evening}

---
scenario: A day starts with what the day before leaves
steps:
  - do: set up an empty battery
  - do: shaped award
    with: {mwh: {all_day: 0, 22:30-24:00: -1}}
  - do: shaped award
    with: {date: $next, mwh: $night}
    expect: {ProposalCreated.payload.shortfall_mwh: "2.000"}
  - name: When the first day charges more, the second is planned again
    do: shaped award
    with: {mwh: {all_day: 0, 22:00-24:00: -1}}
    expect: {ProposalCreated.last: {market_date: $next, payload.shortfall_mwh: "0.000"}}
  - do: shaped award
    with: {date: 2026-03-17, mwh: {all_day: 0, 00:00-02:00: -1}}
  - name: What it took on the 17th is still there after a day with no plan
    do: shaped award
    with: {date: 2026-03-19, mwh: $night}
    expect: {ProposalCreated.payload.shortfall_mwh: "0.000"}

---
scenario: A store does not sell the same energy again after a day with no award
steps:
  - do: set up a store and an engine
  - do: shaped award
    with: {mwh: $evening}
    expect: {DispatchCommand.0: {unit_id: store, mw: {all_day: 0, 18:00-20:00: 4}}}
  - do: shaped award
    with: {date: 2026-03-17, mwh: $evening}
    expect: {DispatchCommand.0: {unit_id: store, mw: {all_day: 0}}}

---
scenario: A reading corrects the level, and rolls forward
steps:
  - do: set up an empty battery
  - do: shaped award
    with:
      - {mwh: {all_day: 0, 00:00-02:00: -1, 18:00-19:00: 1}}
      - {date: $next, mwh: {all_day: 0, 00:00-01:00: 1}}
  - name: Of 5 MWh where the plan had 8, the evening takes 4, and tomorrow gets 1 of its 4
    do: notice
    with: {from: $day 12:00, of: {id: b, stored_mwh: 5}}
    expect: {ProposalCreated: [{payload.shortfall_mwh: "0.000"}, {payload.shortfall_mwh: "3.000"}]}

---
scenario: A reading in the middle of an interval counts the rest of it
steps:
  - do: set up an empty battery
  - do: shaped award
    with: {mwh: {all_day: 0, 00:00-00:15: -0.75, 18:00-18:15: 0.75}}
  - name: 3 MW for the 5 minutes that are left add 0.25 MWh to the 0.1 that were read
    do: notice
    with: {from: $day 00:10, of: {id: b, stored_mwh: 0.1}}
    expect: {ProposalCreated.payload.shortfall_mwh: "0.400"}

---
scenario: A reading outlasts days without a plan
steps:
  - do: set up an empty battery
  - do: notice
    with: {from: 2026-03-10T00:00:00Z, of: {id: b, stored_mwh: 3}}
  - do: shaped award
    with: {mwh: $night}
    expect: {ProposalCreated.payload.shortfall_mwh: "5.000"}
  - name: A reading in kWh is refused
    do: notice
    with: {from: $day 12:00, of: {id: b, stored_mwh: 3000}}
    rejected: out_of_range

---
scenario: No later plan forgets that a store was read empty
steps:
  - do: set up a store and an engine
  - do: shaped award
    with: {mwh: $evening}
    expect: {DispatchCommand.0: {unit_id: store, mw: {all_day: 0, 18:00-20:00: 4}}}
  - do: notice
    with: {from: $day 10:00, of: {id: b, stored_mwh: 0}}
    expect: $rests
  - send: resources
    body: {resources: [{id: g, unit_id: unit, kind: GENERATOR, max_mw: 5, cost_per_mwh: 900}]}
    expect: $still_rests
  - do: notice
    with: {sent: $day 10:05, from: $day 23:00, of: {id: b, stored_mwh: 2}}
  - do: notice
    with: {from: $day 11:00, of: {id: g, max_mw: 4}}
    expect: $still_rests

---
scenario: A first plan knows that a store was read empty in the morning
steps:
  - do: the store is read empty before its award
    with: {clock: 06:00}
    expect: $rests

---
scenario: A first plan knows that a store was read empty in the afternoon
steps:
  - do: the store is read empty before its award
    with: {clock: 17:00}
    expect: $rests

---
scenario: A store gains nothing while it is out
steps:
  - do: set up an empty battery
  - do: shaped award
    with: {mwh: {all_day: 0, 00:00-02:00: -1, 18:00-20:00: 1}}
  - name: It was out for 45 of the 120 minutes in which it was to take 4 MW
    do: notice
    with: {sent: $day 04:00, from: $day 00:10, until: $day 00:55, of: {id: b, min_mw: 0}}
    expect: {ProposalCreated.payload.shortfall_mwh: "3.000"}

---
scenario: A reading for tomorrow is planned day-ahead
steps:
  - do: set up a store and an engine
  - do: shaped award
    with: {mwh: $evening}
  - do: notice
    with: {sent: 2026-03-14T12:00:00Z, from: $day 00:00, of: {id: b, stored_mwh: 1}}
    expect: {ProposalCreated.timescale: DAY_AHEAD}

---
scenario: A reading for noon leaves the morning in a plan that still waits
steps:
  - do: set up a store and an engine
  - do: revise the plans' envelope
    with: {revision: 2, bounds: {max_total_mw: 1}}
  - do: shaped award
    with: {mwh: {all_day: 0, 06:00-07:00: 1, 18:00-20:00: 1}}
    expect: {ProposalSuspended: 1}
  - name: The engine alone can deliver all of it
    do: notice
    with: {sent: 2026-03-14T12:00:00Z, from: $day 12:00, of: {id: b, stored_mwh: 1}}
    expect: {ProposalCreated.payload: {first_open_interval: 0, shortfall_mwh: "0.000"}}

---
scenario: A new resource does not inherit the charge of a retired one
steps:
  - do: set up an empty battery
  - do: notice
    with: {from: 2026-03-10T00:00:00Z, of: {id: b, stored_mwh: 8}}
  - send: resources
    body: {retire: [b]}
  - send: resources
    body: {resources: [$battery]}
  - do: shaped award
    with: {mwh: $evening}
    expect: {ProposalCreated.payload.shortfall_mwh: "8.000"}
