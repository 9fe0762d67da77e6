# A site behind one meter covers its own load first. The market pays only for the rest.
use: ../shared/hourly.yaml

vars:
  farm: {id: farm, load_mw: {all_day: 0, 05:00-07:00: 1, 10:00-14:00: 1, 18:00-22:00: 1}, retail_price_per_mwh: 300}
  battery:
    id: battery
    unit_id: b
    owner: A
    kind: STORAGE
    connection_id: farm
    max_mw: 2
    min_mw: -1.5
    cost_per_mwh: 0
    energy: {capacity_mwh: 20, initial_mwh: 0, round_trip_efficiency: 1}
  roof: {id: roof, unit_id: r, owner: B, kind: PV, connection_id: farm, max_mw: {all_day: 0, 10:00-14:00: 4}, cost_per_mwh: 0}
  engine: {id: engine, unit_id: e, owner: C, kind: GENERATOR, max_mw: 10, cost_per_mwh: 200}
  sold: {all_day: 0, 10:00-14:00: 1.5}

routines:
  # Of the roof's 4 MW, 1 is used and 1.5 are sold. The rest is stored: 4 MWh for the evening, and 2
  # for the next morning.
  a sunny day is planned:
    steps:
      - do: set up
        with: {fleet: [$battery, $roof, $engine], connections: [$farm]}
      - do: award
        with: {mw: $sold}

  the meters read:
    needs: [evening]
    steps:
      - do: meter
        with:
          resources:
            - {id: roof, metered_mw: {date: $day, all_day: 0, 10:00-14:00: 4}}
            - {id: battery, metered_mw: {date: $day, all_day: 0, 10:00-14:00: -1.5, 18:00-22:00: $evening}}

---
scenario: Own use is delivered beside the award, and is no deviation
steps:
  - do: a sunny day is planned
    expect:
      ProposalReleased: 1
      ProposalCreated.payload:
        shortfall_mwh: 0
        cost: 0
        own_use: [{connection_id: farm, resource_ids: [battery, roof], mw: {date: $day, all_day: 0, 10:00-14:00: 1, 18:00-22:00: 1}}]
  - name: The market pays 80 for 6 MWh, and the site saves 300 on 8
    do: the meters read
    with: {evening: 1}
    expect:
      LedgerEntryAdded.amount: 480
      ReviewCompleted: {deviation_pct: 0, gap: {earned: 2880, capacity: 0, response: 0}}
  - query: day
    body: {market_date: $day}
    expect:
      0.own_use_mw: {5: 0, 10: 1, 19: 1}
      0.stored_mwh.last: 2
      0.settlement: {day_ahead_amount: 480, real_time_amount: 0, own_use: {mwh: 8, saving: 2400}}
  - name: Only the roof's power crossed the meter, and the battery owes nothing for the sun that it stored
    query: statements
    expect: [{owner: A, income: 0}, {owner: B, income: 480}]

---
scenario: A pool's total is what crosses the meters, so own use is not taken from it again
steps:
  - do: a sunny day is planned
  - send: metering
    body: {market_date: $day, metered_mw: $sold, actual_price_per_mwh: {all_day: 100}}
    expect: {LedgerEntryAdded.amount: 480, ReviewCompleted.deviation_pct: 0}

---
scenario: A measured load corrects the day
steps:
  - do: a sunny day is planned
  - do: the meters read
    with: {evening: 1}
  - name: The evening's load was half as large, so 4 × 0.5 MWh went to the grid at 100
    send: site_readings
    body:
      market_date: $day
      unit: MW
      sites: [{id: farm, readings: {date: $day, all_day: 0, 10:00-14:00: 1, 18:00-22:00: 0.5}}]
    expect: {LedgerEntryAdded: {kind: CORRECTION, amount: 200}}
  - query: day
    body: {market_date: $day}
    expect: {0.settlement.own_use: {mwh: 6, saving: 1800}}

---
scenario: An award to buy at a site with a tariff names the site
steps:
  - do: set up
    with: {fleet: [$battery], connections: [$farm]}
  - do: award
    with: {mw: {all_day: 0, 02:00-03:00: -1}}
    expect: {ProposalCreated.payload.shortfalls: [{mwh: 1, cause: OWN_USE, limit_of: farm}]}

---
scenario: Own use that fails is a smaller saving, and no imbalance
steps:
  - do: a sunny day is planned
  - do: the meters read
    with: {evening: 0}
    expect:
      LedgerEntryAdded.amount: 480
      ReviewCompleted: {deviation_pct: 0, gap: {earned: 1680, response: 1200}}

---
scenario: What a site delivers beyond its load and its award is paid at the real-time price
steps:
  - do: a sunny day is planned
  - name: 480, and 4 × 0.25 MWh at 100
    do: the meters read
    with: {evening: 1.25}
    expect: {LedgerEntryAdded.amount: 580}

---
scenario: When the sun fails, others make up for the award, and nobody for own use
steps:
  - do: a sunny day is planned
  - name: The engine delivers 6 MWh at 200
    do: notice
    with: {from: $day 00:00, of: {id: roof, max_mw: 0}}
    expect:
      ProposalReleased: 1
      ProposalCreated.payload: {shortfall_mwh: 0, cost: 1200, own_use.0.mw: {date: $day, all_day: 0}}

---
scenario: A site's store is not emptied for an award while its load needs the energy
steps:
  - do: set up
    with: {fleet: [$battery, $roof, $engine], connections: [$farm]}
  - name: The battery takes in 6 MWh, and they are all spoken for. So the dear engine delivers.
    do: award
    with: {mw: {all_day: 0, 16:00-17:00: 2}}
    expect: {ProposalCreated.payload: {shortfall_mwh: 0, cost: 400}}

---
scenario: One meter behind another is refused
steps:
  - do: set up
    with: {fleet: [$engine], connections: [$farm, {id: barn, parent: farm, retail_price_per_mwh: 250}]}
    rejected: invalid_value
