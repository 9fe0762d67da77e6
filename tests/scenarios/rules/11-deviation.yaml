# A day deviates when its meter is further from its award than the threshold, and findings say why.
use: ../shared/hubei.yaml

---
scenario: A day at the threshold complies, and one past it deviates
steps:
  - do: set up
  - do: a day
    with: {share: 0.9, mw: 10.8}
    expect: {ReviewCompleted: {deviation_pct: "10.000", standing: COMPLIANT, findings: []}}
  - do: a day
    with: {date: $next, share: 0.899, mw: 10.788}
    expect: {ReviewCompleted: {deviation_pct: "10.100", standing: DEVIATING, findings.kind: [RESPONSE]}}

---
scenario: Too much and too little do not cancel out
steps:
  - do: set up
  - do: award
    with: {mwh: 3}
    keep: {plan: ProposalCreated}
  - do: deliver
    with: {share: 1}
  - send: metering
    body: {market_date: $day, metered_mw: {all_day: 15, 12:00-24:00: 9}}
    expect: {ReviewCompleted: {deviation_pct: "25.000", findings.kind: [METERING]}} # 3 of 12 MW

---
scenario: A short plan and a missed forecast are findings
steps:
  - do: set up
  - send: situation_request
    body: {market_date: $day}
  - do: award
    with: {mwh: 7.5, price: 600}
    keep: {plan: ProposalCreated}
  - do: decide
    with: {id: $plan.id}
  - do: deliver
    with: {share: 1}
  - do: meter
    with: {mw: 24}
    expect:
      ReviewCompleted.findings:
        - {kind: CAPACITY, shortfall_mwh: "144.000"} # 24 of 30 MW
        - {kind: FORECAST, error_pct: "30.000"} # 420 against 600
