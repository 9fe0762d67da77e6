# What waits is raised again as its deadline nears, until a person acknowledges it.
use: ../shared/loop.yaml
start: 2026-06-09 13:00

routines:
  # It has no envelope, so everything waits.
  set up a bare pool:
    defaults: {fleet: [$cheap], quorum: 1}
    steps:
      - send: pool
        body:
          mode: LIVE
          market: {profile: de-lu, interval_minutes: 60}
          policy: {auto_bid: false, approvals_required: $quorum}
          people:
            - {id: lead, kind: HUMAN, roles: [ops-lead, admin]}
            - {id: deputy, kind: HUMAN, roles: [ops-lead]}
            - {id: guard, kind: HUMAN}
            - {id: bot, kind: AGENT, roles: [ops-lead]}
      - send: resources
        body: {resources: $fleet}

  acknowledge:
    needs: [key]
    defaults: {by: guard}
    steps:
      - send: acknowledgement
        body: {key: $key, by: $by, note: Ringing the lead}

  # `expect` sees the firing alerts on waiting proposals.
  look:
    steps:
      - query: alerts
        body: {firing: true}
        where: {code: proposal_suspended}

---
scenario: A plan is raised seven times around its first work, and not around the day's end
steps:
  - do: set up a bare pool
  - do: award
    with: {mw: {all_day: 0, 06:00-24:00: 6}}
    expect: {Alert: {code: proposal_suspended, severity: warning}}
    keep: {key: Alert.key}
  - advance: $day 01:59
    expect: {Alert: none}
  - advance: $day $clock
    each:
      - {clock: "02:00", number: 1, severity: warning, why: plan_due, minutes: 240}
      - {clock: "05:00", number: 2, severity: critical, why: plan_due, minutes: 60}
      - {clock: "05:45", number: 3, severity: critical, why: plan_due, minutes: 15}
      - {clock: "06:00", number: 4, severity: critical, why: plan_overdue, minutes: 0}
      - {clock: "06:15", number: 5, severity: critical, why: plan_overdue, minutes: 15}
      - {clock: "07:00", number: 6, severity: critical, why: plan_overdue, minutes: 60}
      - {clock: "10:00", number: 7, severity: critical, why: plan_overdue, minutes: 240}
    expect:
      Alert: {key: $key, state: FIRING, reminder: $number, severity: $severity, reason_codes.1: {code: $why, figures.minutes: $minutes}}
  - advance: $day 23:59
    expect: {Alert: [{code: bid_missing}]}

---
scenario: A plan that replaces a waiting plan takes over its alert, its reminders and its acknowledgement
steps:
  - do: set up a bare pool
    with: {fleet: [$cheap, $battery]}
  - do: award
    with: {mw: {all_day: 0, 00:00-02:00: -4, 20:00-22:00: 4}}
    keep: {key: Alert.key}
  - advance: $day 00:00
    expect: {Alert: [{reminder: 1}, {reminder: 2}, {reminder: 3}, {reminder: 4}]}
  - name: The store has missed an hour's charge, so its plan is made again
    advance: $day 00:14
    expect: {ProposalSuperseded: 1, Alert: [{code: shortfall}]}
    keep: {second: ProposalCreated.id}
  - name: It is as late as the first was
    advance: $day 00:15
    expect: {Alert: {key: $key, reminder: 5, reason_codes: {0: {figures.proposal: $second}, 1: {figures.minutes: 15}}}}
  - do: acknowledge
    with: {key: $key}
  - advance: $day 01:30
    expect: {ProposalSuperseded: 1, Alert.every.code: shortfall}
    keep: {third: ProposalCreated}
  - do: look
    expect: [{key: $key, severity: critical, acknowledged.by: guard, reason_codes.0.figures.proposal: $third.id}]
  - do: approve
    with: {plan: $third}
    expect: {Alert.0: {key: $key, state: RESOLVED}}

---
scenario: A re-plan is due when it first differs from the plan in force
start: 2026-06-09 07:00
steps:
  - do: set up a live pool
    with: {fleet: [$cheap, $dear], timescales: [DAY_AHEAD]}
  - do: award
    with: {mw: {all_day: 6}}
  - send: availability
    at: $day 08:00
    body: {from: $day 18:00, resources: [{id: cheap, max_mw: 0}]}
    expect: {Alert.0: {code: proposal_suspended, severity: warning}}
  - advance: $day 16:59
  - do: look
    expect: [{severity: warning, reminder: 1}]
  - advance: 1m
    expect: {Alert: {severity: critical, reminder: 2}}

---
scenario: An acknowledgement lapses when the alert rises, and then holds off the reminders that remain
start: 2026-06-09 09:00
steps:
  - do: set up a bare pool
  - send: bid_request
    body: {market_date: $day}
    expect: {Alert.severity: warning}
    keep: {key: Alert.key}
  - do: acknowledge
    with: {key: $key}
    expect:
      types: [AlertAcknowledged, InputHandled]
      AlertAcknowledged: {key: $key, by: guard, note: Ringing the lead, severity: warning}
  - do: look
    expect: [{acknowledged: {by: guard, note: Ringing the lead, at: 2026-06-09 09:00}}]
  - name: Bidding closes at noon
    advance: 2026-06-09 11:00
    expect: {Alert: {severity: critical, reason_codes.1: {code: bidding_closes, figures.minutes: 60}}}
  - do: look
    expect: [{acknowledged: null}]
  - do: acknowledge
    with: {key: $key}
  - advance: 59m
    expect: {Alert: none}
  - advance: 1m
    expect: {Alert.0: {key: $key, state: RESOLVED}}
  - query: alerts
    where: {key: $key}
    expect: [{state: RESOLVED, acknowledged: null}]
  - name: Being too late pages nobody
    do: acknowledge
    with: {key: $key}
    rejected: unknown_alert
    expect: {Alert: none}

---
scenario: Only a listed human acknowledges, and only in their own name
steps:
  - do: set up a bare pool
  - do: award
    with: {mw: {all_day: 6}}
    keep: {key: Alert.key}
  - do: acknowledge
    with: {key: $key, by: bot}
    rejected: approver_not_human
  - do: acknowledge
    with: {key: $key, by: stranger}
    rejected: approver_unknown
  - send: acknowledgement
    as: lead
    body: {key: $key, by: guard}
    rejected: signature_invalid
  - send: acknowledgement
    as: null
    body: {key: $key, by: guard}
    rejected: signature_missing

---
scenario: Nobody is reminded of what a halt holds, and the resume catches up in one reminder
steps:
  - do: set up a bare pool
  - do: award
    with: {mw: {all_day: 0, 06:00-24:00: 6}}
  - send: control
    body: {action: halt, by: lead}
  - advance: $day 05:50
    expect: {Alert: none}
  - send: control
    body: {action: resume, by: lead}
    expect: {Alert: [{code: pool_halted}, {severity: critical, reminder: 1, reason_codes.1.figures.minutes: 10}]}

---
scenario: A request becomes a warning three days before it expires
steps:
  - do: set up a bare pool
    with: {quorum: 2}
  - send: envelope
    body:
      id: bids
      scope: {proposal_type: BID, timescales: [DAY_AHEAD], resource_set: $pool}
      bounds: {max_total_mw: 1}
    expect: {Alert.severity: info}
  - advance: 2026-07-06 12:59
  - advance: 1m
    expect: {Alert: {severity: warning, reason_codes.1: {code: request_expires, figures.hours: 72}}}
