# Each deal is settled at its own price, and the imbalance is the meter less all of them. Capacity is
# booked when it is awarded.
vars:
  day: 2026-06-10
  hourly: {profile: de-lu, interval_minutes: 60}
  engine: {id: engine, unit_id: e, owner: Works, kind: GENERATOR, max_mw: 4, cost_per_mwh: 50}
  store: {capacity_mwh: 40, initial_mwh: 20, final_mwh: 20, round_trip_efficiency: 1}
  north: {id: north, unit_id: n, owner: North, kind: STORAGE, max_mw: 10, min_mw: -10, cost_per_mwh: 60, energy: $store, reserves: {FCR: 3}}
  south: {id: south, unit_id: s, owner: South, kind: STORAGE, max_mw: 10, min_mw: -10, cost_per_mwh: 60, energy: $store, reserves: {FCR: 1, AFRR_UP: 5}}

routines:
  set up:
    needs: [market, fleet]
    steps:
      - send: pool
        body: {mode: SIMULATION, market: $market, people: [{id: lead, kind: HUMAN, roles: [ops-lead, admin, finance]}]}
      - send: envelope
        body:
          id: plans
          scope: {proposal_type: DISPATCH_PLAN, timescales: [DAY_AHEAD, INTRADAY], resource_set: $pool}
          bounds: {max_total_mw: 100}
          approval: {approved_by: [lead]}
      - send: resources
        body: {resources: $fleet}

  award:
    needs: [mwh, price]
    defaults: {date: $day, product: DAY_AHEAD}
    steps:
      - send: award
        body: {market_date: $date, product: $product, awarded_mwh: $mwh, clearing_price_per_mwh: {all_day: $price}}

  reserve:
    needs: [date, product, blocks]
    steps:
      - send: reserve_award
        body: {market_date: $date, product: $product, blocks: $blocks}

  # The pool's total, when the real-time price is 100.
  meter:
    needs: [mw]
    defaults: {date: $day}
    steps:
      - send: metering
        body: {market_date: $date, metered_mw: $mw, actual_price_per_mwh: {all_day: 100}}

---
scenario: A day whose first block has 3 hours, with a partial award at two prices and an activation
vars: {short: 2026-03-29}
steps:
  - do: set up
    with: {market: de-lu, fleet: [$engine, $north, $south]}
  - send: envelope
    body:
      id: bids
      scope: {proposal_type: BID, timescales: [DAY_AHEAD], products: [AFRR_UP], resource_set: $pool}
      bounds: {max_total_mw: 100}
      approval: {approved_by: [lead]}
  - name: FCR is priced for the block, however long it is
    do: reserve
    with: {date: $short, product: FCR, blocks: [{block: 1, mw: 4, price_per_mw: 30}]}
    expect: {LedgerEntryAdded: {kind: RESERVE, product: FCR, amount: "120.00"}}
  - send: bid
    body:
      market_date: $short
      product: AFRR_UP
      by: lead
      blocks:
        - {block: 1, mw: 2, price_per_mw_hour: 10}
        - {block: 1, mw: 3, price_per_mw_hour: 14}
        - {block: 2, mw: 5, price_per_mw_hour: 12}
    expect: {ProposalReleased: 1}
  - name: Of the 10 MW, 3 are won, for 3 × (2 × 10 + 1 × 14)
    do: reserve
    with:
      date: $short
      product: AFRR_UP
      blocks: [{block: 1, mw: 2, price_per_mw_hour: 10}, {block: 1, mw: 1, price_per_mw_hour: 14}]
    expect: {LedgerEntryAdded: {kind: RESERVE, product: AFRR_UP, amount: "102.00"}}
  - do: award
    with: {date: $short, mwh: {all_day: 0, 18:00-19:00: 1}, price: 80}
  - send: activation
    body: {market_date: $short, product: AFRR_UP, activated_mwh: {all_day: 0, 01:00-01:30: 0.5}, price_per_mwh: {all_day: 200}}
  - name: The sum of the meters waits for the battery that was called, though it had no set-point
    send: metering
    body:
      market_date: $short
      actual_price_per_mwh: {all_day: 100}
      resources: [{id: engine, metered_mw: {all_day: 0, 18:00-19:00: 4}}]
    expect: {LedgerEntryAdded: none, Alert.some: {code: metering_missing}}
  - name: 4 × 80 + 1 × 200, and no deviation
    send: metering
    body: {market_date: $short, resources: [{id: south, metered_mw: {all_day: 0, 01:00-01:30: 2}}]}
    expect:
      LedgerEntryAdded: {kind: SETTLEMENT, amount: "520.00", by_product: {exactly: {AFRR_UP: "200.00", DAY_AHEAD: "320.00"}}}
      ReviewCompleted:
        deviation_pct: 0
        standing: COMPLIANT
        # The engine could have run for 23 hours at a margin of 30, and ran for one. The reserve earned
        # 222 + 200, at a cost of 60.
        gap: {perfect_foresight: 2760, forecast: 2640, reserve: -362, capacity: 0, response: 0, earned: 482}
  - query: settlements
    expect:
      0.total: "520.00"
      0.reserve_income: {exactly: {AFRR_UP: "102.00", FCR: "120.00"}}
      0.intervals: {count: 92, 4: {products.AFRR_UP: {mwh: 0.5, amount: 100}, real_time_amount: 0, amount: 100}}
  - query: day
    body: {market_date: $short}
    expect: {0.booked: "742.00", 0.settlement: {day_ahead_amount: 320, other_amounts.AFRR_UP: 200, real_time_amount: 0}}
  - name: The north held 3 of the 4 MW of FCR, and the south all else
    query: statements
    expect:
      - {owner: North, reserve_amount: 90, by_product: {exactly: {FCR: "90.00"}}, income: 90}
      - owner: South
        energy_amount: 80
        trading_amount: 120
        reserve_amount: 132
        by_product: {exactly: {AFRR_UP: "222.00", FCR: "30.00"}}
        imbalance_mwh: 0
        pooled_amount: 0
        income: 332
      - {owner: Works, income: 320}
  - send: closing
    body: {month: 2026-03, by: lead}
    expect:
      MonthClosed: {income: "742.00", by_product: {exactly: {AFRR_UP: "302.00", DAY_AHEAD: "320.00", FCR: "120.00"}}}

