# What the aggregator keeps of each owner's month, and whose statements a correction reaches.
use: ../shared/hourly.yaml

vars:
  chp: {id: chp, unit_id: c, owner: Works, kind: GENERATOR, max_mw: 10, cost_per_mwh: 62}
  depot: {id: depot, unit_id: d, owner: Depot, kind: GENERATOR, max_mw: 0, min_mw: -2, cost_per_mwh: 0}
  standby: {id: standby, unit_id: s, owner: Clinic, kind: GENERATOR, max_mw: 1, cost_per_mwh: 900}
  share: {aggregator_share_pct: 15, aggregator_share_of: MARGIN}

routines:
  # At a price of 80, the works sell 100 MWh for 8,000, which cost them 6,200. The depot buys 10 MWh.
  a month:
    needs: [policy]
    steps:
      - do: set up
        with: {fleet: [$chp, $depot, $standby], policy: $policy}
      - do: award
        with: {mw: {all_day: 0, 00:00-05:00: -2, 10:00-20:00: 10}}
      - do: meter
        with:
          resources:
            - {id: chp, metered_mw: {all_day: 0, 10:00-20:00: 10}}
            - {id: depot, metered_mw: {all_day: 0, 00:00-05:00: -2}}

  revise:
    needs: [policy]
    steps:
      - send: pool
        body:
          revision: 2
          mode: SIMULATION
          market: {profile: de-lu, interval_minutes: 60}
          policy: $policy
          people: [{id: lead, kind: HUMAN, roles: [ops-lead, admin, finance]}]

  close:
    defaults: {month: 2026-06}
    steps:
      - send: closing
        body: {month: $month, by: lead}

  # Three owners each deliver 1 MWh at 80. A contract gains 10, which is pooled as 3.34, 3.33 and 3.33.
  three owners close a month:
    needs: [total]
    steps:
      - do: set up
        with:
          fleet:
            - {id: a, unit_id: u, owner: A, kind: GENERATOR, max_mw: 1, cost_per_mwh: 0}
            - {id: b, unit_id: u, owner: B, kind: GENERATOR, max_mw: 1, cost_per_mwh: 0}
            - {id: c, unit_id: u, owner: C, kind: GENERATOR, max_mw: 1, cost_per_mwh: 0}
      - send: contract
        body: {market_date: $day, contracted_mwh: {all_day: 0, 10:00-11:00: 1}, price_per_mwh: {all_day: 90}}
      - do: award
        with: {mw: {all_day: 0, 10:00-11:00: 3}}
      - do: meter
        with:
          total: $total
          resources:
            - {id: a, metered_mw: {all_day: 0, 10:00-11:00: 1}}
            - {id: b, metered_mw: {all_day: 0, 10:00-11:00: 1}}
            - {id: c, metered_mw: {all_day: 0, 10:00-11:00: 1}}
      - do: close
        expect: {MonthClosed.income: "250.00"}

  correct:
    needs: [id, mw]
    steps:
      - do: meter
        with: {resources: [{id: $id, metered_mw: $mw}]}

---
scenario: A share of the margin spares the fuel, and is no share of a loss
steps:
  - do: a month
    with: {policy: $share}
  - query: statements
    expect:
      - {owner: Depot, income: -800, aggregator_share: 0, payable: -800}
      - owner: Works
        terms: {exactly: {aggregator_share_pct: 15, aggregator_share_of: MARGIN}}
        income: 8000
        cost: 6200
        aggregator_share: 270
        payable: 7730

---
scenario: A pool can share losses too, and one owner can have a share of income
steps:
  - do: a month
    with:
      policy:
        aggregator_share_pct: 15
        aggregator_share_of: INCOME_OR_LOSS
        owner_terms: {Works: {aggregator_share_pct: 4, aggregator_share_of: INCOME}}
  - query: statements
    expect: [{owner: Depot, aggregator_share: -120, payable: -680}, {owner: Works, aggregator_share: 320, payable: 7680}]
  - do: revise
    with: {policy: {aggregator_share_pct: 15}}
  - query: statements
    expect: {aggregator_share: [0, 1200]}

