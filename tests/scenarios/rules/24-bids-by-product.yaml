# Bids for reserve and in the intraday auctions pass the same chain as any other.
use: ../shared/reserve.yaml

---
scenario: A bid keeps the market's steps
steps:
  - do: set up for reserve
  - send: bid
    body: {market_date: $day, by: lead, segments: {all_day: [$segment]}}
    each: [{segment: {mw: 9.999, price_per_mwh: 95}}, {segment: {mw: 1, price_per_mwh: 94.999}}]
    expect: {ProposalRejected.checks.code: [off_step]}
  - do: offer
    with: {product: FCR, blocks: [{block: 1, mw: 1.5, price_per_mw: 10}]}
    expect: {ProposalRejected.checks.code: [off_step]}
  - name: Imbalance prices have no such limits
    send: prices
    body: {real_time: [{date: $day, all_day: -9000}]}
    expect: {Alert: none}

---
scenario: An offer must fit beside those whose results are unknown
steps:
  - do: set up for reserve
  - do: offer
    with: {product: FCR, blocks: [{block: 1, mw: 4, price_per_mw: 10}]}
    expect: {ProposalReleased: 1, LedgerEntryAdded: {kind: BID_SUBMITTED, product: FCR}}
  - name: That keeps 5 of the 10 MW
    do: offer
    with: {product: AFRR_UP, blocks: [{block: 1, mw: 6, price_per_mw_hour: 10}]}
    expect: {ProposalRejected.checks.code: [reserve_limit]}
  - do: sell
    with: {product: FCR, blocks: []}
    expect: {ProposalCreated: none}
  - do: offer
    with: {product: AFRR_UP, blocks: [{block: 1, mw: 6, price_per_mw_hour: 10}]}
    expect: {ProposalReleased: 1, ProposalSuperseded: none}
  - send: bid
    body: {market_date: $day, by: lead, segments: {all_day: [{mw: 4.1, price_per_mwh: 50}]}}
    expect: {ProposalRejected.checks: [{code: power_limit, limit: 4}]}

---
scenario: Reserve that was sold elsewhere is not offered again unattended
steps:
  - do: set up for reserve
  - do: sell
    with: {product: FCR, blocks: [{block: 1, mw: 5, price_per_mw: 10}]}
  - send: bid_request
    body: {market_date: $day, product: FCR}
    expect: {ProposalSuspended.checks.code: [already_sold]}

---
scenario: An envelope covers only the products that it names, and each bid waits until its own gate
steps:
  - do: set up for reserve
    with: {products: [DAY_AHEAD]}
  - do: offer
    with: {product: FCR, blocks: [{block: 1, mw: 4, price_per_mw: 10}]}
    expect: {ProposalSuspended: {checks.code: [no_envelope], expires_at: 2026-06-09 08:00}}
  - send: envelope
    body:
      id: reserve
      scope: {proposal_type: BID, timescales: [DAY_AHEAD], products: [AFRR_UP], resource_set: $pool}
      bounds: {max_total_mw: 3}
      approval: {approved_by: [lead]}
  - do: offer
    with: {product: AFRR_UP, blocks: [{block: 2, mw: 2, price_per_mw_hour: 10}, {block: 2, mw: 2, price_per_mw_hour: 20}]}
    expect: {ProposalSuspended: {checks: [{code: max_total_mw, value: 4}], expires_at: 2026-06-09 09:00}}
  - query: inbox
    expect: {count: 2}

---
scenario: FCR is offered at what aFRR would earn, and aFRR a little below its expected price
steps:
  - do: set up for reserve
  - send: bid_request
    body: {market_date: $day, product: AFRR_UP}
    rejected: no_price_history
  - send: prices
    body:
      day_ahead: [{date: 2026-06-09, all_day: 80}]
      reserves:
        AFRR_UP: [{date: 2026-06-09, marginal: [20, 20, 20, 20, 20, 20]}]
        AFRR_DOWN: [{date: 2026-06-09, marginal: [20, 20, 20, 20, 20, 20]}]
  - name: 8 MW take the place of 20 MW that would earn up to 20 for four hours, so a MW costs under 200
    send: bid_request
    body: {market_date: $day, product: FCR}
    expect:
      ProposalCreated.payload.blocks: {count: 6, every: {mw: 8, price_per_mw: {at_least: 100, at_most: 200}}}
  - do: sell
    with: {product: FCR, blocks: [{block: 1, mw: 8, price_per_mw: 300}, {block: 2, mw: 4, price_per_mw: 300}]}
  - send: bid_request
    body: {market_date: $day, product: $product}
    each: [{product: AFRR_UP}, {product: AFRR_DOWN}]
    expect:
      ProposalCreated.payload.blocks: {block: [2, 3, 4, 5, 6], mw: [5, 10, 10, 10, 10], every.price_per_mw_hour: {at_least: 10, at_most: 20}}
      ProposalReleased: 1

