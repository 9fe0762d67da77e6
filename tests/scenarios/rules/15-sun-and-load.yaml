# Forecasts of sun and load: given, made from readings or a place, or missing.
vars:
  day: 2025-06-11
  park: {id: park, unit_id: north, kind: PV, max_mw: 12, cost_per_mwh: 0}
  placed: {id: park, unit_id: north, kind: PV, max_mw: 12, cost_per_mwh: 0, latitude: 52.5, longitude: 13.4}
  engine: {id: engine, unit_id: south, kind: GENERATOR, max_mw: 5, cost_per_mwh: 90}

routines:
  set up:
    needs: [fleet]
    defaults: {connections: []}
    steps:
      - send: pool
        body:
          mode: SIMULATION
          market: {profile: de-lu, interval_minutes: 60}
          people: [{id: lead, kind: HUMAN, roles: [ops-lead, admin]}]
      - send: resources
        body: {resources: $fleet, connections: $connections}
      - each: [{name: bids, type: BID}, {name: plans, type: DISPATCH_PLAN}]
        send: envelope
        body:
          id: $name
          scope: {proposal_type: $type, timescales: [DAY_AHEAD, INTRADAY], resource_set: $pool}
          bounds: {max_total_mw: 30}
          approval: {approved_by: [lead]}

  bid:
    defaults: {date: $day}
    steps:
      - send: bid_request
        body: {market_date: $date}

  award:
    needs: [mwh]
    defaults: {date: $day}
    steps:
      - send: award
        body: {market_date: $date, awarded_mwh: $mwh, clearing_price_per_mwh: {all_day: 80}}

  forecast:
    needs: [mw]
    defaults: {date: $day}
    steps:
      - send: power_forecast
        body: {market_date: $date, resources: [{id: park, expected_mw: $mw}]}

  read:
    needs: [date, site, mw]
    steps:
      - send: site_readings
        body: {market_date: $date, unit: MW, sites: [{id: $site, readings: $mw}]}

  meter:
    needs: [date, mw]
    steps:
      - send: metering
        body: {market_date: $date, resources: [{id: park, metered_mw: $mw}], actual_price_per_mwh: {all_day: 80}}

  forecasts:
    defaults: {date: $day}
    steps:
      - query: power_forecasts
        body: {market_date: $date}
---
scenario: A park of which nothing is known offers nothing, and a person is told what to send
steps:
  - do: set up
    with: {fleet: [$park]}
  - do: bid
    expect:
      ProposalCreated.payload.energy_mwh: 0
      ProposalReleased: none
      ProposalSuspended.checks: [{code: no_power_forecast}]
      Alert.some: {code: power_forecast_missing, state: FIRING, summary: {contains: latitude}}
  - do: forecast
    with: {mw: {all_day: 0, 10:00-14:00: 6, 14:00-15:00: 15}}
    expect: {Alert: {code: power_forecast_missing, state: RESOLVED}}
  - name: 4 hours at 6 MW, and one at its max_mw
    do: bid
    expect: {ProposalCreated.payload.energy_mwh: 36, ProposalReleased: 1}
---
scenario: One such park does not hold up the bid of the others
steps:
  - do: set up
    with: {fleet: [$park, $engine]}
  - do: bid
    expect:
      ProposalCreated.payload.energy_mwh: 120
      ProposalReleased: 1
      Alert: {code: power_forecast_missing}
---
scenario: A daily shape is offered as it is
steps:
  - do: set up
    with: {fleet: [{id: park, unit_id: north, kind: PV, max_mw: {all_day: 0, 10:00-16:00: 7}, cost_per_mwh: 0}]}
  - do: bid
    expect: {ProposalCreated.payload.energy_mwh: 42, ProposalReleased: 1, Alert: none}
---
scenario: A place gives the hours of daylight
steps:
  - do: set up
    with: {fleet: [$placed]}
  - name: On 21 December the sun is up in Berlin from 08:15 to 15:54, and no higher than 14°
    do: bid
    with: {date: 2025-12-21}
    expect: {ProposalCreated.payload.energy_mwh: {at_least: 5, at_most: 12}, ProposalReleased: 1, Alert: none}
  - do: forecasts
    with: {date: 2025-12-21}
    expect:
      0.basis: PLACE
      0.mw.values: {7: 0, 9: {at_least: 0.1}, 12: {at_least: 1, at_most: 2.5}, 14: {at_least: 0.1}, 16: 0}
---
scenario: A place that is given on an awarded day plans it again
steps:
  - do: set up
    with: {fleet: [$park, $engine]}
  - do: award
    with: {mwh: {all_day: 0, 12:00-13:00: 2}}
    expect: {ProposalCreated.payload.cost: 180}
  - send: resources
    body: {resources: [$placed]}
    expect:
      ProposalCreated.payload.cost: 0
      Alert: {code: power_forecast_missing, state: RESOLVED}
---
scenario: Readings alone make a forecast, which follows the sun and not the clocks
steps:
  - do: set up
    with: {fleet: [$park]}
  - do: read
    with: {date: 2025-03-29, site: park, mw: {all_day: 0, 09:00-15:00: -4}}
    expect: {types: [InputHandled]}
  - do: bid
    with: {date: 2025-03-31}
  - name: Clocks have gone forward. The first and the last hour count their dark neighbour too
    do: forecasts
    with: {date: 2025-03-31}
    expect:
      0.basis: READINGS
      0.mw.values: {9: 0, 10: {at_least: 3}, 11: 4, 14: 4, 15: {at_least: 3}, 16: 0}
