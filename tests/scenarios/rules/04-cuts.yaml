# What a resource can no longer do is cut from its command at once. Only the make-up waits.
use: ../shared/fleets.yaml

vars:
  cycle: {all_day: 0, 00:00-02:00: -1, 18:00-20:00: 1}

routines:
  # No envelope covers a plan that is made during the day.
  re-plans wait:
    steps:
      - do: two generators run
        with: {timescales: [DAY_AHEAD]}
        keep: {plan: ProposalCreated}

  # It takes 8 MWh at night, and gives them back in the evening.
  a battery cycles, and re-plans wait:
    steps:
      - do: set up
        with: {fleet: [$battery]}
      - do: shaped award
        with: {mwh: $cycle}

---
scenario: A resource that is declared out is cut while its re-plan waits
steps:
  - do: re-plans wait
  - do: the cheap one trips
    with: {clock: 10:05}
    expect:
      ProposalSuspended.checks.code: [no_envelope]
      DispatchCommand:
        unit_id: u1
        mw: {date: $day, all_day: "10.000", 10:00-24:00: "0.000"}
        permit: {digest: $plan.digest, revision: 2, not_after: "2026-03-15T16:00:00Z"}
    keep: {waiting: ProposalSuspended.proposal_id}
  - name: The plan that was cut is still the one in force
    query: briefings
    expect: [{in_force: $plan.id}]
  - name: Rejecting the make-up does not undo the cut
    do: decide
    with: {id: $waiting, decision: reject}
    expect: {DispatchCommand: none}
  - name: Coming back is doing more, and waits
    do: notice
    with: {from: $day 12:00, of: {id: cheap, max_mw: 10}}
    expect: {ProposalSuspended: 1, DispatchCommand: none}

---
scenario: An outage that ends within the running interval is cut, though nothing is planned again
steps:
  - do: re-plans wait
  - do: notice
    with: {from: $day 23:50, until: $day 23:55, of: {id: cheap, max_mw: 2.5005}}
    expect:
      ProposalCreated: none
      DispatchCommand.mw: {date: $day, all_day: "10.000", 23:45-24:00: "2.500"}

---
scenario: A resource that is retired, made smaller or moved is cut while its re-plan waits
steps:
  - do: re-plans wait
  - send: resources
    at: $day 08:05
    body: {resources: [{id: cheap, unit_id: u1, kind: GENERATOR, max_mw: 7, cost_per_mwh: 100}]}
    expect: {ProposalSuspended: 1, DispatchCommand.mw: {date: $day, all_day: "10.000", 08:00-24:00: "7.000"}}
  - send: resources
    at: $day 12:05
    body: {retire: [cheap]}
    expect:
      ProposalSuspended: 1
      DispatchCommand.mw: {date: $day, all_day: "10.000", 08:00-12:00: "7.000", 12:00-24:00: null}
  - send: resources
    at: $day 14:00
    body: {resources: [{id: dear, unit_id: u3, kind: GENERATOR, max_mw: 20, cost_per_mwh: 500}]}
    expect: {DispatchCommand: {unit_id: u2, mw: {date: $day, all_day: "2.000", 14:00-24:00: null}}}

---
scenario: A store that loses its charging is not left to deliver what it never took
steps:
  - do: a battery cycles, and re-plans wait
  - name: 4 MW for 36 minutes are 2.4 MWh, which last two intervals and four tenths of a third
    do: notice
    with: {from: $day 00:36, of: {id: b, min_mw: 0}}
    expect:
      ProposalSuspended: 1
      DispatchCommand.mw: {date: $day, all_day: 0, 00:00-00:30: -4, 18:00-18:30: 4, 18:30-18:45: 1.6}

---
scenario: A store that is read low is cut to what it holds, on the next day too
steps:
  - do: set up
    with: {fleet: [$battery]}
  - do: shaped award
    with:
      - {mwh: {all_day: 0, 00:00-02:00: -1, 18:00-19:00: 1}}
      - {date: $next, mwh: {all_day: 0, 06:00-07:00: 1}}
  - do: revise the plans' envelope
    with: {revision: 2, bounds: {max_total_mw: 30}, timescales: [DAY_AHEAD]}
  - do: notice
    with: {from: $day 12:00, of: {id: b, stored_mwh: 1}}
    expect:
      DispatchCommand:
        - mw: {date: $day, all_day: 0, 00:00-02:00: -4, 18:00-18:15: 4}
        - mw: {date: $next, all_day: 0}

---
scenario: A store keeps what it took in the interval in which it was halted
steps:
  - do: set up an empty battery
  - do: shaped award
    with: {mwh: $cycle}
  - send: control
    body: {received_at: $day 00:36, action: halt, by: $lead}
  - query: day
    body: {market_date: $day}
    expect: {0.stored_mwh.last: 2.4}

---
scenario: While a make-up waits, the shortfall is that of the commands in force
steps:
  - do: re-plans wait
  - name: 10 MW for four hours
    do: the cheap one trips
    with: {clock: 20:00}
    expect: {ProposalCreated.payload.shortfall_mwh: 0, Alert.some: {code: shortfall, reason_codes.0.figures.mwh: 40}}

---
scenario: A limit in kW does not bring a resource back
steps:
  - do: re-plans wait
  - do: notice
    with: {from: $day 12:00, of: {id: cheap, max_mw: 500}}
    rejected: out_of_range
