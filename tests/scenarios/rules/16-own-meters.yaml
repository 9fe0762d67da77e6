# A resource answers for what it did itself: by its own meter, its baseline, and its contracts.
use: ../shared/hourly.yaml

vars:
  battery:
    id: bess
    unit_id: north
    owner: A
    kind: STORAGE
    max_mw: 10
    min_mw: -10
    cost_per_mwh: 8
    energy: {capacity_mwh: 20, initial_mwh: 0, round_trip_efficiency: 1}
  park: {id: pv, unit_id: north, owner: B, kind: PV, max_mw: {all_day: 0, 10:00-16:00: 10}, cost_per_mwh: 0}
  kiln: {id: kiln, unit_id: k, kind: FLEXIBLE_LOAD, max_mw: 3, cost_per_mwh: 50}
  engine: {id: gen, unit_id: g, kind: GENERATOR, max_mw: 10, cost_per_mwh: 100}
  cycle: {all_day: 0, 03:00-04:00: -10, 20:00-21:00: 10}

routines:
  # The battery does as it is told, and the sun gives 3 MW of 10.
  a cloudy day:
    steps:
      - do: set up
        with: {fleet: [$battery, $park]}
      - do: award
        with: {mw: {all_day: 0, 03:00-04:00: -10, 10:00-16:00: 10, 20:00-21:00: 10}}
        keep: {plan: ProposalCreated}
      - send: execution
        body:
          market_date: $day
          proposal_digest: $plan.digest
          reports: [{unit_id: north, delivered_mw: {date: $day, all_day: 0, 03:00-04:00: -10, 10:00-16:00: 3, 20:00-21:00: 10}}]

  only the park is counted on less:
    steps:
      - query: resources
        expect: [{id: bess, reliability_score: 1}, {id: pv, reliability_score: 0.86}]
      - do: award
        with: {date: $next, mw: $cycle}
        expect: {ProposalCreated.payload.shortfall_mwh: 0, PotentialAssessed.units.north.20: 10}

  the kiln draws:
    needs: [date, mw]
    steps:
      - send: site_readings
        body: {market_date: $date, unit: MW, sites: [{id: kiln, readings: $mw}]}

---
scenario: A cloudy day costs the battery of the same unit nothing, by their meters
steps:
  - do: a cloudy day
  - do: meter
    with:
      resources:
        - {id: bess, metered_mw: {date: $day, all_day: 0, 03:00-04:00: -10, 20:00-21:00: 10}}
        - {id: pv, metered_mw: {date: $day, all_day: 0, 10:00-16:00: 3}}
  - do: only the park is counted on less

---
scenario: Without their meters, what a unit lacks is put down to its sun first
steps:
  - do: a cloudy day
  - do: meter
    with: {total: {all_day: 0, 03:00-04:00: -10, 10:00-16:00: 3, 20:00-21:00: 10}}
  - do: only the park is counted on less

---
scenario: A generator that reports nothing is judged by its meter
steps:
  - do: set up
    with: {fleet: [$engine]}
  - do: award
    with: {mw: {all_day: 4}}
  - do: meter
    with: {resources: [{id: gen, metered_mw: {date: $day, all_day: 1.2}}]}
    expect:
      ReviewCompleted.findings: [{kind: RESPONSE, unit_id: g, fulfilment: 0.3}]
      ResourceProfileUpdated.profiles: [{resource_id: gen, reliability_score: 0.86}]
  - do: award
    with: {date: $next, mw: {all_day: 1}}
    expect: {PotentialAssessed.units.g.0: 3}

---
scenario: A site is called only once it has a baseline
steps:
  - do: set up
    with: {fleet: [$kiln, $engine], policy: {baseline: {days: 2}}}
  - do: the kiln draws
    with: {date: 2026-06-08, mw: {date: 2026-06-08, all_day: 5}}
  - do: award
    with: {mw: {all_day: 4}}
    expect:
      ProposalCreated.payload.allocations: [{mw.values.0: 4}, {mw.values.0: 0}]
      Alert: {code: site_rested, reason_codes: [{figures.site: kiln}]}
  - name: The day on which it was left alone is its second
    do: the kiln draws
    with: {date: $day, mw: {date: $day, all_day: 5}}
  - do: award
    with: {date: $next, mw: {all_day: 4}}
    expect: {ProposalCreated.payload.allocations: [{mw.values.0: 1}, {mw.values.0: 3}], Alert: none}
  - name: It has no rest days yet
    do: award
    with: {date: 2026-06-13, mw: {all_day: 4}}
    expect: {Alert.code: site_rested}
  - name: The 8th of June is in reach for 120 days
    do: award
    with: {date: 2026-10-06, mw: {all_day: 4}}
    expect: {Alert: none}
  - do: award
    with: {date: 2026-10-07, mw: {all_day: 4}}
    expect: {Alert.code: site_rested}

