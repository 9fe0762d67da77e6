# A unit's potential is its offered power times its mean fulfilment over the last reviews.
use: ../shared/hubei.yaml

---
scenario: A bid offers no more than the potential
steps:
  - do: set up
  - do: a poor day
    with: {date: 2026-03-13}
  - do: ask for a bid
    expect: {ProposalCreated.payload.segments.0.0.mw: "19.200"}

---
scenario: Potential forgets what has left its window
steps:
  - do: set up
    with: {policy: {potential_window_days: 2}}
  - do: a day
    with:
      - {date: $day, share: 0.6, mw: 7.2}
      - {date: $next, share: 0.8, mw: 9.6}
      - {date: 2026-03-17, share: 1.0, mw: 12.0}
  - do: award
    with: {date: 2026-03-18, mwh: 1}
    expect: {PotentialAssessed.units.$unit: {all_day: "21.600"}} # 24 × (0.8 + 1) ÷ 2

---
scenario: Potential passes over a day with no report
steps:
  - do: set up
  - do: a poor day
  - do: award
    with: {date: $next, mwh: 3}
  - do: meter
    with: {date: $next, mw: 12}
  - do: award
    with: {date: 2026-03-17, mwh: 1}
    expect: {PotentialAssessed.units.$unit: {all_day: "19.200"}} # 24 × 0.8
