# A breach of a limit rejects a proposal. A shortfall, or an award that was not bid for, suspends it.
use: ../shared/fleets.yaml

---
scenario: A breach of the market's or the fleet's limits rejects a bid
vars:
  one: {mw: 1, price_per_mwh: 300}
steps:
  - do: set up
    with:
      market: shandong
      fleet:
        - {id: b, unit_id: $unit, kind: STORAGE, max_mw: 10, min_mw: -10, cost_per_mwh: 10, energy: {capacity_mwh: 20, initial_mwh: 0, round_trip_efficiency: 1}}
  - do: an agent bids
    with: {segments: $segments}
    expect: {ProposalRejected.checks.code: [$code]}
    each:
      - {code: power_limit, segments: [{mw: 6, price_per_mwh: 300}, {mw: 4.001, price_per_mwh: 400}]}
      - {code: power_limit, segments: [{mw: -10.001, price_per_mwh: 100}]}
      - {code: price_limit, segments: [{mw: 1, price_per_mwh: 1300.01}]}
      - {code: price_limit, segments: [{mw: -1, price_per_mwh: -80.01}]}
      - {code: segment_size, segments: [{mw: 0.199, price_per_mwh: 300}]}
      - {code: segment_count, segments: [$one, $one, $one, $one, $one, $one]}
      - {code: price_order, segments: [{mw: 1, price_per_mwh: 400}, $one]}
      - {code: crossed_prices, segments: [{mw: -1, price_per_mwh: 300}, $one]}
  - query: alerts
    where: {state: FIRING}
    expect: {code: [proposal_rejected]}
  - name: A bid at every limit passes
    do: an agent bids
    with: {segments: [{mw: -10, price_per_mwh: -80}, {mw: 0.2, price_per_mwh: 300}, {mw: 9.8, price_per_mwh: 1300}]}
    expect: {ProposalReleased: 1}
  - query: alerts
    expect: {every.state: RESOLVED}

---
scenario: A shortfall within the tolerance is released
steps:
  - do: set up
    with: {policy: {shortfall_tolerance_mwh: 0.5}}
  - do: shaped award
    with: {mwh: {all_day: 0, 00:00-00:15: 6.5}}
    expect: {ProposalReleased: 1}
  - do: shaped award
    with: {mwh: {all_day: 0, 00:00-00:15: 6.501}}
    expect: {ProposalSuspended.checks.code: [shortfall]}

---
scenario: An award that does not follow from the bid goes to a person
steps:
  - do: set up
  - do: ask for a bid
    keep: {first: ProposalReleased.digest}
  - do: ask for a bid
    keep: {second: ProposalReleased.digest}
  - query: proposals
    expect: {status: [SUPERSEDED, RELEASED]}
  - do: award
    with: {mwh: 3, naming: $first}
    expect: {ProposalSuspended.checks.code: [other_bid]}
  - do: award
    with: {mwh: -1, naming: $first}
    expect: {ProposalSuspended.checks.code: [shortfall, other_bid, award_exceeds_bid]}
  - do: award
    with: {mwh: 6, naming: $second}
    expect: {ProposalReleased: 1}

---
scenario: A re-plan that makes the best of a loss is released, and alerts
steps:
  - do: two generators run
    with: {spare: 5}
  - name: 7 MW are missing for 12 hours, where the plan in force would miss 10
    do: the cheap one trips
    with: {clock: 12:00}
    expect: {ProposalCreated.payload.shortfall_mwh: "84.000", ProposalReleased: 1, Alert.code: shortfall}

---
scenario: A shortfall that a person rejected does not come back as a re-plan
steps:
  - do: two generators run
    with: {spare: 5}
  - do: award
    with: {mwh: 5}
    keep: {waiting: ProposalSuspended.proposal_id}
  - do: decide
    with: {id: $waiting, decision: reject}
  - do: notice
    with: {from: $day 01:00, of: {id: cheap, max_mw: 9.999}}
    expect: {ProposalSuspended.checks.code: [shortfall]}
