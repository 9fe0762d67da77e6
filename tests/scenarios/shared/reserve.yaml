# Hourly German pools with reserve. Their batteries have no losses.
use: hourly.yaml

vars:
  # 10 MW and 20 MWh, half full.
  big:
    id: big
    unit_id: u-big
    kind: STORAGE
    max_mw: 10
    min_mw: -10
    cost_per_mwh: 0
    energy: {capacity_mwh: 20, initial_mwh: 10, round_trip_efficiency: 1}
    reserves: {FCR: 8, AFRR_UP: 10, AFRR_DOWN: 10}

routines:
  set up for reserve:
    defaults: {fleet: [$big], connections: [], mode: SIMULATION, products: [DAY_AHEAD, IDA1, IDA2, IDA3, FCR, AFRR_UP, AFRR_DOWN]}
    steps:
      - send: pool
        body:
          mode: $mode
          market: {profile: de-lu, interval_minutes: 60}
          people: [{id: lead, kind: HUMAN, roles: [ops-lead, admin]}]
      - send: envelope
        body:
          id: $type
          scope: {proposal_type: $type, timescales: [DAY_AHEAD, INTRADAY], products: $products, resource_set: $pool}
          bounds: {max_total_mw: 100}
          approval: {approved_by: [lead]}
        each: [{type: BID}, {type: DISPATCH_PLAN}]
      - send: resources
        body: {resources: $fleet, connections: $connections}

  sell:
    needs: [product, blocks]
    steps:
      - send: reserve_award
        body: {market_date: $day, product: $product, blocks: $blocks}

  win:
    needs: [mwh]
    defaults: {product: DAY_AHEAD, price: {all_day: 80}}
    steps:
      - send: award
        body: {market_date: $day, product: $product, awarded_mwh: $mwh, clearing_price_per_mwh: $price}

  offer:
    needs: [product, blocks]
    steps:
      - send: bid
        body: {market_date: $day, product: $product, blocks: $blocks, by: lead}
