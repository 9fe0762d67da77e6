# In process, the run's clock stands for the stream's, and wakes a live pool as workers would.
scenario: A live pool bids by itself, and says what is missing when it is due
start: 2026-03-14 07:00
steps:
  - send: pool
    body:
      mode: LIVE
      people:
        - {id: admin, kind: HUMAN, roles: [admin]}
        - {id: lead, kind: HUMAN, roles: [ops-lead]}
  - send: resources
    body: {resources: [{id: g, unit_id: engine, kind: GENERATOR, max_mw: 10, cost_per_mwh: 100}]}
  - send: envelope
    body:
      id: env-$type
      scope: {proposal_type: $type, timescales: [DAY_AHEAD], resource_set: $pool}
      bounds: {max_total_mw: 10}
      approval: {approved_by: [lead]}
    each: [{type: BID}, {type: DISPATCH_PLAN}]
  - advance: 59m
    expect: {types: []}
  - advance: 1m
    expect:
      ProposalCreated: {type: BID, market_date: $tomorrow}
      InputHandled.last.id: auto-2026-03-15
    keep: {bid: ProposalReleased.digest}
  - advance: 2026-03-14T16:00
    expect: {Alert: {code: award_missing, state: FIRING}}
  - send: award
    at: 5m
    body: {market_date: $tomorrow, bid_proposal_digest: $bid, awarded_mwh: {all_day: 1}, clearing_price_per_mwh: {all_day: 400}}
    expect: {DispatchCommand: {mode: LIVE, mw: {all_day: 4}}, Alert: {code: award_missing, state: RESOLVED}}
  - advance: 119s
    expect: {ProposalFailed: none}
  - advance: 1s
    expect: {ProposalFailed.resolved_by: timeout, Alert.code: receipt_missing}
