# The view `envelope_trial` holds a draft against the latest proposals, as the envelope gate would.
use: ../shared/loop.yaml

routines:
  try:
    needs: [bounds]
    defaults: {type: DISPATCH_PLAN, timescales: [DAY_AHEAD]}
    steps:
      - query: envelope_trial
        body: {envelope: {proposal_type: $type, timescales: $timescales, bounds: $bounds}}

---
scenario: A draft is held against each plan, and lifts no objection but an envelope's
steps:
  - do: set up
    with: {fleet: [{id: g, unit_id: u, kind: GENERATOR, max_mw: 200, cost_per_mwh: 1}]}
  - do: award
    with: {mw: {all_day: $mw}}
    each: [{mw: 50}, {mw: 150}, {mw: 210}]
  - name: Wider
    do: try
    with: {bounds: {max_total_mw: 200}}
    expect:
      - {status: SUSPENDED, released_alone: false, would_release: false, reasons.code: [plan_short, short_of_power]}
      - {status: SUPERSEDED, released_alone: false, would_release: true, reasons: []}
      - {status: CONFIRMED, market_date: $day, released_alone: true, would_release: true}
  - name: Narrower. 50 MW for 24 hours are 1,200 MWh.
    do: try
    with: {bounds: {max_total_mw: 50, max_energy_mwh: 1199}}
    expect:
      1.reasons.code: [past_max_total_mw, past_max_energy_mwh]
      2: {released_alone: true, would_release: false, reasons: [{figures: {value: 1200, envelope: draft, limit: 1199}}]}
  - name: Revoked
    do: try
    with: {bounds: {}, timescales: []}
    expect: {every: {would_release: false, reasons.last.code: no_envelope}}
  - do: try
    with: {type: BID, bounds: {}}
    expect: []

---
scenario: No envelope would have released a plan in a halt
steps:
  - do: set up
    with: {fleet: [$cheap]}
  - {send: control, body: {action: halt, by: lead}}
  - do: award
    with: {mw: {all_day: 6}}
  - do: try
    with: {bounds: {}}
    expect: [{would_release: false, reasons.code: [halt_holds_it]}]

---
scenario: A bid's prices cannot be bounded without a forecast
steps:
  - do: set up
    with: {fleet: [$cheap]}
  - {send: bid_request, body: {market_date: $day}}
  - do: try
    with: {type: BID, bounds: {}}
    expect: [{released_alone: false, would_release: true}]
  - do: try
    with: {type: BID, bounds: {price_deviation_pct: 50}}
    expect: [{would_release: false, reasons.code: [no_forecast_to_bound]}]

---
scenario: A draft that could not be an envelope is refused
steps:
  - do: set up
    with: {fleet: [$cheap]}
  - {query: envelope_trial, rejected: missing_field}
  - {do: try, with: {type: POOL_CHANGE, bounds: {}}, rejected: invalid_value}
  - {do: try, with: {bounds: {max_cost: -1}}, rejected: out_of_range}