---
scenario: A day of nothing but reserve, whose first block has 5 hours, is settled and corrected
vars:
  long: 2026-10-25
  first: {block: 1, mw: 3, price_per_mw_hour: 10}
steps:
  - do: set up
    with: {market: de-lu, fleet: [$north, $south]}
  - do: reserve
    with: {date: $long, product: FCR, blocks: [{block: 1, mw: 4, price_per_mw: 30}]}
    expect: {LedgerEntryAdded.amount: "120.00"}
  - name: 3 × 10 for 5 hours, and for 4
    do: reserve
    with: {date: $long, product: AFRR_UP, blocks: [$first, {block: 2, mw: 3, price_per_mw_hour: 10}]}
    expect: {LedgerEntryAdded.amount: "270.00"}
  - name: The draft has the capacity before the day is settled
    query: statements
    expect: [{owner: North, income: 90}, {owner: South, income: 300}]
  - query: days
    expect: [{booked: "390.00", reserve_income: {FCR: 120, AFRR_UP: 270}}]
  - send: closing
    body: {month: 2026-10, by: lead}
    rejected: month_incomplete
  - name: The meter has 1 MWh that nothing explains yet
    do: meter
    with: {date: $long, mw: {all_day: 0, 01:00-01:30: 2}}
    expect: {LedgerEntryAdded: {kind: SETTLEMENT, amount: "100.00"}, ReviewCompleted.standing: IDLE}
  - name: It was an activation, at 200
    send: activation
    body: {market_date: $long, product: AFRR_UP, activated_mwh: {all_day: 0, 01:00-01:30: 0.5}, price_per_mwh: {all_day: 200}}
    expect:
      LedgerEntryAdded.last: {kind: CORRECTION, amount: "100.00", by_product: {exactly: {AFRR_UP: "200.00", IMBALANCE: "-100.00"}}}
  - name: Without a meter of its own, the south is taken to have delivered it
    query: statements
    expect: [{owner: North, income: 90}, {owner: South, delivered_mwh: 1, imbalance_mwh: 0, pooled_amount: 0, income: 500}]
  - send: closing
    body: {month: 2026-10, by: lead}
    expect: {MonthClosed.income: "590.00"}
  - name: The second block was not won after all
    do: reserve
    with: {date: $long, product: AFRR_UP, blocks: [$first]}
    expect: {LedgerEntryAdded: {kind: RESERVE, amount: "-120.00"}}
  - query: statements
    body: {month: 2026-11}
    expect: [{owner: South, lines: [{for_month: 2026-10, reserve_amount: -120, income: -120}]}]
  - query: months
    body: {month: 2026-11}
    expect: [{income: -120, by_product: {exactly: {AFRR_UP: "-120.00"}}}]

---
scenario: Reserve that nobody held is pooled
steps:
  - do: set up
    with: {market: $hourly, fleet: [$engine, $north]}
  - do: award
    with: {mwh: {all_day: 0, 10:00-11:00: 2}, price: 80}
  - name: Only 3 of these 4 MW are qualified
    do: reserve
    with: {date: $day, product: FCR, blocks: [{block: 6, mw: 4, price_per_mw: 30}]}
  - do: meter
    with: {mw: {all_day: 0, 10:00-11:00: 2}}
  - query: statements
    expect: [{owner: North, reserve_amount: 90, income: 90}, {owner: Works, pooled_amount: 30, income: 190}]

