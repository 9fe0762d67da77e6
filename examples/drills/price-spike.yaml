scenario: A price spike clears more than the envelope allows
use: plant/set-up.yaml
steps:
  - do: set up the plant

  - name: The agent offers the cold store too, but only at the highest price
    send: bid
    body:
      market_date: $day
      by: trading-agent
      segments:
        all_day: []
        02:00-04:00: [{mw: -10, price_per_mwh: 300}]
        18:00-20:00: [{mw: 10, price_per_mwh: 500}, {mw: 3, price_per_mwh: 1000}]
    keep: {bid: ProposalReleased.digest}

  - name: The evening clears at 1,300, past the market's own limit, and the plan waits
    send: award
    at: 2026-03-14 16:00
    body:
      market_date: $day
      bid_proposal_digest: $bid
      awarded_mwh: {all_day: 0, 02:00-04:00: -10, 18:00-20:00: 13}
      clearing_price_per_mwh: {all_day: 400, 02:00-04:00: 200, 18:00-20:00: 1300}
    expect:
      Alert.some: {code: price_out_of_range}
      ProposalSuspended.checks: [{code: max_total_mw, value: 13, limit: 10}]
      DispatchCommand: none
    keep: {plan: ProposalCreated}

  - name: The agent cannot wave it through
    send: decision
    body: {proposal_id: $plan.id, decision: approve, approver: {id: trading-agent}}
    rejected: approver_not_human

  - name: Two hours on, it still waits
    advance: 2h
    expect: {ProposalExpired: none, DispatchCommand: none}

  - name: A person approves it
    send: decision
    body: {proposal_id: $plan.id, digest: $plan.digest, decision: approve, approver: {id: ops-lead}}
    expect:
      DispatchCommand.last: {unit_id: warehouse, mw: {all_day: 0, 18:00-20:00: 3}}

  - name: The cold store sheds only half
    send: simulate
    at: 2026-03-16 06:00
    body: {proposal_digest: $plan.digest, fulfilment: {warehouse: 0.5}}

  - name: What it missed is bought back at the spike, and its score falls
    send: metering
    body:
      market_date: $day
      metered_mw: {all_day: 0, 02:00-04:00: -10, 18:00-20:00: 11.5}
      actual_price_per_mwh: {all_day: 400, 18:00-20:00: 1200}
    expect:
      LedgerEntryAdded.amount: 26200 # 26 × 1,300 − 20 × 200 − 3 × 1,200
      ReviewCompleted.findings.some: {kind: RESPONSE, unit_id: warehouse}

  - query: resources
    where: {id: cold-store}
    expect: [{reliability_score: 0.9}] # 0.8 × 1 + 0.2 × 0.5
