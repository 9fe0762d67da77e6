# Autonomy shrinks by itself, and grows only by a person.
use: ../shared/hubei.yaml

---
scenario: A compliant day ends a streak, and an idle one does not
steps:
  - do: set up
  - do: a poor day
    with: [{date: 2026-04-01}, {date: 2026-04-02}]
  - do: a good day
    with: {date: 2026-04-03}
  - do: a poor day
    with: [{date: 2026-04-04}, {date: 2026-04-05}]
    expect: {EnvelopeSuspended: none}
  - do: meter
    with: {date: 2026-04-06, mw: 0}
    expect: {ReviewCompleted.deviation_pct: null}
  - do: a poor day
    with: {date: 2026-04-07}
    expect: {EnvelopeSuspended.0.days.market_date: [2026-04-04, 2026-04-05, 2026-04-07]}

---
scenario: Only the streak that ends at the latest day acts
steps:
  - do: set up
  - do: a day
    with:
      - {date: 2026-04-01, share: 0.8, mw: 9.6}
      - {date: 2026-04-02, share: 1.0, mw: 12.0}
      - {date: 2026-04-03, share: 0.8, mw: 9.6}
      - {date: 2026-04-04, share: 1.0, mw: 12.0}
  - do: meter
    with: {date: 2026-04-02, mw: 6}
    expect: {EnvelopeSuspended: none}
  - do: meter
    with: {date: 2026-04-04, mw: 6}
    expect: {EnvelopeSuspended: 2}

---
scenario: A suspended envelope is asked back, and its alert resolves
routines:
  a good day that a person approves:
    needs: [date]
    steps:
      - do: award
        with: {date: $date, mwh: 3.0}
        keep: {plan: ProposalSuspended}
      - do: decide
        with: {id: $plan.proposal_id}
      - do: deliver
        with: {share: 1.0}
      - do: meter
        with: {date: $date, mw: 12.0}
steps:
  - do: set up
    with: {policy: {reinstate_after_compliant_days: 2}}
  - do: a poor day
    with: [{date: 2026-04-01}, {date: 2026-04-02}, {date: 2026-04-03}]
  - query: alerts
    where: {state: FIRING}
    expect: {code: [envelope_suspended, envelope_suspended]}
  - query: envelopes
    expect: {revision: [1, 1]}
  - do: a good day that a person approves
    with: {date: 2026-04-04}
  - do: a good day that a person approves
    with: {date: 2026-04-05}
    expect: {EnvelopeRequested: [{action: REINSTATE}, {action: REINSTATE}]}
    keep: {for_bids: EnvelopeRequested.0.id, for_plans: EnvelopeRequested.1.id}
  - query: envelopes
    expect: {status: [SUSPENDED, SUSPENDED]}
  - do: decide
    with: [{id: $for_bids}, {id: $for_plans}]
  - query: envelopes
    expect: {revision: [2, 2], 1.bounds: {exactly: {max_total_mw: "30.0"}}}
  - query: alerts
    expect: {every.state: RESOLVED}
  - do: award
    with: {date: 2026-04-06, mwh: 3}
    expect: {DispatchCommand: 1}

---
scenario: One request is open at a time, and a suspension withdraws it
steps:
  - do: set up
    with: {policy: {widen_after_compliant_days: 1}}
  - do: a good day
    with: {date: 2026-04-01}
    keep: {request: EnvelopeRequested.0.id}
  - do: a good day
    with: {date: 2026-04-02}
    expect: {EnvelopeRequested: none}
  - do: a poor day
    with: [{date: 2026-04-03}, {date: 2026-04-04}]
  - do: a poor day
    with: {date: 2026-04-05}
    expect: {ProposalSuperseded: 2}
  - query: inbox
    expect: []
  - do: decide
    with: {id: $request}
    rejected: invalid_status

---
scenario: A decided request starts the count again
steps:
  - do: set up
    with: {policy: {widen_after_compliant_days: 2}}
  - do: a good day
    with: {date: 2026-04-01}
  - do: a good day
    with: {date: 2026-04-02}
    keep: {for_bids: EnvelopeRequested.0.id, for_plans: EnvelopeRequested.1.id}
  - do: decide
    with: [{id: $for_bids, decision: reject}, {id: $for_plans}]
  - do: a good day
    with: {date: 2026-04-03}
    expect: {EnvelopeRequested: none}
  - do: a good day
    with: {date: 2026-04-04}
    expect:
      EnvelopeRequested:
        - bounds: {exactly: {max_energy_mwh: "1800.00"}}
        - bounds: {exactly: {max_total_mw: "43.20"}}

---
scenario: A new revision withdraws the request that it outdates
steps:
  - do: set up
    with: {policy: {widen_after_compliant_days: 1}}
  - do: a good day
    with: {date: 2026-04-01}
  - do: revise the plans' envelope
    with: {revision: 2, bounds: {max_total_mw: 5}}
  - query: inbox
    expect: {envelope_id: [env-bid-001]}

---
scenario: A mistyped year does not shield an envelope
steps:
  - do: set up
  - do: meter
    with: {date: 2027-04-01, mw: 0}
  - do: revise the plans' envelope
    with: {revision: 2, bounds: {max_total_mw: 20}}
  - do: a poor day
    with: [{date: 2026-04-01}, {date: 2026-04-02}]
  - do: a poor day
    with: {date: 2026-04-03}
    expect: {EnvelopeSuspended: 2}
