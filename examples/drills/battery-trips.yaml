scenario: A battery trips before the evening peak
use: plant/set-up.yaml
steps:
  - do: set up the plant

  - name: The batteries are to carry the evening alone
    do: win the usual award
    expect:
      DispatchCommand:
        - {unit_id: north, mw: {all_day: 0, 02:00-04:00: -5, 18:00-20:00: 5}}
        - {unit_id: south, mw: {all_day: 0, 02:00-04:00: -5, 18:00-20:00: 3}}
        - {unit_id: warehouse, mw: {all_day: 0}}

  - name: The north battery trips, and the others make up for it unattended
    send: availability
    at: $day 17:30
    body: {from: $now, resources: [{id: north-battery, max_mw: 0, min_mw: 0}]}
    expect:
      ProposalCreated: {timescale: INTRADAY, payload.shortfall_mwh: 0}
      DispatchCommand:
        - {unit_id: north, mw: {all_day: 0, 02:00-04:00: -5}}
        - {unit_id: south, mw: {all_day: 0, 02:00-04:00: -5, 18:00-20:00: 5}}
        - {unit_id: warehouse, mw: {all_day: 0, 18:00-20:00: 3}}
      Alert: none

  - name: The south battery overheats too, and a person is told what will be missed
    send: availability
    at: $day 19:00
    body: {from: $now, resources: [{id: south-battery, max_mw: 2}]}
    expect:
      ProposalCreated.payload.shortfall_mwh: 3 # 8 MW awarded, less 2 and 3, for an hour
      ProposalReleased: 1
      Alert: {code: shortfall, state: FIRING}
    keep: {plan: ProposalCreated}

  - name: The units do as they were told
    send: simulate
    at: 2026-03-16 06:00
    body: {proposal_digest: $plan.digest}

  - name: The missing energy is bought back, and no unit is blamed
    send: metering
    body:
      market_date: $day
      metered_mw: {all_day: 0, 02:00-04:00: -10, 18:00-19:00: 8, 19:00-20:00: 5}
      actual_price_per_mwh: {all_day: 400, 18:00-20:00: 900}
    expect:
      LedgerEntryAdded: {kind: SETTLEMENT, amount: 4500} # 7,200 − 3 × 900
      ReviewCompleted: {deviation_pct: 8.333, findings: []} # 3 of 36 MWh
