# Whatever happens to the workers, every input gets one result, and the same one.
use: ../shared/hubei.yaml

routines:
  the day is settled once:
    steps:
      - query: ledger
        expect: {kind: [CONTRACT, AWARD, SETTLEMENT], last.amount: "94464.00"}
      - expect: {DispatchCommand: 1, ReviewCompleted: 1}

---
scenario: Another worker covers for one that is killed
steps:
  - do: set up
  - kill: award
  - do: a poor day
  - do: the day is settled once

---
scenario: An input that comes while no worker runs is decided once they are back
steps:
  - do: set up
  - do: award
    with: {mwh: 3.0}
    keep: {plan: ProposalCreated}
  - do: deliver
    with: {share: 0.8}
  - kill: all
  - send: metering
    body: {market_date: $day, metered_mw: {all_day: 9.6}, actual_price_per_mwh: {all_day: 421.00}}
    wait: false
  - restart: all
  - do: the day is settled once

---
scenario: Workers whose disks are lost or damaged rebuild them from the journal
expected_errors: [the redb is damaged]
steps:
  - do: set up
  - do: award
    with: {mwh: 3.0}
    keep: {plan: ProposalCreated}
  - restart: execution
    disk: damaged
  - restart: [bid, award, metering, approval]
    disk: lost
  - do: deliver
    with: {share: 0.8}
  - do: meter
    with: {mw: 9.6}
  - do: the day is settled once