---
scenario: An intraday bid buys back what a trip or a lower forecast has taken
steps:
  - do: set up for reserve
    with:
      fleet:
        - {id: engine, unit_id: u1, kind: GENERATOR, max_mw: 5, cost_per_mwh: 60}
        - {id: sun, unit_id: u2, kind: PV, max_mw: 4, cost_per_mwh: 0}
  - send: power_forecast
    body: {market_date: $day, resources: [{id: sun, expected_mw: {all_day: 0, 12:00-13:00: $mw}}]}
    each: [{mw: 4}]
  - do: win
    with: {mwh: {all_day: 5, 12:00-13:00: 9}}
  - send: power_forecast
    body: {market_date: $day, resources: [{id: sun, expected_mw: {all_day: 0, 12:00-13:00: 2.54}}]}
  - send: availability
    body: {received_at: $day 08:00, from: $day 20:00, resources: [{id: engine, max_mw: 0}]}
  - name: At noon 1.46 MW are gone. With the engine that is 6.46, and with the sun 9, each on a step.
    send: bid_request
    body: {market_date: $day, product: IDA3}
    expect:
      ProposalCreated.timescale: INTRADAY
      ProposalCreated.payload.segments:
        11: []
        12: [{mw: -2.6, price_per_mwh: -0.01}, {mw: -4.9, price_per_mwh: 59.99}, {mw: -1.5, price_per_mwh: 4000}]
        13: [{mw: -5, price_per_mwh: 59.99}]
        20: [{mw: -5, price_per_mwh: 4000}]
      ProposalReleased: 1
  - do: win
    with: {product: IDA3, mwh: {all_day: 0, 12:00-13:00: -1.5, 20:00-24:00: -5}}
    expect:
      ProposalCreated.payload: {shortfall_mwh: 0, allocations.0.mw: {all_day: 5, 12:00-13:00: 4.96, 20:00-24:00: 0}}
      ProposalReleased: 1
  - do: win
    with: {product: IDA3, mwh: {all_day: -1}}
    rejected: invalid_value

---
scenario: Trades and awards add up, and a later one can replace each
steps:
  - do: set up for reserve
    with: {fleet: [{id: engine, unit_id: u1, kind: GENERATOR, max_mw: 10, cost_per_mwh: 60}]}
  - do: win
    with: {mwh: {all_day: 5}}
  - do: win
    with: {product: IDA1, mwh: {all_day: $mwh}}
    each: [{mwh: 3}, {mwh: 1}]
  - send: trade
    body: {id: t1, market_date: $day, traded_mwh: {all_day: 2}, price_per_mwh: {all_day: 70}}
    expect: {DispatchCommand.mw: {all_day: 8}}
  - send: trade
    body: {replaces: t1, market_date: $day, traded_mwh: {all_day: -2}, price_per_mwh: {all_day: 70}}
    expect: {DispatchCommand.mw: {all_day: 4}}
  - send: trade
    body: {replaces: t1, market_date: $day, traded_mwh: {all_day: 0}, price_per_mwh: {all_day: 70}}
    rejected: unknown_contract

---
scenario: An intraday bid waits for a person while the position is unknown
steps:
  - do: set up for reserve
    with: {fleet: [{id: engine, unit_id: u1, kind: GENERATOR, max_mw: 10, cost_per_mwh: 60}]}
  - {send: bid_request, body: {market_date: $day}}
  - send: bid_request
    body: {market_date: $day, product: IDA1}
    expect: {ProposalSuspended.checks.code: [award_unknown]}

---
scenario: A live pool bids in each auction in the order of the gates, and misses a result
start: 2026-06-09 06:00
steps:
  - do: set up for reserve
    with: {mode: LIVE, products: [DAY_AHEAD, FCR, IDA1]}
  - advance: 2026-06-09 07:00
    expect: {ProposalCreated.payload.product: FCR}
  - name: The day-ahead bid is due at 08:00, and waits for the result of FCR
    advance: 2026-06-09 08:29
    expect: {ProposalCreated: none}
  - advance: 2026-06-09 08:30
    expect: {Alert: {code: award_missing, key: $pool/award_missing/$day-FCR}, ProposalCreated.id: {starts_with: bid-$day}}
  - send: bid_request
    body: {market_date: $day, product: FCR}
    rejected: gate_closed
  - do: sell
    with: {product: FCR, blocks: []}
    expect: {Alert: {code: award_missing, state: RESOLVED}}
  - do: win
    with: {mwh: {all_day: 0}}
  - advance: 2026-06-09 14:30
    expect: {ProposalCreated.payload.product: IDA1}

---
scenario: A user describes another country's reserve
steps:
  - send: pool
    body:
      mode: SIMULATION
      market:
        profile: de-lu
        interval_minutes: 60
        products:
          FCR: null
          FAST:
            bid_time: "16:00"
            gate_closure_time: "17:00"
            award_time: "18:00"
            reserve: {direction: UP, block_hours: $hours, pricing: AS_CLEARED, price_unit: PER_MW_HOUR, step_mw: 0.1, power_per_mw: 1, energy_minutes: 20}
    each: [{hours: 1}]
  - send: resources
    body: {resources: [{id: load, unit_id: u, kind: GENERATOR, max_mw: 2.55, cost_per_mwh: 900, reserves: {FAST: 3}}]}
  - send: bid_request
    body: {market_date: $day, product: FAST}
    expect: {ProposalCreated.payload.blocks: {count: 24, every.mw: 2.5}}
  - send: bid_request
    body: {market_date: $day, product: FCR}
    rejected: unknown_product
