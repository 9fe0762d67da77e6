# On approval the checks run again, and the intervals still ahead are released.
use: ../shared/hubei.yaml

vars:
  store: {id: b, unit_id: store, kind: STORAGE, max_mw: 4, min_mw: -4, cost_per_mwh: 10, energy: {capacity_mwh: 4, initial_mwh: 0}}

routines:
  # It has 24 MW, against an award of 28.
  a plan waits:
    defaults: {policy: {}, bid_bounds: {max_energy_mwh: 1500.0}}
    steps:
      - do: set up
        with: {policy: $policy, bid_bounds: $bid_bounds}
      - do: award
        with: {mwh: 7}
        keep: {waiting: ProposalSuspended}

  # The store is to charge at night, and deliver 4 MW in the evening. The engine is dearer.
  a store's plan waits:
    steps:
      - do: set up
        with:
          fleet: [$store, {id: g, unit_id: engine, kind: GENERATOR, max_mw: 4, cost_per_mwh: 900}]
          timescales: [DAY_AHEAD, INTRADAY]
          plan_bounds: {max_total_mw: 1}
      - do: shaped award
        at: 2026-03-14 16:00
        with: {mwh: {all_day: 0, 00:00-01:00: -1, 18:00-19:00: 1}}
        expect: {ProposalSuspended.checks.code: [max_total_mw]}
        keep: {waiting: ProposalCreated.id}

---
scenario: Approving twice executes once
steps:
  - do: a plan waits
  - do: decide
    with: {id: $waiting.proposal_id}
    expect:
      ProposalReleased.authority: {exactly: {approvers: [$lead]}}
      DispatchCommand.mw: {date: $day, all_day: "24.000"}
  - do: decide
    with: {id: $waiting.proposal_id}
    expect: {types: [InputHandled]}
  - do: decide
    with: {id: $waiting.proposal_id, decision: reject}
    rejected: invalid_status

---
scenario: A late approval releases only what is ahead
steps:
  - do: a plan waits
  - do: decide
    at: $day 10:05
    with: {id: $waiting.proposal_id}
    expect:
      DispatchCommand:
        mw: {date: $day, all_day: null, 10:15-24:00: "24.000"}
        permit: {not_before: "2026-03-15T02:15:00Z", not_after: "2026-03-15T16:00:00Z"}

---
scenario: A late approval releases no part of a plan that can no longer be carried out
steps:
  - do: a store's plan waits
  - name: The store has missed the first of its 4 MWh
    do: decide
    at: $day 00:10
    with: {id: $waiting}
    expect:
      DispatchCommand: none
      ProposalSuperseded.proposal_id: $waiting
      ProposalCreated.payload: {first_open_interval: 1, shortfall_mwh: "1.000"}
    keep: {current: ProposalSuspended.proposal_id}
  - name: The store delivers the 3 MWh that it gets, and the engine the fourth
    do: decide
    with: {id: $current}
    expect:
      DispatchCommand.1: {unit_id: store, mw.values: {0: null, 1: -4, 2: -4, 3: -4}}
      ProposalConfirmed.failed_records: []
  - query: day
    body: {market_date: $day}
    expect:
      0.commanded_mw: {0: 0, 3: -4, 72: 4, 73: 4, 74: 4, 75: 4}
      0.stored_mwh: {72: 3, 76: 0}

---
scenario: A plan that waits is replaced when time overtakes it, and only then
steps:
  - do: a store's plan waits
  - advance: $day 00:00
    expect: {ProposalCreated: none}
  - advance: $day 00:01
    expect: {ProposalSuperseded.proposal_id: $waiting, ProposalSuspended: 1}
  - advance: $day 00:14
    expect: {ProposalCreated: none}
  - name: With the night gone, the engine is to do it all
    advance: $day 02:00
    keep: {current: ProposalSuspended.proposal_id}
  - advance: $day 12:00
    expect: {ProposalCreated: none}
  - do: decide
    with: {id: $current}
    expect: {DispatchCommand.0: {unit_id: engine, mw: {date: $day, all_day: 0, 00:00-12:00: null, 18:00-19:00: 4}}}

---
scenario: A late approval alerts on the intervals that it missed
steps:
  - do: set up
    with: {plan_bounds: {max_total_mw: 1}}
  - do: award
    with: {mwh: 3}
    keep: {waiting: ProposalCreated.id}
  - do: decide
    at: $day 01:00
    with: {id: $waiting}
    expect: {Alert.last: {code: shortfall, summary: {contains: 12.000 MWh short}}}

---
scenario: Deadlines act on a tick
steps:
  - do: a plan waits
    with: {policy: {widen_after_compliant_days: 1}, bid_bounds: {max_energy_mwh: 1}}
  - do: ask for a bid
  - do: award
    with: {date: 2026-03-01, mwh: 3}
  - do: meter
    at: 2026-03-02T00:00:00Z
    with: {date: 2026-03-01, mw: 12}
  - advance: $time
    expect: {ProposalExpired: $expired}
    each:
      - {time: 2026-03-14 09:29:59, expired: none}
      - {time: 2026-03-14 09:30, expired: [{type: BID}]}
      - {time: 2026-03-16 00:00, expired: [{type: DISPATCH_PLAN}]}
      - {time: 2026-03-31T23:59:59Z, expired: none}
      - {time: 2026-04-01T00:00:00Z, expired: [{type: ENVELOPE_CHANGE}, {type: ENVELOPE_CHANGE}]}

---
scenario: A gateway speaks only of released plans and commanded units
steps:
  - do: a plan waits
  - query: inbox
    keep: {digest: 0.digest}
  - send: simulate
    body: {proposal_digest: $digest}
    rejected: invalid_status
  - do: decide
    with: {id: $waiting.proposal_id}
  - send: receipt
    body: {proposal_digest: $digest, unit_id: other, accepted: true, error: null}
    rejected: unknown_unit
  - send: receipt
    body: {proposal_digest: $digest, unit_id: $unit, accepted: false, error: offline}
    expect: {Alert.code: command_refused}
  - send: receipt
    body: {proposal_digest: $digest, unit_id: $unit, accepted: true, error: null}
    expect: {Alert.state: RESOLVED}
