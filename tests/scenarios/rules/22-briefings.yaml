# A re-plan says what caused it, and what it changes for each unit.
use: ../shared/loop.yaml

routines:
  brief on:
    needs: [plan]
    steps:
      - query: briefings
        body: {proposal_id: $plan.id}

  # From then on a plan for the running day waits for a person.
  keep only the day ahead covered:
    steps:
      - send: envelope
        body:
          id: plans
          revision: 2
          scope: {proposal_type: DISPATCH_PLAN, timescales: [DAY_AHEAD], resource_set: $pool}
          bounds: {max_total_mw: 100}
          approval: {approved_by: [lead]}

---
scenario: A first plan has no cause, and a released re-plan still shows what it changed
steps:
  - do: one of two generators runs
    keep: {first: ProposalCreated}
  - do: brief on
    with: {plan: $first}
    expect: [{causes: [], changes: [], changed_units: 0, failed_units: [], failed_count: 0}]
  - do: read
    at: $day 10:20
    with: {of: [{id: cheap, fault: tripped}]}
    keep: {trip: ProposalCreated}
  - do: read
    at: $day 11:30
    with: {of: [{id: cheap, mw: 0}]}
    keep: {back: ProposalCreated}
  - name: 6 MW for 13 hours and 40 minutes are 82 MWh
    do: brief on
    with: {plan: $trip}
    expect:
      - status: SUPERSEDED
        causes: [{code: cause_fault, figures: {exactly: {resource: cheap, time: "10:20", text: tripped}}}]
        changed_units: 2
        changes:
          - {unit_id: u1, from: $day 10:20, until: $next 00:00, before_mwh: 82, after_mwh: 0, largest_mw: -6, before_mw: {every: 6}, after_mw: {9: 6, 10: 0, 23: 0}}
          - {unit_id: u2, from: $day 10:20, until: $next 00:00, before_mwh: 0, after_mwh: 82, largest_mw: 6, before_mw: {every: 0}, after_mw: {9: 0, 10: 6, 23: 6}}
  - do: brief on
    with: {plan: $back}
    expect:
      - causes: [{code: cause_fault_over, figures.resource: cheap}]
        changes: [{unit_id: u1, from: $day 12:00, after_mwh: 72}, {unit_id: u2, before_mwh: 72}]

---
scenario: A plan that replaces a waiting one names both trips, and the first still loses its work
steps:
  - do: set up
    with: {fleet: [$cheap, $dear, {id: mid, unit_id: u3, kind: GENERATOR, max_mw: 2, cost_per_mwh: 200}]}
  - do: award
    with: {mw: {all_day: 0, 18:00-20:00: 6}}
  - do: keep only the day ahead covered
  - name: The page says why
    do: read
    at: $day 10:00
    with: {of: [{id: cheap, fault: tripped}]}
    expect:
      DispatchCommand: {unit_id: u1, mw: {date: $day, all_day: 0}}
      Alert.some: {code: proposal_suspended, reason_codes.code: [proposal_waits, cause_fault, no_envelope]}
  - do: read
    at: $day 11:00
    with: {of: [{id: mid, fault: no fuel}]}
  - query: briefings
    expect:
      - causes.figures.resource: [cheap, mid]
        changes:
          - {unit_id: u1, from: $day 18:00, until: $day 20:00, before_mwh: 12, after_mwh: 0, largest_mw: -6}
          - {unit_id: u2, before_mwh: 0, after_mwh: 12, largest_mw: 6}

---
scenario: A resource that comes back from a cut gains work, although the plan in force gave it the same
steps:
  - do: set up
    with: {fleet: [$cheap]}
  - do: award
    with: {mw: {all_day: 6}}
  - do: read
    at: $day 20:30
    with: {of: [{id: cheap, fault: tripped}]}
    expect: {ProposalCreated: none}
  - do: read
    at: $day 22:00
    with: {of: [{id: cheap}]}
    keep: {plan: ProposalCreated}
  - do: brief on
    with: {plan: $plan}
    expect: [{changes: [{unit_id: u1, before_mwh: 0, after_mwh: 12, largest_mw: 6}]}]

---
scenario: Work that moves within a unit is a change
steps:
  - do: set up
    with: {fleet: [$cheap, {id: dear, unit_id: u1, kind: GENERATOR, max_mw: 10, cost_per_mwh: 500}]}
  - do: award
    with: {mw: {all_day: 6}}
  - do: notice
    with: {from: $day 20:00, of: {id: cheap, max_mw: 0}}
    keep: {plan: ProposalCreated}
  - do: brief on
    with: {plan: $plan}
    expect:
      - causes: [{code: cause_declared_out, figures: {resource: cheap, time: "20:00"}}]
        changes: [{unit_id: u1, from: $day 20:00, before_mwh: 24, after_mwh: 24, largest_mw: 0}]

