# A German pool on the two days of the year that do not have 24 hours.
pool: my-pool

routines:
  set up an engine:
    steps:
      - send: pool
        body:
          mode: SIMULATION
          market: {profile: de-lu, interval_minutes: 60}
          people: [{id: ops-lead, kind: HUMAN, roles: [ops-lead]}]
      - name: It has 4 MW, but must be quiet from 02:00 to 03:00
        send: resources
        body:
          resources:
            - {id: engine, unit_id: site, kind: GENERATOR, cost_per_mwh: 60, max_mw: {all_day: 4, 02:00-03:00: 1}}
      - send: envelope
        body:
          id: env-plans
          scope: {proposal_type: DISPATCH_PLAN, timescales: [DAY_AHEAD], resource_set: $pool}
          bounds: {max_total_mw: 4}
          approval: {approved_by: [ops-lead]}

---
scenario: Clocks go forward, and the day has 23 hours
steps:
  - do: set up an engine

  - name: An award from a system that forgot is refused whole
    send: award
    body:
      market_date: 2026-03-29
      awarded_mwh:
        date: 2026-03-29
        interval_minutes: 60
        values: [4, 4, 1, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4]
      clearing_price_per_mwh: {all_day: 100}
    rejected: series_length
    expect:
      InputHandled.error.message: {contains: clocks go forward}
      LedgerEntryAdded: none

  - name: The quiet hour does not happen, so the engine can run all day
    send: award
    body: {market_date: 2026-03-29, awarded_mwh: {all_day: 4}, clearing_price_per_mwh: {all_day: 100}}
    expect:
      DispatchCommand: {mw.values: {count: 23, every: 4}, permit.not_after: 2026-03-29T22:00:00Z}

  - name: 23 hours are paid
    send: metering
    body: {market_date: 2026-03-29, metered_mw: {all_day: 4}, actual_price_per_mwh: {all_day: 90}}
    expect: {LedgerEntryAdded.amount: 9200} # 23 × 4 × 100

---
scenario: Clocks go back, and the day has 25 hours
vars:
  # A span is by the wall clock, so it covers both of the hours that start at 02:00.
  most: {all_day: 4, 02:00-03:00: 1}
steps:
  - do: set up an engine

  - name: The quiet hour comes twice, so a flat award is 6 MWh short
    send: award
    body: {market_date: 2026-10-25, awarded_mwh: {all_day: 4}, clearing_price_per_mwh: {all_day: 100}}
    expect:
      ProposalCreated.payload.shortfalls: [{first_interval: 2, last_interval: 3, mwh: 6}]
      ProposalSuspended: 1

  - name: An award that allows for both is released
    send: award
    body: {market_date: 2026-10-25, awarded_mwh: $most, clearing_price_per_mwh: {all_day: 100}}
    expect:
      DispatchCommand.mw.values: {count: 25, 1: 4, 2: 1, 3: 1, 4: 4}

  - name: 25 hours are paid
    send: metering
    body: {market_date: 2026-10-25, metered_mw: $most, actual_price_per_mwh: {all_day: 90}}
    expect: {LedgerEntryAdded.amount: 9400} # (23 × 4 + 2 × 1) × 100
