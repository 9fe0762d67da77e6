# The pool that most scenarios start from, and the inputs that they send it.
pool: pool-hubei-01

vars:
  day: 2026-03-15
  next: 2026-03-16
  unit: agg-unit-01
  lead: user-ops-lead
  risk: user-risk-lead
  people:
    - {id: $lead, kind: HUMAN, roles: [ops-lead]}
    - {id: $risk, kind: HUMAN, roles: [ops-lead, admin]}
    - {id: resource-agent, kind: AGENT}
  storage: {id: res-storage-01, unit_id: $unit, kind: STORAGE, max_mw: 24.0, cost_per_mwh: "300", reliability_score: 0.9}

routines:
  # One 24 MW resource, with a contract, a week of prices and two envelopes.
  set up:
    defaults:
      market: hubei
      policy: {}
      people: $people
      fleet: [$storage]
      bid_bounds: {max_energy_mwh: 1500.0}
      plan_bounds: {max_total_mw: 30.0}
      timescales: [DAY_AHEAD]
      approvers: [$risk]
    steps:
      - send: pool
        body: {mode: SIMULATION, market: $market, policy: $policy, people: $people}
      - send: resources
        body: {id: resources-1, resources: $fleet}
      - send: contract
        body:
          id: contract-2026-03-15
          market_date: 2026-03-15
          contracted_mwh: {all_day: 1.0}
          price_yuan_per_mwh: {all_day: 400.00}
      - send: prices
        body:
          id: prices-1
          day_ahead:
            - {date: 2026-03-08, all_day: 420.00}
            - {date: 2026-03-09, all_day: 420.00}
            - {date: 2026-03-10, all_day: 420.00}
            - {date: 2026-03-11, all_day: 420.00}
            - {date: 2026-03-12, all_day: 420.00}
            - {date: 2026-03-13, all_day: 420.00}
            - {date: 2026-03-14, all_day: 420.00}
      - send: envelope
        body:
          id: env-bid-001
          scope: {proposal_type: BID, timescales: [DAY_AHEAD], resource_set: $pool}
          bounds: $bid_bounds
          approval: {approved_by: $approvers}
      - send: envelope
        body:
          id: env-dispatch-001
          scope: {proposal_type: DISPATCH_PLAN, timescales: $timescales, resource_set: $pool}
          bounds: $plan_bounds
          approval: {approved_by: $approvers}

  # Another fleet, whose plans may also be made during the day.
  set up a fleet:
    needs: [fleet]
    steps:
      - do: set up
        with: {fleet: $fleet, timescales: [DAY_AHEAD, INTRADAY]}

  revise the plans' envelope:
    needs: [revision, bounds]
    defaults: {timescales: [DAY_AHEAD], approvers: [$risk], status: ACTIVE, valid_until: null}
    steps:
      - send: envelope
        body:
          id: env-dispatch-001
          revision: $revision
          scope: {proposal_type: DISPATCH_PLAN, timescales: $timescales, resource_set: $pool}
          bounds: $bounds
          approval: {approved_by: $approvers}
          status: $status
          valid_until: $valid_until

  ask for a bid:
    defaults: {date: $day}
    steps:
      - send: bid_request
        body: {market_date: $date}

  # A bid with those segments in its first interval.
  an agent bids:
    needs: [segments]
    steps:
      - send: bid
        body: {market_date: $day, by: resource-agent, segments: {all_day: [], 00:00-00:15: $segments}}

  # `mwh` in every interval.
  award:
    needs: [mwh]
    defaults: {date: $day, price: 418.30, naming: null}
    steps:
      - send: award
        body:
          market_date: $date
          bid_proposal_digest: $naming
          awarded_mwh: {all_day: $mwh}
          clearing_price_yuan_per_mwh: {all_day: $price}

  # `mwh` is a series.
  shaped award:
    needs: [mwh]
    defaults: {date: $day}
    steps:
      - send: award
        body: {market_date: $date, awarded_mwh: $mwh, clearing_price_yuan_per_mwh: {all_day: 418.30}}

  decide:
    needs: [id]
    defaults: {decision: approve, by: $lead}
    steps:
      - send: decision
        body: {proposal_id: $id, decision: $decision, approver: {id: $by, role: ops-lead}}

  # Has the unit deliver that share of the plan that was last kept as $plan.
  deliver:
    needs: [share]
    steps:
      - send: simulate
        body: {proposal_digest: $plan.digest, fulfilment: {$unit: $share}}

  # The unit's own report on the plan that was kept as `of`. `mw` is a series.
  report:
    needs: [of, mw]
    steps:
      - send: execution
        body:
          market_date: $of.market_date
          proposal_digest: $of.digest
          reports: [{unit_id: $unit, delivered_mw: $mw}]

  contract:
    needs: [mwh, price]
    defaults: {replaces: null}
    steps:
      - send: contract
        body: {market_date: $day, contracted_mwh: {all_day: $mwh}, price_yuan_per_mwh: {all_day: $price}, replaces: $replaces}

  meter:
    needs: [mw]
    defaults: {date: $day}
    steps:
      - send: metering
        body: {market_date: $date, metered_mw: {all_day: $mw}, actual_price_yuan_per_mwh: {all_day: 421.00}}

  # 12 MW are awarded, and that share of them, which is `mw`, is delivered and metered.
  a day:
    needs: [share, mw]
    defaults: {date: $day}
    steps:
      - do: award
        with: {date: $date, mwh: 3.0}
        keep: {plan: ProposalCreated}
      - do: deliver
        with: {share: $share}
      - do: meter
        with: {date: $date, mw: $mw}

  a good day:
    defaults: {date: $day}
    steps:
      - do: a day
        with: {date: $date, share: 1.0, mw: 12.0}

  a poor day:
    defaults: {date: $day}
    steps:
      - do: a day
        with: {date: $date, share: 0.8, mw: 9.6}
