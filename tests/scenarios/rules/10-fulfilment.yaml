# Fulfilment is what a unit delivered of its command, and moves the scores of its resources.
use: ../shared/hubei.yaml

---
scenario: Fulfilment is capped, has a direction, and skips what is unknown
steps:
  - do: set up
  - do: award
    with: {mwh: 3.0}
    keep: {plan: ProposalCreated}
  - name: Of 3 × 12 MW it delivers 12 (not 30), 0 (not −12), and 6
    do: report
    with: {of: $plan, mw: {all_day: null, 00:00-00:15: 30, 00:15-00:30: -12, 00:30-00:45: 6}}
    expect: {ExecutionRecorded.fulfilment.$unit: "0.500"}
  - name: Of 4 × 12 MW it delivers 12, 12, 6 and 12
    do: report
    with: {of: $plan, mw: {all_day: null, 00:15-00:30: 12, 00:45-01:00: 12}}
    expect: {ExecutionRecorded.fulfilment.$unit: "0.875"}

---
scenario: No report is a finding, and moves no score
steps:
  - do: set up
  - do: award
    with: {mwh: 3.0}
  - do: meter
    with: {mw: 12}
    expect: {ReviewCompleted.findings.kind: [MISSING_REPORT]}
  - query: resources
    expect: {reliability_score: ["0.9"]}

---
scenario: Only commanded resources are scored
steps:
  - do: set up a fleet
    with:
      fleet:
        - {id: cheap, unit_id: $unit, kind: GENERATOR, max_mw: 20, cost_per_mwh: 100}
        - {id: dear, unit_id: $unit, kind: GENERATOR, max_mw: 20, cost_per_mwh: 500}
  - do: a day
    with: {share: 0.5, mw: 6.0}
  - query: resources
    expect: {reliability_score: ["0.900", "1"]}

---
scenario: A report of ten times the unit's rating is in the wrong unit
steps:
  - do: set up
  - do: award
    with: {mwh: 3.0}
    keep: {plan: ProposalCreated}
  - do: report
    with: [{of: $plan, mw: {all_day: 12000}}, {of: $plan, mw: {all_day: 12, 23:45-24:00: -240}}]
    rejected: implausible_reading

---
scenario: Delivery against the command's sign alerts, until the report is corrected
steps:
  - do: set up
  - do: award
    with: {mwh: 3.0}
    keep: {plan: ProposalCreated}
  - name: A twentieth of its 24 MW is noise, so this is only off its set-point
    do: report
    with: {of: $plan, mw: {all_day: null, 00:00-00:15: -1.2}}
    expect: {Alert.reason_codes.code: [delivery_off_setpoint]}
  - do: report
    with: {of: $plan, mw: {all_day: null, 00:15-00:30: -12}}
    expect: {Alert: {code: delivery_off, state: FIRING, summary: {contains: "-12 MW at 00:15"}}}
  - do: report
    with: {of: $plan, mw: {all_day: null, 00:30-00:45: 12}}
    expect: {Alert: none}
  - do: report
    with: {of: $plan, mw: {all_day: null, 00:00-00:30: 12}}
    expect: {Alert: {code: delivery_off, state: RESOLVED}}

---
scenario: Delivery during a halt alerts
steps:
  - do: set up
  - do: award
    with: {mwh: 3.0}
    keep: {plan: ProposalCreated}
  - send: control
    body: {received_at: $day 06:05, action: halt, by: $lead}
  - name: It ran for the first five minutes of that interval
    do: report
    with: {of: $plan, mw: {all_day: null, 06:00-06:15: 4, 06:15-06:30: 0}}
    expect: {Alert: none}
  - do: report
    with: {of: $plan, mw: {all_day: null, 06:30-06:45: 12}}
    expect: {Alert: {code: delivery_off, summary: {contains: halted}}}
