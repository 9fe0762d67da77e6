# What the drills share: two batteries of 5 MW and 10 MWh, and a cold store that can shed 3 MW.
# To rehearse your own pool, name its files here.
pool: my-pool
start: 2026-03-14 08:00

vars:
  day: 2026-03-15

routines:
  set up the plant:
    steps:
      - send: pool
        file: pool.toml
      - send: resources
        file: resources.csv
      - send: envelope
        body:
          id: env-$type
          scope: {proposal_type: $type, timescales: $timescales, resource_set: $pool}
          bounds: {max_total_mw: $mw}
          approval: {approved_by: [ops-lead]}
        each:
          - {type: BID, mw: 13, timescales: [DAY_AHEAD]}
          - {type: DISPATCH_PLAN, mw: 10, timescales: [DAY_AHEAD, INTRADAY]}

  # It buys 20 MWh at 200 from 02:00, and sells 16 at 700 from 18:00: 7,200 in all.
  win the usual award:
    steps:
      - send: award
        at: 2026-03-14 16:00
        file: award.csv
        expect: {ProposalCreated.payload.shortfall_mwh: 0, ProposalReleased: 1}
        keep: {plan: ProposalCreated}