---
scenario: Each kind of news is named
steps:
  - do: set up
    with: {fleet: [$cheap, $dear, $battery]}
  - do: award
    with: {mw: {all_day: 6}}
  - do: award
    with: {mw: {all_day: 7}}
    keep: {award: ProposalCreated}
  - send: envelope
    body:
      id: plans
      revision: 2
      scope: {proposal_type: DISPATCH_PLAN, timescales: [DAY_AHEAD, INTRADAY], resource_set: $pool}
      bounds: {max_total_mw: 1}
      approval: {approved_by: [lead]}
    keep: {envelope: ProposalCreated}
  - do: approve
    with: {plan: $envelope}
  - send: power_forecast
    body: {market_date: $day, resources: [{id: cheap, expected_mw: {all_day: 5}}]}
    keep: {forecast: ProposalCreated}
  - do: approve
    with: {plan: $forecast}
  - name: The resource that is as it was is no cause
    send: resources
    body: {resources: [$cheap, {id: dear, unit_id: u2, kind: GENERATOR, max_mw: 9, cost_per_mwh: 500}]}
    keep: {fleet: ProposalCreated}
  - do: approve
    with: {plan: $fleet}
  - do: notice
    with: {from: $day 08:00, of: {id: b, max_mw: 3, min_mw: -2, stored_mwh: 5}}
    keep: {notice: ProposalCreated}
  - do: approve
    with: {plan: $notice}
  - {send: control, at: $day 09:00, body: {action: halt, by: lead}}
  - {send: control, at: $day 10:00, body: {action: resume, by: lead}, keep: {resume: ProposalCreated}}
  - do: brief on
    with: {plan: $plan}
    expect: [{causes: $causes}]
    each:
      - {plan: $award, causes: [{code: cause_award, figures: {before: 144, mwh: 168}}]}
      - {plan: $envelope, causes: [{code: cause_envelope, figures.envelope: plans}]}
      - {plan: $forecast, causes: [{code: cause_forecast, figures.id: cheap}]}
      - {plan: $fleet, causes: [{code: cause_resource_changed, figures.resource: dear}]}
      - plan: $notice
        causes:
          - {code: cause_delivery_limit, figures: {resource: b, mw: 3, time: "08:00"}}
          - {code: cause_absorption_limit, figures.mw: 2}
          - {code: cause_level, figures: {resource: b, mwh: 5}}
      - {plan: $resume, causes: [{code: cause_resumed, figures.by: lead}]}

---
scenario: A plan that waited too long is the cause of its successor
steps:
  - do: set up
    with: {fleet: [$battery]}
  - do: keep only the day ahead covered
  - do: award
    at: $day 00:30
    with: {mw: {all_day: 0, 01:00-02:00: -4, 05:00-06:00: 4}}
    keep: {first: ProposalCreated}
  - advance: 1h
  - query: briefings
    expect: [{causes: [{code: cause_outdated, figures.proposal: $first.id}], changes: []}]

---
scenario: A change today is the cause of tomorrow's re-plan
steps:
  - do: set up
    with: {fleet: [{id: b, unit_id: ub, kind: STORAGE, max_mw: 4, min_mw: -4, cost_per_mwh: 10, energy: {capacity_mwh: 8, initial_mwh: 0, final_mwh: 0, round_trip_efficiency: 1}}, $dear]}
  - do: award
    with: {mw: {all_day: 0, 01:00-02:00: -4}}
  - do: award
    with: {date: $next, mw: {all_day: 0, 05:00-06:00: 4}}
  - do: award
    with: {mw: {all_day: 0, 01:00-02:00: -1}}
    keep: {plan: ProposalCreated.last}
  - do: brief on
    with: {plan: $plan}
    expect: [{market_date: $next, causes: [{code: cause_starts_otherwise, figures.resource: b}]}]

---
scenario: A refusal shows in the plan that was refused, and causes the next
start: 2026-06-09 08:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap, $dear]}
  - do: award
    with: {mw: {all_day: 6}}
    keep: {plan: ProposalCreated, one: DispatchCommand.0, two: DispatchCommand.1}
  - do: accept
    with: {command: $two}
  - do: refuse
    with: {command: $one}
    keep: {next_plan: ProposalCreated}
  - do: brief on
    with: {plan: $plan}
    expect: [{failed_count: 1, failed_units: [{unit_id: u1, code: unit_refused, message: It is in local mode.}]}]
  - do: brief on
    with: {plan: $next_plan}
    expect: [{failed_count: 0, causes: [{code: cause_refusal, figures: {unit: u1, text: It is in local mode.}}]}]

---
scenario: An award with no bid that people have accepted does not hold up the plan after a trip
start: 2026-06-09 08:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap, $dear]}
  - do: award
    with: {date: $next, mw: {all_day: 6}}
    expect: {ProposalSuspended.checks.code: [no_bid]}
  - name: Until they have, it does
    do: notice
    with: {from: $next 00:00, of: {id: dear, max_mw: 9}}
    expect: {ProposalSuspended.checks.code: [no_bid]}
    keep: {plan: ProposalCreated}
  - do: approve
    with: {plan: $plan}
  - do: read
    with: {of: [{id: cheap, fault: tripped}]}
    expect: {ProposalReleased.authority.envelope_id: DISPATCH_PLAN}
  - name: Another award is for people to accept again
    do: award
    with: {date: $next, mw: {all_day: 5}}
    expect: {ProposalSuspended.checks.code: [no_bid]}
