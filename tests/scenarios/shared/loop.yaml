# Hourly pools that hear from their plant. Their batteries have no losses.
use: hourly.yaml

vars:
  cheap: {id: cheap, unit_id: u1, kind: GENERATOR, max_mw: 10, cost_per_mwh: 100}
  dear: {id: dear, unit_id: u2, kind: GENERATOR, max_mw: 10, cost_per_mwh: 500}
  battery:
    {id: b, unit_id: ub, kind: STORAGE, max_mw: 4, min_mw: -4, cost_per_mwh: 10, energy: {capacity_mwh: 8, initial_mwh: 0, round_trip_efficiency: 1}}

routines:
  # 6 MW all day, all of it from `cheap`.
  one of two generators runs:
    defaults: {policy: {}}
    steps:
      - do: set up
        with: {fleet: [$cheap, $dear], policy: $policy}
      - do: award
        with: {mw: {all_day: 6}}

  read:
    needs: [of]
    defaults: {gateway: null, measured: null}
    steps:
      - send: telemetry
        body: {at: $measured, gateway: $gateway, resources: $of}

  # It has bid for `$day`, so a plan for an award within the bid needs no person.
  set up a live pool:
    needs: [fleet]
    defaults: {timescales: [DAY_AHEAD, INTRADAY]}
    steps:
      - send: pool
        body:
          mode: LIVE
          market: {profile: de-lu, interval_minutes: 60}
          policy: {auto_bid: false}
          people: [{id: lead, kind: HUMAN, roles: [ops-lead, admin]}]
      - send: envelope
        body:
          id: $type
          scope: {proposal_type: $type, timescales: $when, resource_set: $pool}
          bounds: {max_total_mw: 100}
          approval: {approved_by: [lead]}
        each: [{type: BID, when: [DAY_AHEAD]}, {type: DISPATCH_PLAN, when: $timescales}]
      - send: resources
        body: {resources: $fleet}
      - send: bid_request
        body: {market_date: $day}

  # Each unit takes the command that the last step gave it.
  accept:
    needs: [command]
    steps:
      - send: receipt
        body: {proposal_digest: $command.permit.digest, revision: $command.permit.revision, unit_id: $command.unit_id, accepted: true}

  refuse:
    needs: [command]
    defaults: {code: unit_refused}
    steps:
      - send: receipt
        body:
          proposal_digest: $command.permit.digest
          revision: $command.permit.revision
          unit_id: $command.unit_id
          accepted: false
          error: {code: $code, message: It is in local mode.}

  approve:
    needs: [plan]
    steps:
      - send: decision
        body: {proposal_id: $plan.id, digest: $plan.digest, decision: approve, approver: {id: lead}}
