# Qc·Pc + (Qda − Qc)·Pda + (Qm − Qda)·Prt, summed exactly and rounded once a day.
use: ../shared/hubei.yaml

routines:
  # Only the day's first interval trades. Each pair is MWh and price, but the meter's is MW.
  settle:
    needs: [date, award, meter, amount]
    steps:
      - send: award
        body:
          market_date: $date
          awarded_mwh: {all_day: 0, 00:00-00:15: $award.0}
          clearing_price_per_mwh: {all_day: $award.1}
      - send: metering
        body:
          market_date: $date
          metered_mw: {all_day: 0, 00:00-00:15: $meter.0}
          actual_price_per_mwh: {all_day: $meter.1}
        expect: {LedgerEntryAdded.amount: $amount}

  settle with a contract:
    needs: [date, contract, award, meter, amount]
    steps:
      - send: contract
        body:
          market_date: $date
          contracted_mwh: {all_day: 0, 00:00-00:15: $contract.0}
          price_per_mwh: {all_day: $contract.1}
      - do: settle
        with: {date: $date, award: $award, meter: $meter, amount: $amount}

---
scenario: The worked examples
steps:
  - do: set up
  - do: settle with a contract
    with:
      - {date: 2026-04-01, contract: [80, 350], award: [250, 300], meter: [1040, 380], amount: "82800.00"}
      - {date: 2026-04-02, contract: [80, 350], award: [240, 330], meter: [1080, 410], amount: "93100.00"}
      - {date: 2026-04-03, contract: [100, 360], award: [250, 300], meter: [1040, 380], amount: "84800.00"}
  - do: settle
    with:
      - {date: 2026-04-04, award: [120, 400], meter: [440, 450], amount: "43500.00"}
      - {date: 2026-04-05, award: [120, 400], meter: [400, 250], amount: "43000.00"}

---
scenario: Charging at a negative price earns
steps:
  - do: set up
  - name: −2 × −50, and 0.5 × −80 for the half MWh less that it took
    do: settle
    with: {date: 2026-04-01, award: [-2, -50], meter: [-6, -80], amount: "60.00"}

---
scenario: Half a fen rounds away from zero
steps:
  - do: set up
  - do: settle
    with:
      - {date: 2026-04-01, award: [0.001, 5], meter: [0.004, 0], amount: "0.01"}
      - {date: 2026-04-02, award: [-0.001, 5], meter: [-0.004, 0], amount: "-0.01"}

---
scenario: A day is rounded once
steps:
  - do: set up
  - do: award
    with: {date: 2026-04-01, mwh: 0.001}
  - do: meter
    with: {date: 2026-04-01, mw: 0.004}
    # 0.4183 in each interval is 40.1568, where rounding each would give 40.32.
    expect: {LedgerEntryAdded.amount: "40.16"}

---
scenario: The largest quantities do not overflow
steps:
  - do: set up
    with: {fleet: [{id: vast, unit_id: $unit, kind: GENERATOR, max_mw: 1e9, cost_per_mwh: 0}]}
  - do: award
    with: {date: 2026-04-01, mwh: 1e9, price: 1e9}
  - send: metering
    body: {market_date: 2026-04-01, metered_mw: {all_day: -1e9}, actual_price_yuan_per_mwh: {all_day: -1e9}}
    expect: {LedgerEntryAdded.amount: "216000000000000000000.00"} # 96 × (10¹⁸ + 1.25 × 10¹⁸)

---
scenario: Contracts add up, and one can be replaced
vars:
  better: {mwh: 1.0, price: 410, replaces: contract-2026-03-15}
steps:
  - do: set up
  - do: contract
    with: {mwh: 0.5, price: 500}
  - do: a good day
    expect: {LedgerEntryAdded.amount: "122635.20"} # 96 × (400 + 250 + 1.5 × 418.3)
  - do: contract
    with: $better
    expect: {LedgerEntryAdded.1.amount: "960.00"}
  - do: contract
    with: $better
    rejected: unknown_contract

---
scenario: A numbered contract counts once, and is corrected by its number
steps:
  - do: set up
  - do: a good day
  - send: contract
    body: {market_date: $day, contract_id: HT-2, contracted_mwh: {all_day: 1}, price_per_mwh: {all_day: 380}}
    expect: {LedgerEntryAdded.1.amount: "-3676.80"} # 96 × (380 − 418.3)
  - send: contract
    body: {market_date: $day, contract_id: HT-2, contracted_mwh: {all_day: 1}, price_per_mwh: {all_day: 390}}
    rejected: id_conflict
  - send: contract
    body: {market_date: $day, replaces: HT-2, contracted_mwh: {all_day: 1}, price_per_mwh: {all_day: 390}}
    expect: {LedgerEntryAdded.1.amount: "960.00"}
  - name: The correction has kept the number
    send: contract
    body: {market_date: $day, contract_id: HT-2, replaces: HT-2, contracted_mwh: {all_day: 1}, price_per_mwh: {all_day: 385}}
    expect: {LedgerEntryAdded.1.amount: "-480.00"}

---
scenario: Settlement waits for every real-time price
steps:
  - do: set up
  - do: award
    with: {mwh: 3.0}
  - send: metering
    body: {market_date: $day, metered_mw: {all_day: 9.6}}
    expect: {ReviewCompleted: 1, LedgerEntryAdded: none}
  - send: prices
    body: {real_time: [{date: $day, all_day: null, 00:00-12:00: 421}]}
    expect: {LedgerEntryAdded: none}
  - send: prices
    body: {real_time: [{date: $day, all_day: null, 12:00-24:00: 421}]}
    expect: {LedgerEntryAdded: {kind: SETTLEMENT, amount: "94464.00"}}

---
scenario: Days of 92 and 100 intervals settle in euros
routines:
  trade:
    needs: [date, intervals, amount]
    steps:
      - send: award
        body: {market_date: $date, awarded_mwh: {all_day: 1}, clearing_price_per_mwh: {all_day: 100}}
        expect: {DispatchCommand: {mw: {date: $date, all_day: "4.000"}, mw.values.count: $intervals}}
        keep: {day_before: DispatchCommand.mw}
      - send: metering
        body: {market_date: $date, metered_mw: {all_day: 2}, actual_price_per_mwh: {all_day: 50}}
        expect: {LedgerEntryAdded.amount: $amount} # 100 − 0.5 × 50 in each interval
steps:
  - send: pool
    body: {mode: SIMULATION, market: de-lu, people: $people}
  - send: resources
    body: {resources: [$storage]}
  - do: revise the plans' envelope
    with: {revision: 1, bounds: {max_total_mw: 30.0}}
  - do: trade
    with:
      - {date: 2026-03-29, intervals: 92, amount: "6900.00"}
      - {date: 2026-10-25, intervals: 100, amount: "7500.00"}
      - {date: 2026-03-28, intervals: 96, amount: "7200.00"}
  - do: award
    with: {mwh: 1}
    rejected: wrong_currency
  - name: The 96 values of the day before do not fit the short day
    send: award
    body:
      market_date: 2026-03-29
      awarded_mwh: {date: 2026-03-29, interval_minutes: 15, values: $day_before.values}
      clearing_price_per_mwh: {all_day: 1}
    rejected: series_length
    expect:
      InputHandled.error.message: >-
        awarded_mwh.values has 96 values, but 2026-03-29 has 92 intervals in Europe/Berlin: clocks
        go forward. Send it again with 92 values.