---
scenario: An intraday award that is replaced, and a trade
steps:
  - do: set up
    with: {market: $hourly, fleet: [$engine]}
  - do: award
    with:
      - {mwh: {all_day: 0, 10:00-12:00: 2}, price: 80}
      - {product: IDA1, mwh: {all_day: 0, 10:00-11:00: 2}, price: 120}
      - {product: IDA1, mwh: {all_day: 0, 10:00-11:00: 1}, price: 130}
  - send: trade
    body: {id: otc, market_date: $day, resource_id: engine, traded_mwh: {all_day: 0, 14:00-15:00: 1}, price_per_mwh: {all_day: 95}}
  - name: 4 × 80 + 130 + 95, less half a MWh at 100
    do: meter
    with: {mw: {all_day: 0, 10:00-11:00: 3, 11:00-12:00: 1.5, 14:00-15:00: 1}}
    expect:
      LedgerEntryAdded:
        amount: "495.00"
        by_product: {exactly: {DAY_AHEAD: "320.00", IDA1: "130.00", IMBALANCE: "-50.00", TRADE: "95.00"}}
      ReviewCompleted:
        deviation_pct: 8.333 # 0.5 of 6 MWh
        # At a margin of 30, 96 MWh could have been sold day-ahead, and 4 were. The two later deals made
        # 80 and 45. The half MWh saved 25 of cost.
        gap: {perfect_foresight: 2880, forecast: 2760, intraday: -125, capacity: 0, response: 25, earned: 220}
  - name: The trade's 15 above the day-ahead price are the engine's, and the auction's 50 are pooled
    query: statements
    expect: [{energy_amount: 440, imbalance_amount: -10, by_product: {exactly: {TRADE: "15.00"}}, pooled_amount: 50, income: 495}]
  - do: award
    with: {product: IDA1, mwh: {all_day: 0, 10:00-11:00: 1}, price: 140}
    expect: {LedgerEntryAdded.last: {kind: CORRECTION, amount: "10.00", by_product: {exactly: {IDA1: "10.00"}}}}
  - name: The trade was for 2 MWh, of which one was not delivered
    send: trade
    body: {market_date: $day, replaces: otc, traded_mwh: {all_day: 0, 14:00-15:00: 2}, price_per_mwh: {all_day: 95}}
    expect: {LedgerEntryAdded.last: {kind: CORRECTION, amount: "-5.00"}}

---
scenario: A day of nothing but a trade needs no day-ahead price
steps:
  - do: set up
    with: {market: $hourly, fleet: [$engine]}
  - send: trade
    body: {market_date: $day, traded_mwh: {all_day: 0, 14:00-15:00: 2}, price_per_mwh: {all_day: 95}}
  - do: meter
    with: {mw: {all_day: 0, 14:00-15:00: 2.1}}
    expect: {LedgerEntryAdded: {kind: SETTLEMENT, amount: "200.00"}, ReviewCompleted.deviation_pct: 5}

---
scenario: In the Netherlands, being long and being short have a price each
vars: {next: 2026-06-11, sold: {all_day: 0, 10:00-12:00: 2}}
steps:
  - do: set up
    with: {market: {profile: nl, interval_minutes: 60}, fleet: [$engine]}
  - do: award
    with: [{mwh: $sold, price: 80}, {date: $next, mwh: $sold, price: 80}]
  - name: A single price would misprice both hours
    do: meter
    with: {mw: {all_day: 0, 10:00-11:00: 3, 11:00-12:00: 1}}
    expect: {ReviewCompleted: 1, LedgerEntryAdded: none}
  - send: prices
    body: {real_time_long: [{date: $day, all_day: 40}]}
    expect: {LedgerEntryAdded: none}
  - name: 4 × 80 + 40 − 150
    send: prices
    body: {id: short, real_time_short: [{date: $day, all_day: 150}]}
    expect: {LedgerEntryAdded: {kind: SETTLEMENT, amount: "210.00"}}
  - query: settlements
    expect:
      0.inputs.some: prices/short
      0.intervals: {10: {real_time_price_per_mwh: 40}, 11: {real_time_price_per_mwh: 150}}
  - query: statements
    expect: [{energy_amount: 320, imbalance_amount: -110, pooled_amount: 0}]
  - send: prices
    body: {real_time_short: [{date: $day, all_day: 160}]}
    expect: {LedgerEntryAdded: {kind: CORRECTION, amount: "-10.00"}}
  - name: A single price does for a day without any imbalance
    do: meter
    with: {date: $next, mw: $sold}
    expect: {LedgerEntryAdded.amount: "320.00"}
