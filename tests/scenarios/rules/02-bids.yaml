# A bid offers a resource without `energy` at its cost, and schedules the others on the forecast.
use: ../shared/hubei.yaml

---
scenario: A resource without energy is offered at its cost
steps:
  - do: set up
  - do: ask for a bid
    expect:
      ProposalCreated.payload:
        segments: {all_day: [{exactly: {mw: "24.000", price_per_mwh: "300.000"}}]}
        energy_mwh: "576.000"

---
scenario: A forecast knows nothing of its own day, and gives way to the user's
vars:
  request: {market_date: $day}
  own: {p10: {date: $day, all_day: "100"}, p50: {date: $day, all_day: "200"}, p90: {date: $day, all_day: "300"}}
steps:
  - do: set up
  - send: situation_request
    body: $request
    expect: {SituationForecast: {market_date: $day, quantiles.p50: {all_day: "420.000"}}}
    keep: {before: SituationForecast}
  - send: prices
    body: {day_ahead: [{date: $day, all_day: 900}, {date: $next, all_day: 900}]}
  - send: situation_request
    body: $request
    expect: {SituationForecast: {exactly: $before}}
  - send: prices
    body: {forecast: $own}
  - send: situation_request
    body: $request
    expect: {SituationForecast.quantiles: {exactly: $own}}

---
scenario: A bid that waits outlasts a rejected one, and gives way to a sound one
steps:
  - do: set up
    with: {bid_bounds: {max_total_mw: 1}}
  - do: ask for a bid
    keep: {first: ProposalCreated}
  - do: an agent bids
    with: {segments: [{mw: 2, price_per_mwh: 1001}]}
    expect: {ProposalRejected: 1, ProposalSuperseded: 0}
  - query: inbox
    expect: {proposal_id: [$first.id]}
  - do: an agent bids
    with: {segments: [{mw: 2, price_per_mwh: 1000}]}
    expect: {ProposalSuspended: 1, ProposalSuperseded.proposal_id: $first.id}
