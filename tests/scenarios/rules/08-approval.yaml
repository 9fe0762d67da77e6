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

  # The store is to charge at night and deliver in the evening.
  approved only at noon:
    needs: [fleet, evening]
    steps:
      - do: set up
        with: {fleet: $fleet, timescales: [DAY_AHEAD, INTRADAY], plan_bounds: {max_total_mw: 1}}
      - do: shaped award
        with: {mwh: {all_day: 0, 00:00-01:00: -1, 18:00-19:00: $evening}}
        expect: {ProposalSuspended.checks.code: [max_total_mw]}
        keep: {waiting: ProposalCreated.id}
      - do: decide
        at: $day 12:00
        with: {id: $waiting}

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
scenario: A unit that fails the re-check is left out
steps:
  - do: approved only at noon
    with: {fleet: [$store, {id: g, unit_id: engine, kind: GENERATOR, max_mw: 4, cost_per_mwh: 900}], evening: 2}
    expect:
      DispatchCommand.unit_id: engine
      ProposalConfirmed.failed_records: [{record_id: store, error.code: energy_limit}]

---
scenario: A plan fails when no unit passes the re-check
steps:
  - do: approved only at noon
    with: {fleet: [$store], evening: 1}
    expect: {ProposalFailed.failed_records.record_id: [store], DispatchCommand: none, ProposalReleased: none}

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
