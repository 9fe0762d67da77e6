# Small fleets whose plans can be worked out by hand. Their batteries have no losses.
use: hubei.yaml

vars:
  cheap: {id: cheap, unit_id: u1, kind: GENERATOR, max_mw: 10, cost_per_mwh: 100}
  battery:
    {id: b, unit_id: $unit, kind: STORAGE, max_mw: 4, min_mw: -4, cost_per_mwh: 10, energy: {capacity_mwh: 8, initial_mwh: 0, round_trip_efficiency: 1}}

routines:
  # 12 MW all day: 10 from `cheap` and 2 from `dear`, which has `spare` in all.
  two generators run:
    defaults: {spare: 20, timescales: [DAY_AHEAD, INTRADAY]}
    steps:
      - do: set up
        with:
          fleet: [$cheap, {id: dear, unit_id: u2, kind: GENERATOR, max_mw: $spare, cost_per_mwh: 500}]
          timescales: $timescales
      - do: award
        with: {mwh: 3}

  # 4 MW and 8 MWh.
  set up an empty battery:
    steps:
      - do: set up a fleet
        with: {fleet: [$battery]}

  # News of a resource, which comes at the time from which it holds unless `sent` says otherwise.
  notice:
    needs: [from, of]
    defaults: {sent: $from, until: null}
    steps:
      - send: availability
        body: {received_at: $sent, from: $from, until: $until, resources: [$of]}

  the cheap one trips:
    needs: [clock]
    steps:
      - do: notice
        with: {from: $day $clock, of: {id: cheap, max_mw: 0}}