---
scenario: Hours that the pool curtailed do not lower the forecast, and clouds do
steps:
  - do: set up
    with: {fleet: [$park]}
  - do: read
    with: {date: 2025-06-08, site: park, mw: {all_day: 0, 06:00-20:00: -8}}
  - do: award
    with: {date: 2025-06-09, mwh: {all_day: 0, 09:00-12:00: 1, 15:00-18:00: 8}}
  - do: meter
    with: {date: 2025-06-09, mw: {all_day: 0, 09:00-12:00: 1, 15:00-18:00: 3}}
  - do: bid
  - do: forecasts
    expect: {0.mw.values: {10: 8, 13: 8, 16: {at_least: 3, at_most: 5}}}
---
scenario: An award is planned on the forecast that it was bid on
steps:
  - do: set up
    with: {fleet: [$park]}
  - do: read
    with: {date: 2025-06-08, site: park, mw: {all_day: 0, 06:00-20:00: -8}}
  - do: bid
  - do: read
    with: {date: 2025-06-09, site: park, mw: {all_day: 0, 06:00-20:00: -1}}
  - do: award
    with: {mwh: {all_day: 0, 09:00-17:00: 8}}
    expect: {ProposalCreated.payload.shortfall_mwh: 0, ProposalReleased: 1}
---
scenario: A cloudy day does not derate a park that has a forecast
steps:
  - do: set up
    with: {fleet: [$park]}
  - do: forecast
    with: [{date: 2025-06-09, mw: {all_day: 0, 10:00-14:00: 10}}, {mw: {all_day: 0, 10:00-14:00: 10}}]
  - do: award
    with: {date: 2025-06-09, mwh: {all_day: 0, 10:00-14:00: 10}}
    keep: {plan: ProposalCreated}
  - send: simulate
    body: {proposal_digest: $plan.digest, fulfilment: {north: 0.3}}
  - do: meter
    with: {date: 2025-06-09, mw: {all_day: 0, 10:00-14:00: 3}}
  - do: bid
    expect: {ProposalCreated.payload.energy_mwh: 40}
---
scenario: A later forecast cuts the park at once, though the new plan has to wait
steps:
  - do: set up
    with: {fleet: [$park]}
  - do: forecast
    with: {mw: {all_day: 0, 10:00-14:00: 10}}
  - do: award
    with: {mwh: {all_day: 0, 10:00-14:00: 10}}
  - send: envelope
    body:
      id: plans
      revision: 2
      scope: {proposal_type: DISPATCH_PLAN, timescales: [DAY_AHEAD], resource_set: $pool}
      bounds: {max_total_mw: 30}
      approval: {approved_by: [lead]}
  - do: forecast
    at: 2025-06-11 11:20
    with: {mw: {all_day: 0, 10:00-14:00: 6}}
    expect:
      ProposalCreated.payload.shortfall_mwh: 12
      ProposalReleased: none
      DispatchCommand.mw: {all_day: 0, 10:00-11:00: 10, 11:00-14:00: 6}
---
scenario: A later forecast has the others make up for the park
steps:
  - do: set up
    with: {fleet: [$park, $engine]}
  - do: forecast
    with: {mw: {all_day: 0, 10:00-14:00: 10}}
  - do: award
    with: {mwh: {all_day: 0, 10:00-14:00: 10}}
  - name: 4 MW for 4 hours at 90
    do: forecast
    with: {mw: {all_day: 0, 10:00-14:00: 6}}
    expect: {ProposalCreated.payload: {shortfall_mwh: 0, cost: 1440}, ProposalReleased: 1}
---
scenario: A connection's load comes from its readings on days of the same type, or from a forecast
steps:
  - do: set up
    with:
      fleet: [{id: engine, unit_id: south, kind: GENERATOR, max_mw: 5, cost_per_mwh: 0, connection_id: works}]
      connections: [{id: works, export_mw: 1, import_mw: 6, load_mw: 0.5}]
  - name: A Friday and a Sunday
    do: read
    with:
      - {date: 2025-06-06, site: works, mw: {all_day: 1, 08:00-16:00: 3}}
      - {date: 2025-06-08, site: works, mw: {all_day: 0.2}}
  - name: On a Wednesday it may deliver the load and 1 MW more, so 16 × 2 + 8 × 4
    do: award
    with: {mwh: {all_day: 2, 08:00-16:00: 4}}
    expect: {ProposalCreated.payload.shortfall_mwh: 0, ProposalReleased: 1}
  - do: forecasts
    expect: [{connection_id: works, basis: READINGS, mw: {all_day: 1, 08:00-16:00: 3}}]
  - name: The works will stand still
    send: power_forecast
    body: {market_date: $day, connections: [{id: works, load_mw: {all_day: 0}}]}
    expect: {DispatchCommand.last.mw: {all_day: 1}}
---
scenario: Forecasts and readings that would be misread are refused
steps:
  - do: set up
    with: {fleet: [$park], connections: [{id: works, import_mw: 6}]}
  - name: In kW, or negative
    each: [{mw: 6000}, {mw: -1}]
    send: power_forecast
    body: {market_date: $day, resources: [{id: park, expected_mw: {all_day: $mw}}]}
    rejected: out_of_range
  - send: power_forecast
    body: {market_date: $day, resources: [{id: works, expected_mw: {all_day: 1}}]}
    rejected: unknown_resource
  - send: power_forecast
    body: {market_date: $day, connections: [{id: park, load_mw: {all_day: 1}}]}
    rejected: unknown_connection
  - send: power_forecast
    body: {market_date: $day}
    rejected: missing_field
  - name: With the wrong sign
    each: [{site: park, mw: 4}, {site: works, mw: -4}]
    send: site_readings
    body: {market_date: 2025-06-08, unit: MW, sites: [{id: $site, readings: {all_day: $mw}}]}
    rejected: out_of_range
