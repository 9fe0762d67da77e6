# A day counts once. Later news replaces its review, and only the difference is booked.
use: ../shared/hubei.yaml

vars:
  half: {date: $next, share: 0.5, mw: 6.0}

---
scenario: A correction of a correction books only differences
steps:
  - do: set up
  - do: a poor day
  - do: meter
    with: [{mw: 12}, {mw: 10.8}, {mw: 10.8}]
    expect: {ReviewCompleted.corrected: true}
  - name: 2.4 MW more, then 1.2 less, for 24 hours at 421
    query: ledger
    expect: {amount: [null, null, "94464.00", "24249.60", "-12124.80"]}
  - query: reviews
    expect: [{deviation_pct: "10.000", standing: COMPLIANT}]
  - query: resources
    expect: {reliability_score: ["0.880"]}

---
scenario: The same poor day metered three times suspends nothing
steps:
  - do: set up
  - do: a poor day
  - do: meter
    with: [{mw: 9.5}, {mw: 9.4}]
  - query: envelopes
    expect: {status: [ACTIVE, ACTIVE]}

---
scenario: A corrected report works the scores out again in date order
steps:
  - do: set up
  - do: a poor day
  - keep: {first: ProposalCreated}
  - do: a day
    with: $half
  - query: resources
    expect: {reliability_score: ["0.804"]} # 0.9 → 0.880 → 0.804
  - do: report
    with: {of: $first, mw: {all_day: 12}}
  - query: resources
    expect: {reliability_score: ["0.836"]} # 0.9 → 0.920 → 0.836
  - query: memory
    expect: {topic: [metering, "response:agg-unit-01"]}

---
scenario: A day that is metered late takes its place in the order
steps:
  - do: set up
  - do: a day
    with: $half
  - do: a poor day
  - query: resources
    expect: {reliability_score: ["0.804"]}
  - query: reviews
    expect: {market_date: [$day, $next]}

---
scenario: A score that a person set outlasts corrections of earlier days
steps:
  - do: set up
  - do: a poor day
  - send: resources
    body:
      resources: [{id: res-storage-01, unit_id: $unit, kind: STORAGE, max_mw: 24.0, cost_per_mwh: 300, reliability_score: 0.5}]
  - do: report
    with: {of: $plan, mw: {all_day: 12}}
  - query: resources
    expect: {reliability_score: ["0.5"]}

---
scenario: A new award for a reviewed day is booked and not planned
steps:
  - do: set up
  - do: a poor day
  - do: award
    with: {mwh: 2.4}
    expect:
      ProposalCreated: none
      ReviewCompleted.deviation_pct: "0.000"
      # 0.6 MWh in each interval move from being bought back at 421 to never sold at 418.3.
      LedgerEntryAdded.1.amount: "155.52"

---
scenario: A corrected award withdraws the plan that waits
steps:
  - do: set up
  - do: award
    with: {mwh: 7}
  - do: meter
    with: {mw: 0}
  - do: award
    with: {mwh: 0.5}
    expect: {ProposalSuperseded: 1}
  - query: inbox
    expect: []

---
scenario: A correction is booked in the middle of a rehearsal
steps:
  - do: set up
  - do: a good day
  - do: deliver
    with: {share: 1}
  - do: contract
    with: {mwh: 1, price: 428.3}
    expect: {LedgerEntryAdded.1.amount: "960.00"} # 96 × (428.3 − 418.3)
