# The six founding cases.
use: shared/hubei.yaml

routines:
  bid:
    steps:
      - do: ask for a bid
        keep: {bid: ProposalReleased.digest}

  the bid is awarded:
    needs: [mwh]
    steps:
      - send: award
        body:
          id: award-2026-03-15
          received_at: 2026-03-14T08:00:00Z
          market_date: $day
          bid_proposal_digest: $bid
          awarded_mwh: {all_day: $mwh}
          clearing_price_yuan_per_mwh: {all_day: 418.30}
        keep: {plan: ProposalCreated}

  rehearse the day:
    needs: [share, mw]
    steps:
      - send: simulate
        body: {received_at: 2026-03-16T01:00:00Z, proposal_digest: $plan.digest, fulfilment: {$unit: $share}}
      - send: metering
        body:
          received_at: 2026-03-16T02:00:00Z
          market_date: $day
          metered_mw: {all_day: $mw}
          actual_price_yuan_per_mwh: {all_day: 421.00}

vars:
  poor: {share: 0.8, mw: 9.6}
  full: {share: 1.0, mw: 12.0}

---
scenario: An award inside the envelope is dispatched
steps:
  - do: set up
  - do: bid
  - name: Only an award or a re-plan assesses potential
    expect: {PotentialAssessed: none}
  - do: the bid is awarded
    with: {mwh: 3.0}
    expect:
      PotentialAssessed: 1
      ProposalCreated: {type: DISPATCH_PLAN, payload.shortfall_mwh: "0.000"}
      ProposalReleased: 1
      DispatchCommand.mw: {date: $day, all_day: "12.000"}
  - expect: {ProposalReleased.last.proposal_id: $plan.id}
  - query: ledger
    expect: {kind: [CONTRACT, BID_SUBMITTED, AWARD]}
  - query: receipts
    expect: {unit_id: [$unit]}
  - query: lineage
    body: {proposal_id: $plan.id}
    expect:
      - {tool: potential-assessment}
      - {tool: dispatch-optimization, outputs.allocations.exactly: $plan.payload.allocations}

---
scenario: An award beyond the fleet goes to a person
steps:
  - do: set up
    with: {plan_bounds: {max_total_mw: 100.0}}
  - do: bid
  - do: the bid is awarded
    with: {mwh: 10.0}
    expect:
      ProposalCreated.payload.shortfall_mwh: "384.000" # (40 − 24) MW for 24 hours
      ProposalSuspended.checks.code: [shortfall, award_exceeds_bid]
  - query: inbox
    expect: {0.reasons.0: {contains: short}}
  - expect: {DispatchCommand: none}

---
scenario: A poor day lowers reliability and potential
steps:
  - do: set up
  - do: bid
  - do: the bid is awarded
    with: {mwh: 3.0}
  - do: rehearse the day
    with: $poor
    expect:
      ReviewCompleted:
        findings.kind: [RESPONSE]
        updated_profiles.reliability_score: ["0.880"] # 0.8 × 0.9 + 0.2 × 0.8
        memory_entries: 1
        report_id: {starts_with: rep-bid_backtest}
        llm_used: false
      ResourceProfileUpdated.profiles.reliability_score: ["0.880"]
      LedgerEntryAdded.amount: "94464.00" # 96 × (1 × 400 + 2 × 418.3 − 0.6 × 421)
  - query: resources
    expect: {reliability_score: ["0.880"]}
  - query: memory
    expect: {topic: ["response:agg-unit-01"]}
  - name: The next day counts on less
    send: award
    body:
      id: award-2
      market_date: $next
      bid_proposal_digest: $bid
      awarded_mwh: {all_day: 2.0}
      clearing_price_yuan_per_mwh: {all_day: 418.30}
    expect: {PotentialAssessed.units.$unit: {all_day: "19.200"}}

---
scenario: Three poor days suspend both envelopes
steps:
  - do: set up
  - do: bid
  - do: the bid is awarded
    with: {mwh: 3.0}
  - do: rehearse the day
    with: [$poor, $poor]
    expect: {EnvelopeSuspended: none}
  - do: rehearse the day
    with: $poor
    expect: {EnvelopeSuspended: 2}
  - query: envelopes
    expect: {status: [SUSPENDED, SUSPENDED]}
  - do: ask for a bid
    with: {date: $next}
    expect: {ProposalSuspended.checks.code: [envelope_suspended]}
  - name: Three rehearsals of one day are paid once
    query: ledger
    expect: {kind: [CONTRACT, BID_SUBMITTED, AWARD, SETTLEMENT]}

---
scenario: Only a person widens an envelope
steps:
  - do: set up
    with: {policy: {widen_after_compliant_days: 2}}
  - do: bid
  - do: the bid is awarded
    with: {mwh: 3.0}
  - do: rehearse the day
    with: $full
    expect: {ReviewCompleted.envelope_requests: []}
  - do: rehearse the day
    with: $full
    expect:
      ReviewCompleted.envelope_requests.envelope_id: [env-bid-001, env-dispatch-001]
      EnvelopeRequested.0.bounds: {exactly: {max_energy_mwh: "1800.00"}}
    keep: {request: ReviewCompleted.envelope_requests.1.id}
  - query: inbox
    expect: {workflow: [envelopeReview, envelopeReview]}
  - do: decide
    with: {id: $request, by: resource-agent}
    rejected: approver_not_human
  - query: inbox
    expect: {count: 2}
  - do: decide
    with: {id: $request}
  - query: envelopes
    expect:
      1.bounds: {exactly: {max_total_mw: "36.00"}}
      1.approval.approved_by: [$lead]
    keep: {widened: 1}
  - expect: {EnvelopeChanged: {exactly: $widened}}

---
scenario: Cards lead to the events behind them
steps:
  - do: set up
  - do: bid
  - send: situation_request
    body: {market_date: $day}
  - do: the bid is awarded
    with: {mwh: 3.0}
  - do: rehearse the day
    with: $poor
  - do: award
    with: {date: $next, mwh: 9.0}
  - query: cards
    body: {audience: TRADING_DESK}
    expect:
      title: [Day-ahead situation, D+1 review]
      0.metrics.0.ref.path: quantiles.p50.values.0
  - query: cards
    body: {audience: RESOURCE_POOL}
    expect: {0.headline: {contains: Reliability 0.900 → 0.880}}
  - query: cards
    body: {audience: OPERATIONS_DASHBOARD}
    expect: {0.id: card-ops-cases}
