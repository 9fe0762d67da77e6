# Reserve that was sold limits every later plan.
use: ../shared/reserve.yaml

vars:
  spare: {id: spare, unit_id: u-spare, kind: STORAGE, max_mw: 4, min_mw: -4, cost_per_mwh: 0, energy: {capacity_mwh: 8, initial_mwh: 4, round_trip_efficiency: 1}, reserves: {FCR: 3}}

---
scenario: Reserve alone is planned, and the command carries it
steps:
  - do: set up for reserve
  - do: sell
    with: {product: FCR, blocks: [{block: 2, mw: 3, price_per_mw: 40}, {block: 2, mw: 1, price_per_mw_hour: 5}]}
    expect:
      LedgerEntryAdded: {kind: RESERVE, product: FCR, amount: 140}
      ProposalCreated.payload.reserves: [{resource_id: big, product: FCR, mw: {all_day: 0, 04:00-08:00: 4}}]
      DispatchCommand: {mw: {all_day: 0}, reserves: [{resource_id: big, product: FCR, mw: {all_day: 0, 04:00-08:00: 4}}]}
      Alert: none
  - name: A second result replaces the first
    do: sell
    with: {product: FCR, blocks: [{block: 6, mw: 1, price_per_mw: 30}]}
    expect:
      LedgerEntryAdded.amount: -110
      DispatchCommand.reserves: [{mw: {all_day: 0, 20:00-24:00: 1}}]

---
scenario: The power and the energy that reserve needs go before the award
steps:
  - do: set up for reserve
  - do: sell
    with: {product: FCR, blocks: [{block: 1, mw: 4, price_per_mw: 40}, {block: 2, mw: 4, price_per_mw: 40}]}
  - name: 4 MW of FCR keep 5 MW free each way
    do: win
    with: {mwh: {all_day: 0, 01:00-02:00: 6, 12:00-13:00: -5}}
    expect:
      ProposalCreated.payload: {shortfall_mwh: 1, allocations.0.mw: {all_day: 0, 01:00-02:00: 5, 12:00-13:00: -5}, shortfalls.cause: [RESERVE]}
      ProposalSuspended: 1
  - name: They also keep 1 MWh in the store until 08:00
    do: win
    with: {mwh: {all_day: 0, 01:00-03:00: 5, 12:00-13:00: -9}}
    expect: {ProposalCreated.payload: {shortfall_mwh: 1, shortfalls.0.cause: RESERVE}}
  - name: After 08:00 all of it is free
    do: win
    with: {mwh: {all_day: 0, 08:00-09:00: 10, 12:00-13:00: -10}}
    expect: {ProposalCreated.payload.shortfall_mwh: 0, ProposalReleased: 1}

---
scenario: A store that must first be charged waits for the day-ahead bid, which buys the energy
steps:
  - do: set up for reserve
    with: {fleet: [{id: big, unit_id: u-big, kind: STORAGE, max_mw: 10, min_mw: -10, cost_per_mwh: 0, energy: {capacity_mwh: 20, initial_mwh: 0, round_trip_efficiency: 1}, reserves: {AFRR_UP: 10}}]}
  - do: sell
    with: {product: AFRR_UP, blocks: [{block: 2, mw: 6, price_per_mw_hour: 10}]}
    expect: {ProposalCreated: none, Alert: none}
  - name: Energy is cheapest in the second hour, and dear while the reserve is held
    send: prices
    body:
      forecast:
        p10: $curve
        p50: $curve
        p90: $curve
    each: [{curve: {date: $day, all_day: 100, 01:00-02:00: 90, 04:00-08:00: 91}}]
  - send: bid_request
    body: {market_date: $day}
    expect:
      ProposalCreated.payload.segments.1: [{mw: -10, price_per_mwh: 4000}]
      ProposalReleased: 1
  - name: Without an award, it is planned when that falls due, and a person decides
    advance: 2026-06-09 16:00
    expect:
      ProposalCreated.payload: {shortfall_mwh: 6, reserves.0.mw: {all_day: 0, 04:00-08:00: 6}}
      ProposalSuspended: 1

---
scenario: After a trip the reserve moves to another qualified resource at once, and the rest pages
steps:
  - do: set up for reserve
    with: {fleet: [$big, $spare]}
  - do: sell
    with: {product: FCR, blocks: [{block: 3, mw: 5, price_per_mw: 40}]}
    expect:
      ProposalCreated.payload.reserves:
        - {resource_id: big, mw: {all_day: 0, 08:00-12:00: 2}}
        - {resource_id: spare, mw: {all_day: 0, 08:00-12:00: 3}}
  - send: telemetry
    at: $day 09:20
    body: {resources: [{id: spare, fault: inverter}]}
    expect:
      ProposalCreated.payload.starts_at: $day 09:20
      DispatchCommand:
        - {unit_id: u-big, reserves: [{mw: {all_day: 0, 08:00-09:00: 2, 09:00-12:00: 5}}]}
        - {unit_id: u-spare, reserves: [{mw: {all_day: 0, 08:00-09:00: 3}}]}
      Alert.code: resource_fault
  - name: 5 MW of power hold 4 MW of FCR
    send: availability
    at: $day 10:00
    body: {from: $now, resources: [{id: big, max_mw: 5}]}
    expect:
      ProposalCreated.payload.reserve_shortfalls: [{product: FCR, first_interval: 10, last_interval: 11, mw: 1}]
      DispatchCommand.last.reserves: [{mw: {all_day: 0, 08:00-09:00: 2, 09:00-10:00: 5, 10:00-12:00: 4}}]
      Alert: {code: reserve_not_held, severity: critical, state: FIRING}
  - send: availability
    at: $day 11:00
    body: {from: $now, resources: [{id: big, max_mw: 10}]}
    expect: {Alert: {code: reserve_not_held, state: RESOLVED}}

