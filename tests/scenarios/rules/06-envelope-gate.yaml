# The gate is open when an active envelope has the proposal in scope, and all its bounds hold.
use: ../shared/hubei.yaml

vars:
  after: 2026-03-17

routines:
  today and tomorrow are released:
    steps:
      - do: set up
      - do: award
        at: 2026-03-14 16:00
        with: [{mwh: 3}, {date: $next, mwh: 3}]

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
scenario: A plan may not reach past its envelope's end, and an envelope lapses
steps:
  - do: set up
  - do: revise the plans' envelope
    with: {revision: 2, bounds: {max_total_mw: 30}, valid_until: $next 00:00}
  - do: award
    at: 2026-03-14 16:00
    with: {mwh: 3}
    expect: {ProposalReleased: 1}
  - do: award
    with: {date: $next, mwh: 3}
    expect: {ProposalSuspended.checks: [{code: envelope_lapsed, value: $after 00:00, limit: $next 00:00}]}
  - do: ask for a bid
    with: {date: $after}
    expect: {ProposalReleased: 1}
  - do: award
    at: $next 00:00
    with: {date: $after, mwh: 3}
    expect: {ProposalSuspended.checks.code: [envelope_lapsed]}

---
scenario: A generator that fills a battery counts, though their sum is zero
steps:
  - do: set up
    with:
      fleet:
        - {id: g, unit_id: engine, kind: GENERATOR, max_mw: 10, cost_per_mwh: 100}
        - {id: b, unit_id: store, kind: STORAGE, max_mw: 10, min_mw: -10, cost_per_mwh: 1, energy: {capacity_mwh: 10, initial_mwh: 10}}
      timescales: [DAY_AHEAD, INTRADAY]
      plan_bounds: {max_total_mw: 1, max_energy_mwh: 19.999, max_cost: 999.99}
  - do: award
    with: {mwh: 0}
    expect: {ProposalReleased: 1}
  - name: It is to end the day full, which takes the engine's 10 MW for the last hour, at 100
    send: availability
    body: {from: $day 23:00, resources: [{id: b, stored_mwh: 0}]}
    expect:
      DispatchCommand: none
      ProposalSuspended.checks:
        - {code: max_total_mw, value: "10.000"}
        - {code: max_energy_mwh, value: "20.000"}
        - {code: max_cost, value: "1000.00", limit: "999.99"}

---
scenario: A bid's cost is what the pool would pay at its own prices
steps:
  - do: set up
    with:
      market: shandong
      fleet: [{id: r, unit_id: $unit, kind: STORAGE, max_mw: 10, min_mw: -10, cost_per_mwh: 0}]
      bid_bounds: {max_cost: 100}
  - name: A quarter of an hour of 4 MW at 100 is 100, and what it sells does not offset that
    do: an agent bids
    with: {segments: [{mw: -4, price_per_mwh: 100}, {mw: 10, price_per_mwh: 900}]}
    expect: {ProposalReleased: 1}
  - do: an agent bids
    with: {segments: $segments}
    expect: {ProposalSuspended.checks: [{code: max_cost, value: $cost}]}
    each:
      - {segments: [{mw: -4, price_per_mwh: 101}, {mw: 10, price_per_mwh: 900}], cost: "101.00"}
      - {segments: [{mw: 10, price_per_mwh: -80}], cost: "200.00"}

---
scenario: Taking an envelope away ends the permits of the days that have not begun
steps:
  - do: today and tomorrow are released
  - do: revise the plans' envelope
    at: $day 10:00
    with: {revision: 2, bounds: {max_total_mw: 30}, status: REVOKED}
    expect:
      DispatchCommand: {market_date: $next, mw: {all_day: null}, permit.not_after: $day 10:00}
      ProposalSuspended.checks.code: [no_envelope]
      Alert.0: {code: permit_outlasts_envelope, key: $pool/permit_outlasts_envelope/$day}
    keep: {waiting: ProposalSuspended.proposal_id}
  - query: briefings
    expect: [{market_date: $next, in_force: null}]
  - do: decide
    with: {id: $waiting}
    expect: {DispatchCommand.mw: {date: $next, all_day: 12}}
  - name: A halt ends the permits of the day under way, and so its alert
    send: control
    body: {action: halt, by: $lead}
    expect: {Alert.some: {code: permit_outlasts_envelope, state: RESOLVED}}

---
scenario: Narrowing an envelope ends only the permits that it no longer covers
steps:
  - do: today and tomorrow are released
  - do: revise the plans' envelope
    at: 2026-03-14 18:00
    with: {revision: 2, bounds: {max_total_mw: 12}}
    expect: {types: [EnvelopeChanged, InputHandled]}
  - do: revise the plans' envelope
    with: {revision: 3, bounds: {max_total_mw: 12}, valid_until: $next 12:00}
    expect:
      DispatchCommand: {market_date: $next, mw: {all_day: null}}
      ProposalSuspended.checks.code: [envelope_lapsed]
  - do: revise the plans' envelope
    with: {revision: 4, bounds: {max_total_mw: 11}, valid_until: $next 12:00}
    expect:
      DispatchCommand: {market_date: $day, mw: {all_day: null}}
      ProposalSuspended.checks.code: [max_total_mw]

---
scenario: A suspension ends no permit
steps:
  - do: set up
    with: {policy: {suspend_after_deviations: 1}}
  - do: award
    with: {date: $next, mwh: 3}
  - do: a poor day
    expect: {EnvelopeSuspended: 2, DispatchCommand: none}
