scenario: A meter reading is corrected a week later
use: plant/set-up.yaml
steps:
  - do: set up the plant
  - do: win the usual award

  - name: The units do as they were told
    send: simulate
    at: 2026-03-16 06:00
    body: {proposal_digest: $plan.digest}

  - name: The first reading leaves out the south battery's evening
    send: metering
    file: plant/meter-first.csv
    expect:
      LedgerEntryAdded: {kind: SETTLEMENT, amount: 2400} # 7,200 − 6 × 800
      ReviewCompleted: {standing: DEVIATING, deviation_pct: 16.667, findings.kind: [METERING]}

  - advance: 7d

  - name: The correction books only the difference, and clears the day
    send: metering
    file: plant/meter-corrected.csv
    expect:
      LedgerEntryAdded: {kind: CORRECTION, amount: 4400} # 5.5 × 800
      ReviewCompleted: {corrected: true, standing: COMPLIANT, findings: []}

  - name: The same file again books nothing
    send: metering
    file: plant/meter-corrected.csv
    duplicate: true
    expect: {LedgerEntryAdded: none}

  - name: The day counts once
    query: reviews
    expect: [{market_date: $day, deviation_pct: 1.389}] # 0.5 of 36 MWh

  - name: The envelopes were never in danger
    query: envelopes
    expect: {every.status: ACTIVE}
