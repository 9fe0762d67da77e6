# News of the fleet plans the intervals ahead again. A plan holds until its successor is released.
use: ../shared/fleets.yaml

---
scenario: A trip is cut at once, and made up for in the intervals ahead
steps:
  - do: two generators run
  - do: the cheap one trips
    with: {clock: 10:05}
    expect:
      ProposalCreated: {timescale: INTRADAY, market_date: $day}
      DispatchCommand:
        - mw: {all_day: "10.000", 10:00-24:00: "0.000"}
          permit: {revision: 2, not_before: "2026-03-14T16:00:00Z"}
        - mw: {all_day: "2.000", 10:15-24:00: "12.000"}

---
scenario: Only the units whose set-points change are commanded again, and each reports by itself
vars:
  third: {id: third, unit_id: u3, kind: GENERATOR, max_mw: 1, cost_per_mwh: 50}
steps:
  - do: set up a fleet
    with: {fleet: [$cheap, {id: dear, unit_id: u2, kind: GENERATOR, max_mw: 20, cost_per_mwh: 500}, $third]}
  - do: award
    with: {mwh: 3}
    expect: {DispatchCommand: 3}
    keep: {first: ProposalCreated}
  - do: the cheap one trips
    with: {clock: 10:00}
    expect:
      ProposalCreated.payload.allocations: {count: 3}
      DispatchCommand: [{unit_id: u1}, {unit_id: u2}]
      ProposalConfirmed: 1
    keep: {second: ProposalCreated}
  - name: The third unit still holds the first plan's command, and may name either plan
    send: execution
    body: {market_date: $day, proposal_digest: $first.digest, reports: [{unit_id: u3, delivered_mw: {all_day: 0.5}}]}
    expect: {ExecutionRecorded.fulfilment: {u3: "0.500"}}
  - send: execution
    body: {market_date: $day, proposal_digest: $second.digest, reports: [{unit_id: u3, delivered_mw: {all_day: 1}}]}
    expect: {ExecutionRecorded.fulfilment: {u3: "1.000"}}
  - name: A new award commands every unit
    do: award
    with: {mwh: 3, price: 420}
    expect: {DispatchCommand: 3}

---
scenario: A re-plan during the day needs an intraday envelope
vars:
  derated: {id: res-storage-01, max_mw: 20}
steps:
  - do: set up
  - do: award
    with: {mwh: 3}
  - do: notice
    with: {from: $day 10:00, of: $derated}
    expect: {ProposalSuspended.checks.code: [no_envelope]}
  - do: notice
    with: {from: 2026-03-14T12:00:00Z, of: $derated}
    expect: {ProposalReleased: 1}

---
scenario: A notice plans only the days that it affects
steps:
  - do: two generators run
  - do: award
    with: {date: $next, mwh: 3}
  - do: notice
    with: {from: $day 10:00, until: $day 11:00, of: {id: cheap, max_mw: 0}}
    expect:
      ProposalCreated.market_date: $day
      DispatchCommand.0.mw: {date: $day, all_day: "10.000", 10:00-11:00: "0.000"}
  - do: the cheap one trips
    with: {clock: 20:00}
    expect: {ProposalCreated: [{timescale: INTRADAY}, {timescale: DAY_AHEAD}]}
  - do: the cheap one trips
    with: {clock: 21:00}
    expect: {types: [InputHandled]}

---
scenario: A resource comes back no larger than it was
steps:
  - do: two generators run
  - do: the cheap one trips
    with: {clock: 06:00}
  - do: notice
    with: {from: $day 12:00, of: {id: cheap, max_mw: 99}}
    expect: {DispatchCommand.0.mw: {date: $day, all_day: "10.000", 06:00-12:00: "0.000"}}

---
scenario: A retired resource is let go, and keeps its past
steps:
  - do: two generators run
  - send: resources
    at: $day 12:00
    body: {retire: [cheap]}
    expect:
      ProposalCreated.payload.shortfall_mwh: "0.000"
      DispatchCommand:
        - mw: {date: $day, all_day: "10.000", 12:00-24:00: null}
        - mw: {date: $day, all_day: "2.000", 12:00-24:00: "12.000"}

---
scenario: A resource that changes units is commanded through one at a time
steps:
  - do: two generators run
  - send: resources
    at: $day 12:00
    body: {resources: [{id: cheap, unit_id: u2, kind: GENERATOR, max_mw: 10, cost_per_mwh: 100}]}
    expect:
      DispatchCommand:
        - mw: {date: $day, all_day: "10.000", 12:00-24:00: null}
        - mw: {date: $day, all_day: "2.000", 12:00-24:00: "12.000"}

---
scenario: A released plan stays in force until its successor is released
steps:
  - do: set up
  - do: award
    with: {mwh: 3}
    keep: {first: ProposalCreated.id}
  - do: award
    with: {mwh: 7}
    expect: {ProposalSuperseded: none, DispatchCommand: none}
    keep: {waiting: ProposalCreated.id}
  - do: decide
    with: {id: $waiting}
    expect: {ProposalSuperseded.proposal_id: $first, DispatchCommand.permit.revision: 2}

---
scenario: An approval without a time keeps the past of a re-plan
steps:
  - do: two generators run
    with: {timescales: [DAY_AHEAD]}
  - do: the cheap one trips
    with: {clock: 10:05}
    expect: {DispatchCommand: [{mw: {date: $day, all_day: "10.000", 10:00-24:00: "0.000"}}]}
    keep: {waiting: ProposalSuspended.proposal_id}
  - name: The unit that was cut has its set-points already
    do: decide
    with: {id: $waiting}
    expect:
      DispatchCommand:
        - mw: {date: $day, all_day: "2.000", 10:15-24:00: "12.000"}
