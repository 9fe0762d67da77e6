# The gate is open when an active envelope has the proposal in scope, and all its bounds hold.
use: ../shared/hubei.yaml

---
scenario: Each bound holds up to its limit
steps:
  - do: set up
    with: {bid_bounds: {max_total_mw: 10, max_energy_mwh: 2.5, price_deviation_pct: 10}}
  - name: The forecast is 420, and a tenth of that is 42
    do: an agent bids
    with: {segments: [{mw: 5, price_per_mwh: 378}, {mw: 5, price_per_mwh: 462}]}
    expect: {ProposalReleased: 1}
  - do: an agent bids
    with: {segments: [{mw: 10.004, price_per_mwh: 462.42}]}
    expect:
      ProposalSuspended.checks:
        - {code: max_total_mw, value: "10.004"}
        - {code: max_energy_mwh, value: "2.501"}
        - {code: price_deviation_pct, value: "10.100"}
  - query: inbox
    expect: {workflow: [dayAheadBid]}

---
scenario: Without history, a bound on prices closes the gate
steps:
  - do: set up
    with: {bid_bounds: {price_deviation_pct: 500}}
  - do: ask for a bid
    with: {date: 2026-01-01}
    expect: {SituationForecast.basis: MARKET_LIMITS, ProposalSuspended.checks.code: [price_deviation_pct]}

---
scenario: Revisions go up by one
steps:
  - do: set up
  - do: revise the plans' envelope
    with: [{revision: 1, bounds: {max_total_mw: 20}}, {revision: 3, bounds: {max_total_mw: 20}}]
    rejected: stale_revision
  - do: revise the plans' envelope
    with: {revision: 2, bounds: {max_total_mw: 20}}
  - name: The first revision again changes nothing
    send: envelope
    body:
      id: env-dispatch-001
      scope: {proposal_type: DISPATCH_PLAN, timescales: [DAY_AHEAD], resource_set: $pool}
      bounds: {max_total_mw: 30.0}
      approval: {approved_by: [$risk]}
    duplicate: true
  - query: envelopes
    expect: {1.bounds.max_total_mw: "20"}

---
scenario: A scope is held until its envelope is revoked
vars:
  second:
    id: env-2
    scope: {proposal_type: DISPATCH_PLAN, timescales: [DAY_AHEAD], resource_set: $pool}
    bounds: {}
    approval: {approved_by: [$risk]}
steps:
  - do: set up
  - send: envelope
    body: $second
    rejected: scope_taken
  - do: revise the plans' envelope
    with: {revision: 2, bounds: {max_total_mw: 30.0}, status: REVOKED}
  - do: award
    with: {mwh: 3}
    expect: {ProposalSuspended.checks.code: [no_envelope]}
  - send: envelope
    body: $second
  - do: award
    with: {mwh: 3}
    expect: {ProposalReleased.authority.envelope_id: env-2}

---
scenario: An envelope lapses
steps:
  - do: set up
  - do: revise the plans' envelope
    with: {revision: 2, bounds: {max_total_mw: 30}, valid_until: 2026-03-14T09:00:00Z}
  - do: award
    at: 2026-03-14T08:59:59Z
    with: {mwh: 3}
    expect: {ProposalReleased: 1}
  - do: award
    at: 2026-03-14T09:00:00Z
    with: {mwh: 3}
    expect: {ProposalSuspended.checks.code: [envelope_lapsed]}