---
scenario: A fee and a floor have a line of their own, and a correction keeps to its month's terms
steps:
  - do: a month
    with:
      policy:
        aggregator_share_pct: 15
        aggregator_share_of: MARGIN
        owner_terms:
          Clinic: {floor_per_month: 50}
          Depot: {fee_per_month: 25}
          Works: {fee_per_month: 100, floor_per_month: 7500}
  - name: 270 + 100 + 25, less the floor of the clinic, whose engine stood idle
    do: close
    expect: {MonthClosed: {income: 7200, aggregator_share: 345, payable: 6855}}
  - query: statements
    expect:
      - {owner: Clinic, lines: [{resource_id: null, floor_top_up: 50, aggregator_share: -50, payable: 50}]}
      - {owner: Depot, fee: 25, payable: -825, lines.resource_id: [null, depot]}
      - {owner: Works, terms: {fee_per_month: 100, floor_per_month: 7500}, aggregator_share: 370, payable: 7630}
  - do: revise
    with: {policy: {aggregator_share_pct: 50}}
  - send: resources
    body: {resources: [{id: chp, unit_id: c, kind: GENERATOR, max_mw: 10, cost_per_mwh: 10}]}
  # 10 MWh were bought back at 100, which leaves 7,000, and 1,420 after 90 × 62. Less 213 and the fee,
  # that is 6,687, or 813 below the floor.
  - do: correct
    with: {id: chp, mw: {all_day: 0, 10:00-20:00: 9}}
  - query: statements
    body: {month: 2026-07}
    expect:
      - owner: Works
        payable: -130
        lines:
          - {resource_id: null, for_month: 2026-06, floor_top_up: 813, payable: 813}
          - {resource_id: chp, income: -1000, cost: -620, aggregator_share: -57, payable: -943}

---
scenario: Terms that cannot be meant are refused
steps:
  - do: a month
    with: {policy: {owner_terms: {Wokrs: {fee_per_month: 100}}}}
  - do: close
    rejected: month_incomplete
    expect: {InputHandled.error.message: {contains: Wokrs}}
  - do: revise
    with: {policy: {owner_terms: $terms}}
    rejected: out_of_range
    each: [{terms: {Works: {aggregator_share_pct: 101}}}, {terms: {Works: {fee_per_month: -1}}}]
  - do: revise
    with: {policy: {owner_terms: $terms}}
    rejected: invalid_value
    each: [{terms: {Works: {floor_per_month: 0.001}}}, {terms: {" ": {}}}, {terms: {Works: {aggregator_share_of: PROFIT}}}]
  - do: revise
    with: {policy: {owner_terms: {Works: {floor: 5}}}}
    rejected: unknown_field

---
scenario: A corrected meter reaches no other owner's statement
steps:
  - do: three owners close a month
    with: {total: null}
  # The day loses 8.766. The resource's own amounts round to 72.99 and −1.75, a cent more than that leaves.
  - do: correct
    with: {id: c, mw: {all_day: 0, 10:00-11:00: 0.91234}}
    expect: {LedgerEntryAdded.amount: "-8.77"}
  - query: statements
    body: {month: 2026-07}
    expect: [{owner: C, energy_amount: -7.01, imbalance_amount: -1.75, pooled_amount: -0.01, payable: -8.77}]
  - do: close
    with: {month: 2026-07}
  - do: correct
    with: {id: b, mw: {all_day: 0, 10:00-11:00: 0.5}}
  - query: statements
    body: {month: 2026-08}
    expect: [{owner: B, pooled_amount: 0, payable: -50}]

---
scenario: Under a pool's total, what the others must give back waits until it is worth a line
steps:
  - do: three owners close a month
    with: {total: {all_day: 0, 10:00-11:00: 3}}
  - name: C gains 2.00, which leaves 8.00 to pool, as 2.66, 2.67 and 2.67
    do: correct
    with: {id: c, mw: {all_day: 0, 10:00-11:00: 1.02}}
    expect: {LedgerEntryAdded: none}
  - do: close
    with: {month: 2026-07}
  - query: statements
    body: {month: 2026-07}
    expect: [{owner: null, income: -1.34, aggregator_share: -1.34, payable: 0}, {owner: C, payable: 1.34}]
  - name: C gains 30.00 in all, which leaves −20.00 to pool
    do: correct
    with: {id: c, mw: {all_day: 0, 10:00-11:00: 1.3}}
  - query: statements
    body: {month: 2026-08}
    expect: {owner: [null, A, B, C], aggregator_share: [1.34, 0, 0, 0], payable: [0, -10, -10, 18.66]}