---
scenario: A site sheds no more than it draws
steps:
  - do: set up
    with: {fleet: [$kiln, $engine], policy: {baseline: {days: 1}}}
  - do: the kiln draws
    with: {date: 2026-06-09, mw: {date: 2026-06-09, all_day: 0.5, 08:00-16:00: 5}}
  - do: award
    with: {mw: {all_day: 4}}
    expect:
      ProposalCreated.payload.allocations: [{mw.values: {0: 3.5, 12: 1}}, {mw.values: {0: 0.5, 12: 3}}]

---
scenario: A shortfall names the site that is rested
steps:
  - do: set up
    with: {fleet: [$kiln, $engine], policy: {baseline: {days: 2}}}
  - do: the kiln draws
    with: {date: 2026-06-08, mw: {date: 2026-06-08, all_day: 5}}
  - do: award
    with: {mw: {all_day: 13}}
    expect: {ProposalCreated.payload.shortfalls: [{mwh: 72, cause: BASELINE, limit_of: kiln}]}

---
scenario: A called site without a baseline holds up nobody, and is settled when it has one
steps:
  - do: set up
    with: {fleet: [$kiln, $engine], policy: {baseline: {days: 1}}}
  - do: award
    with: {mw: {all_day: 0, 12:00-13:00: 13}}
  - do: the kiln draws
    with: {date: $day, mw: {date: $day, all_day: 5, 12:00-13:00: 2}}
  - name: 13 MWh sold at 80, and 3 bought back at 100
    do: meter
    with: {resources: [{id: gen, metered_mw: {date: $day, all_day: 0, 12:00-13:00: 10}}]}
    expect: {LedgerEntryAdded: {kind: SETTLEMENT, amount: 740}, Alert.code: baseline_missing, ResourceProfileUpdated: none}
  - do: the kiln draws
    with: {date: 2026-06-09, mw: {date: 2026-06-09, all_day: 5}}
    expect: {LedgerEntryAdded: {kind: CORRECTION, amount: 300}, Alert: {code: baseline_missing, state: RESOLVED}}

---
scenario: A commanded recovery is settled
steps:
  - do: set up
    with:
      policy: {baseline: {days: 1}}
      fleet:
        - id: kiln
          unit_id: k
          kind: FLEXIBLE_LOAD
          max_mw: 3
          min_mw: -3
          cost_per_mwh: 5
          energy: {capacity_mwh: 3, initial_mwh: 3, round_trip_efficiency: 1}
  - do: the kiln draws
    with: {date: 2026-06-09, mw: {date: 2026-06-09, all_day: 5}}
  - do: award
    with: {mw: {all_day: 0, 12:00-13:00: 3, 14:00-15:00: -3}}
  - do: the kiln draws
    with: {date: $day, mw: {date: $day, all_day: 5, 12:00-13:00: 2, 14:00-15:00: 9}}
  - name: It drew a MWh more than it had bought, at 100
    do: meter
    expect: {LedgerEntryAdded.amount: -100}

---
scenario: What a contract gains goes to the resource that it names
steps:
  - do: set up
    with: {fleet: [$battery, $park]}
  - send: contract
    body: {market_date: $day, resource_id: nobody, contracted_mwh: {all_day: 0}, price_per_mwh: {all_day: 0}}
    rejected: unknown_resource
  - send: contract
    body: {market_date: $day, resource_id: bess, contracted_mwh: {all_day: 0, 20:00-21:00: 2}, price_per_mwh: {all_day: 180}}
  - do: award
    with: {mw: {all_day: 0, 10:00-13:00: 3}}
  - do: meter
    with: {total: {all_day: 0, 10:00-13:00: 3}}
  - name: 2 MWh at 100 over the day-ahead price, and 9 MWh at 80
    query: statements
    expect: [{owner: A, income: 200}, {owner: B, income: 720}]

---
scenario: A total of a thousand times the pool's rating is refused
steps:
  - do: set up
    with: {fleet: [$engine]}
  - do: meter
    with: {total: {all_day: 10000}}
    rejected: implausible_reading
