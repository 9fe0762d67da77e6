# A halt ends every permit, and nothing is released until the pool resumes.
use: ../shared/fleets.yaml

routines:
  control:
    needs: [action, clock]
    defaults: {by: $lead}
    steps:
      - send: control
        body: {received_at: $day $clock, action: $action, by: $by, reason: drill}

---
scenario: A halt ends every permit, and nothing is released until resume
steps:
  - do: two generators run
  - do: control
    with: {action: halt, clock: 06:05}
    expect:
      DispatchCommand:
        - mw: {date: $day, all_day: "10.000", 06:00-24:00: null}
          permit.not_after: "2026-03-14T22:05:00Z"
        - mw: {date: $day, all_day: "2.000", 06:00-24:00: null}
  - do: award
    at: $day 07:00
    with: {date: $next, mwh: 3}
    expect: {ProposalSuspended.checks.code: [pool_halted]}
    keep: {waiting: ProposalCreated.id}
  - do: decide
    with: {id: $waiting}
    rejected: pool_halted
  - do: control
    with: {action: resume, clock: 11:00, by: resource-agent}
    rejected: approver_not_human
  - do: control
    with: {action: resume, clock: 12:00}
    expect:
      DispatchCommand.0.mw: {date: $day, all_day: "10.000", 06:00-12:00: null}
      ProposalReleased: 2
  - query: inbox
    expect: []

---
scenario: Halted intervals count toward neither fulfilment nor deviation
steps:
  - do: two generators run
  - do: control
    with: {action: halt, clock: 06:00}
  - do: control
    with: {action: resume, clock: 12:00}
    keep: {plan: ProposalCreated}
  - send: simulate
    body: {proposal_digest: $plan.digest}
  - send: metering
    body:
      market_date: $day
      metered_mw: {all_day: 12, 06:00-12:00: 0}
      actual_price_yuan_per_mwh: {all_day: 421.00}
    expect:
      ReviewCompleted: {deviation_pct: "0.000", findings: []}
      # Money knows no halt: 96 × (400 + 2 × 418.3) − 24 × 3 × 421.
      LedgerEntryAdded.amount: "88401.60"

---
scenario: A halt reaches today, however many days are open
steps:
  - do: two generators run
  - do: award
    with: {date: 2026-05-$of_may, mwh: 3}
    each: [
      {of_may: 01}, {of_may: 02}, {of_may: 03}, {of_may: 04}, {of_may: 05}, {of_may: 06}, {of_may: 07}, {of_may: 08},
      {of_may: 09}, {of_may: 10}, {of_may: 11}, {of_may: 12}, {of_may: 13}, {of_may: 14}, {of_may: 15}, {of_may: 16},
      {of_may: 17}, {of_may: 18}, {of_may: 19}, {of_may: 20}, {of_may: 21}, {of_may: 22}, {of_may: 23}, {of_may: 24},
      {of_may: 25}, {of_may: 26}, {of_may: 27}, {of_may: 28}, {of_may: 29}, {of_may: 30}, {of_may: 31}]
  - do: control
    with: {action: halt, clock: 06:00}
    expect: {DispatchCommand.0.market_date: $day}

---
scenario: A halt without a time leaves a reported day as it was
steps:
  - do: set up
  - do: award
    with: {mwh: 3}
    keep: {plan: ProposalCreated}
  - do: deliver
    with: {share: 0.5}
  - send: control
    body: {action: halt, by: $lead}
  - do: meter
    with: {mw: 6}
    expect: {ReviewCompleted.deviation_pct: "50.000"}