---
scenario: A connection keeps room for the reserve below it
steps:
  - do: set up for reserve
    with:
      connections: [{id: line, export_mw: 10, import_mw: 10}]
      fleet:
        - {id: big, unit_id: u-big, kind: STORAGE, max_mw: 10, min_mw: -10, cost_per_mwh: 0, connection_id: line, energy: {capacity_mwh: 20, initial_mwh: 10, round_trip_efficiency: 1}, reserves: {AFRR_UP: 10}}
        - {id: engine, unit_id: u-engine, kind: GENERATOR, max_mw: 10, cost_per_mwh: 1, connection_id: line}
  - do: sell
    with: {product: AFRR_UP, blocks: [{block: 1, mw: 7, price_per_mw_hour: 10}]}
  - send: bid
    body: {market_date: $day, by: lead, segments: {all_day: [{mw: 3.1, price_per_mwh: 50}]}}
    expect: {ProposalRejected.checks: [{code: power_limit, limit: 3}]}
  - do: win
    with: {mwh: {all_day: 4}}
    expect: {ProposalCreated.payload: {shortfall_mwh: 4, shortfalls: [{first_interval: 0, last_interval: 3}]}}

---
scenario: A generator runs, so that it can come down
steps:
  - do: set up for reserve
    with:
      fleet:
        - {id: cheap, unit_id: u1, kind: GENERATOR, max_mw: 10, cost_per_mwh: 10}
        - {id: dear, unit_id: u2, kind: GENERATOR, max_mw: 10, cost_per_mwh: 200, reserves: {AFRR_DOWN: 5}}
  - do: sell
    with: {product: AFRR_DOWN, blocks: [{block: 1, mw: 3, price_per_mw_hour: 10}]}
  - send: bid_request
    body: {market_date: $day}
    expect:
      ProposalCreated.payload.segments.0: [{mw: 3, price_per_mwh: -600}, {mw: 10, price_per_mwh: 10}, {mw: 7, price_per_mwh: 200}]
  - do: win
    with: {mwh: {all_day: 8}}
    expect:
      ProposalCreated.payload.allocations.mw: [{all_day: 8, 00:00-04:00: 5}, {all_day: 0, 00:00-04:00: 3}]
      ProposalReleased: 1

---
scenario: A call of the reserve is no miss of a set-point, and more than that is
steps:
  - do: set up for reserve
  - do: sell
    with: {product: AFRR_DOWN, blocks: [{block: 1, mw: 3, price_per_mw_hour: 10}]}
  - do: win
    with: {mwh: {all_day: 0, 00:00-02:00: 2, 12:00-13:00: -4}}
  - send: telemetry
    at: $day 01:00
    body: {resources: [{id: big, mw: -1, stored_mwh: 11}]}
    expect: {Alert: none}
  - send: telemetry
    at: $day 02:00
    body: {resources: [{id: big, mw: -3, stored_mwh: 14}]}
    expect: {Alert.some.code: delivery_off}

---
scenario: A halt ends the reserve with the set-points, and says so
steps:
  - do: set up for reserve
  - do: sell
    with: {product: FCR, blocks: [{block: 3, mw: 5, price_per_mw: 40}]}
  - send: control
    at: $day 10:00
    body: {action: halt, by: lead}
    expect:
      DispatchCommand.reserves: [{mw: {all_day: 0, 08:00-10:00: 5}}]
      Alert.some.code: reserve_not_held

---
scenario: What cannot be reserve is refused
steps:
  - do: set up for reserve
  - do: sell
    with: {product: MFRR, blocks: []}
    rejected: unknown_product
  - do: sell
    with: {product: IDA1, blocks: []}
    rejected: invalid_value
  - do: sell
    with: {product: FCR, blocks: [{block: 7, mw: 1, price_per_mw: 1}]}
    rejected: out_of_range
  - do: sell
    with: {product: FCR, blocks: [{block: 1, mw: 1}]}
    rejected: missing_field
  - do: win
    with: {product: FCR, mwh: {all_day: 0}}
    rejected: invalid_value
  - send: activation
    body: {market_date: $day, product: AFRR_DOWN, activated_mwh: {all_day: 1}, price_per_mwh: {all_day: 0}}
    rejected: out_of_range
  - send: activation
    body: {market_date: $day, product: AFRR_UP, activated_mwh: {all_day: 20.001}, price_per_mwh: {all_day: 0}}
    rejected: implausible_reading
  - send: resources
    body: {resources: [{id: g, unit_id: g, kind: GENERATOR, max_mw: 1, cost_per_mwh: 1, reserves: {AFFR_UP: 1}}]}
    rejected: unknown_product
