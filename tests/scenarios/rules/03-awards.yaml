# An award is a fact: it is booked and planned whatever it says.
use: ../shared/hubei.yaml

---
scenario: The cheapest resources deliver, and every unit gets a command
steps:
  - do: set up a fleet
    with:
      fleet:
        - {id: a, unit_id: u1, kind: GENERATOR, max_mw: 10, cost_per_mwh: 500}
        - {id: b, unit_id: u2, kind: GENERATOR, max_mw: 10, cost_per_mwh: 100}
        - {id: c, unit_id: u3, kind: GENERATOR, max_mw: 10, cost_per_mwh: 900}
  - do: award
    with: {mwh: 3}
    expect:
      DispatchCommand:
        - mw: {date: $day, all_day: "2.000"}
        - mw: {date: $day, all_day: "10.000"}
        - mw: {date: $day, all_day: "0.000"}
      ProposalCreated.payload.cost: "48000.00" # 24 hours × (2 × 500 + 10 × 100)
      GatewayReceipt: 3

---
scenario: A shortfall says when, how much and why
steps:
  - do: set up a fleet
    with:
      fleet:
        - {id: b, unit_id: $unit, kind: STORAGE, max_mw: 4, min_mw: -4, cost_per_mwh: 10, energy: {capacity_mwh: 2, initial_mwh: 0}}
  - name: It stores 2 MWh, gives 1 of the 1.5 asked, and has 1 left for the last
    do: shaped award
    with: {mwh: {all_day: 0, 00:00-00:30: -1, 02:30-02:45: 1.5, 05:00-05:15: 1}}
    expect:
      ProposalCreated.payload.shortfalls: [{first_interval: 10, last_interval: 10, mwh: "0.500", cause: POWER}]
  - name: It has nothing to give
    do: shaped award
    with: {mwh: {all_day: 0, 05:00-05:30: 1}}
    expect:
      ProposalCreated.payload.shortfalls: [{first_interval: 20, last_interval: 21, mwh: "2.000", cause: STORED_ENERGY}]
      ProposalSuspended.reasons.0: >-
        The plan is 2.000 MWh short of the award, and the policy tolerates 0 MWh. From 05:00 to 05:30
        the stores are too empty or too full, for 2.000 MWh.

---
scenario: A store that cannot refill is named, and gets as near as it can
steps:
  - do: set up a fleet
    with:
      fleet:
        - id: slow
          unit_id: $unit
          kind: STORAGE
          max_mw: 1
          min_mw: -1
          cost_per_mwh: 10
          energy: {capacity_mwh: 100, initial_mwh: 0, final_mwh: 30}
  - do: award
    with: {mwh: -0.25}
    expect:
      ProposalCreated.payload.missed_levels: [{exactly: {resource_id: slow, final_mwh: "30", reached_mwh: "24.000"}}]
      ProposalReleased: 1

---
scenario: A price past the market's limit alerts, and is booked
steps:
  - do: set up
  - do: award
    with: {mwh: 3, price: 1200.01}
    expect: {Alert.code: price_out_of_range, LedgerEntryAdded.kind: AWARD, DispatchCommand: 1}

---
scenario: A later plan supersedes the one that waits
steps:
  - do: set up
  - do: award
    with: {mwh: 7}
    keep: {waiting: ProposalSuspended.proposal_id}
  - do: award
    with: {mwh: 3}
    expect: {ProposalSuperseded.proposal_id: $waiting}
  - query: alerts
    expect: {every.state: RESOLVED}
  - do: decide
    with: {id: $waiting}
    rejected: invalid_status
