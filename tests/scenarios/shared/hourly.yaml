# A pool whose intervals are hours, so that a MW is a MWh, and whose plans go out unattended.
vars:
  day: 2026-06-10
  next: 2026-06-11

routines:
  set up:
    needs: [fleet]
    defaults: {connections: [], policy: {}}
    steps:
      - send: pool
        body:
          mode: SIMULATION
          market: {profile: de-lu, interval_minutes: 60}
          policy: $policy
          people: [{id: lead, kind: HUMAN, roles: [ops-lead, admin, finance]}]
      - send: envelope
        body:
          id: plans
          scope: {proposal_type: DISPATCH_PLAN, timescales: [DAY_AHEAD, INTRADAY], resource_set: $pool}
          bounds: {max_total_mw: 100}
          approval: {approved_by: [lead]}
      - send: resources
        body: {resources: $fleet, connections: $connections}

  award:
    needs: [mw]
    defaults: {date: $day}
    steps:
      - send: award
        body: {market_date: $date, awarded_mwh: $mw, clearing_price_per_mwh: {all_day: 80}}

  # `resources` have their own meters.
  meter:
    defaults: {date: $day, total: null, resources: []}
    steps:
      - send: metering
        body: {market_date: $date, actual_price_per_mwh: {all_day: 100}, metered_mw: $total, resources: $resources}

  notice:
    needs: [from, of]
    steps:
      - send: availability
        body: {received_at: $from, from: $from, resources: [$of]}
