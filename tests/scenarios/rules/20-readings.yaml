# What was measured beats what was planned, and noise changes nothing.
use: ../shared/loop.yaml

routines:
  # It is to take 8 MWh in four hours at night, and give them back in two in the evening.
  a battery cycles:
    steps:
      - do: set up
        with: {fleet: [$battery]}
      - do: award
        with: {mw: {all_day: 0, 00:00-04:00: -2, 18:00-20:00: 4}}
        keep: {plan: ProposalCreated}

  # The same beside a generator, and with its gauge read once.
  a battery cycles beside a generator:
    steps:
      - do: set up
        with: {fleet: [$battery, $dear], policy: {telemetry: {silent_after_intervals: 24}}}
      - do: read
        at: $day 00:00
        with: {of: [{id: b, stored_mwh: 0}]}
      - do: award
        with: {mw: {all_day: 0, 00:00-04:00: -2, 18:00-20:00: 4}}

  report:
    needs: [unit, mw]
    steps:
      - send: execution
        body: {market_date: $day, proposal_digest: $plan.digest, reports: [{unit_id: $unit, delivered_mw: $mw}]}

---
scenario: A battery that reports half its charge is not left to deliver all of it
steps:
  - do: a battery cycles
  - name: 1 MW for four hours are 4 MWh, which last one hour of the two
    do: report
    at: $day 04:00
    with: {unit: ub, mw: {all_day: null, 00:00-04:00: -1}}
    expect:
      Alert.0: {code: delivery_off, severity: critical, reason_codes.0.figures: {time: "00:00", mw: -1, commanded: -2}}
      Alert.last: {code: shortfall, reason_codes.0.figures.mwh: 4}
      DispatchCommand.mw: {date: $day, all_day: 0, 00:00-04:00: -2, 18:00-19:00: 4}

---
scenario: A battery that charges at half its set-point is noticed after the first interval
steps:
  - do: a battery cycles
  - name: It holds 1 MWh, and is asked for 1 MW in the next hour, so it gets to 6
    do: read
    at: $day 01:00
    with: {of: [{id: b, mw: -1, stored_mwh: 1}]}
    expect:
      Alert.0.code: delivery_off
      ExecutionRecorded.fulfilment: {ub: 0.5}
      DispatchCommand.mw: {date: $day, all_day: 0, 00:00-01:00: -2, 01:00-02:00: -1, 02:00-04:00: -2, 18:00-19:00: 4, 19:00-20:00: 2}
  - do: read
    at: $day 02:00
    with: {of: [{id: b, mw: -1, stored_mwh: 2}]}
    expect: {DispatchCommand: none}
  - name: Tried in full again it fails again, and is held to 1 MW for two hours
    do: read
    at: $day 03:00
    with: {of: [{id: b, mw: -1, stored_mwh: 3}]}
    expect:
      DispatchCommand.mw: {date: $day, all_day: 0, 00:00-01:00: -2, 01:00-02:00: -1, 02:00-03:00: -2, 03:00-04:00: -1, 18:00-19:00: 4}

---
scenario: What a report lacks is put down to the sun first, and it replaces no reading
steps:
  - do: set up
    with: {fleet: [$battery, {id: roof, unit_id: ub, kind: PV, max_mw: 10, cost_per_mwh: 0}]}
  - send: power_forecast
    body: {market_date: $day, resources: [{id: roof, expected_mw: {all_day: 0, 10:00-12:00: 6}}]}
  - do: award
    with: {mw: {all_day: 0, 10:00-12:00: 2, 18:00-20:00: 4}}
    keep: {plan: ProposalCreated}
  - name: The roof gave 4 of its 6 MW, so the battery is full
    do: report
    at: $day 16:00
    with: {unit: ub, mw: {all_day: null, 10:00-12:00: 0}}
    expect: {DispatchCommand: none}
  - do: notice
    with: {from: $next 00:00, of: {id: b, stored_mwh: 1}}
  - name: By this it would hold 4 MWh
    do: report
    with: {unit: ub, mw: {all_day: 0, 18:00-20:00: 2}}
  - do: award
    with: {date: $next, mw: {all_day: 0, 18:00-19:00: 4}}
    expect: {ProposalCreated.payload.shortfall_mwh: 3}

---
scenario: Without a gauge, a store's level follows its power
steps:
  - do: a battery cycles
  - name: 0.2 MWh are within 3% of 8
    do: read
    at: $day 01:00
    with: {of: [{id: b, mw: -1.8}]}
    expect: {types: [ExecutionRecorded, InputHandled]}
  - name: Twice that is not
    do: read
    at: $day 02:00
    with: {of: [{id: b, mw: -1.8}]}
    expect: {DispatchCommand.mw: {date: $day, all_day: 0, 00:00-04:00: -2, 18:00-19:00: 4, 19:00-20:00: 3.6}}

---
scenario: Noise raises nothing and plans nothing, and fills the day's report
steps:
  - do: a battery cycles beside a generator
  - do: read
    at: 1h
    with: {of: [{id: b, mw: $mw, stored_mwh: $mwh}]}
    each: [{mw: -1.9, mwh: 1.9}, {mw: -2.2, mwh: 4.2}, {mw: -1.7, mwh: 5.76}, {mw: -2, mwh: 8.3}]
    expect: {types: [ExecutionRecorded, InputHandled]}
  - name: 1.9, 2, 1.7 and 2 of 8
    expect: {ExecutionRecorded.last.fulfilment: {ub: 0.95}}

---
scenario: Corrections within five minutes of a re-plan share the next one
steps:
  - do: a battery cycles beside a generator
  - do: read
    at: $day 10:00
    with: {of: [{id: b, stored_mwh: 7}]}
    expect: {ProposalCreated.payload.cost: 570}
  - do: read
    at: 1m
    with: {of: [{id: b, stored_mwh: $mwh}]}
    each: [{mwh: 6}, {mwh: 5}]
    expect: {types: [InputHandled]}
  - advance: 179s
    expect: {ProposalCreated: none}
  - name: 5 MWh at 10, and 3 at 500
    advance: 1s
    expect: {ProposalCreated.payload: {cost: 1550, shortfall_mwh: 0}}

---
scenario: A correction that waits is dropped when the gauge agrees again
steps:
  - do: a battery cycles beside a generator
  - do: read
    at: $day 10:00
    with: {of: [{id: b, stored_mwh: 7}]}
  - do: read
    at: 1m
    with: {of: [{id: b, stored_mwh: $mwh}]}
    each: [{mwh: 3}, {mwh: 7.1}]
  - advance: 10m
    expect: {ProposalCreated: none}

---
scenario: A store that is about to run empty does not wait
steps:
  - do: a battery cycles beside a generator
  - name: 6 MWh were expected
    do: read
    at: $day 18:30
    with: {of: [{id: b, stored_mwh: 5}]}
  - do: read
    at: 1m
    with: {of: [{id: b, stored_mwh: 0}]}
    expect: {DispatchCommand.0: {unit_id: u2, mw: {date: $day, all_day: 0, 18:00-20:00: 4}}}

---
scenario: A late reading replaces neither a newer level nor a newer fault
steps:
  - do: a battery cycles beside a generator
  - do: read
    at: $day 10:00
    with: {of: [{id: b, stored_mwh: 8}, {id: dear, fault: tripped}]}
  - do: read
    at: $day 11:00
    with: {measured: $day 09:00, of: [{id: b, stored_mwh: 2, fault: too hot}, {id: dear}]}
    expect: {types: [InputHandled]}
  - name: Nor one that an operator has given since
    do: notice
    with: {from: $day 12:00, of: {id: b, stored_mwh: 8}}
  - do: read
    at: $day 13:00
    with: {measured: $day 11:30, of: [{id: b, stored_mwh: 2}]}
    expect: {types: [InputHandled]}

---
scenario: A time that is still ahead counts as the input's own
steps:
  - do: a battery cycles beside a generator
  - do: read
    at: $day 10:00
    with: {measured: $next 10:00, of: [{id: b, stored_mwh: 8}]}
  - do: read
    at: $day 11:00
    with: {of: [{id: b, stored_mwh: 7}]}
    expect: {ProposalCreated.payload.cost: 570}

---
scenario: An impossible reading is dropped alone
steps:
  - do: a battery cycles beside a generator
  - do: read
    at: $day 10:00
    with: {of: [{id: b, mw: NaN, stored_mwh: 80}, {id: ghost, mw: 1}, {id: dear, mw: 4000, fault: tripped}]}
    expect:
      Alert:
        - {code: reading_dropped, key: drill/reading_dropped/b, summary: {contains: no number}}
        - {code: reading_dropped, summary: {contains: "ghost, which is not in the pool"}}
        - {code: reading_dropped, summary: {contains: rated at 10 MW}}
        - {code: resource_fault}
      DispatchCommand: none
  - name: It has paged, and its good figure still counts
    do: read
    at: $day 11:00
    with: {of: [{id: b, mw: 1e30, stored_mwh: 7}]}
    expect: {Alert.code: shortfall, DispatchCommand.mw: {date: $day, all_day: 0, 00:00-04:00: -2, 18:00-19:00: 4, 19:00-20:00: 3}}
  - advance: 90m
    expect: {Alert.some: {key: drill/reading_dropped/b, state: RESOLVED}}

---
scenario: An input with no usable reading is rejected
steps:
  - do: a battery cycles
  - do: read
    at: $day 10:00
    with: {of: [{id: ghost, mw: 1}, {id: b, stored_mwh: -1}]}
    rejected: implausible_reading
  - do: read
    with: {of: [{id: ghost, mw: 1}]}
    rejected: unknown_resource
  - do: read
    with: {of: []}
    rejected: missing_field
  - name: A sign of life is a good input, and ends the one alert that those have shared
    do: read
    with: {gateway: north, of: []}
    expect: {Alert: {code: input_rejected, state: RESOLVED}}

---
scenario: Readings at odd times add up to intervals, and a unit's resources to its report
steps:
  - do: set up
    with: {fleet: [$cheap, {id: dear, unit_id: u1, kind: GENERATOR, max_mw: 10, cost_per_mwh: 500}]}
  - do: award
    with: {mw: {all_day: 0, 10:00-11:00: 16}}
  - do: read
    at: $day 10:15
    with: {of: [{id: cheap, mw: 8}, {id: dear, mw: 6}]}
  - do: read
    at: $day 11:00
    with: {of: [{id: cheap, mw: 10}]}
    expect: {ExecutionRecorded: none}
  - name: 9.5 MW from the one. The other was to average 4.5 since 10:15, so it was 0.5 MW short for 45 minutes.
    do: read
    at: $day 11:15
    with: {of: [{id: dear, mw: 4}]}
    expect: {ExecutionRecorded.fulfilment: {u1: 0.945}}

---
scenario: Clouds are a warning, and the rest of the fleet covers them for a while
steps:
  - do: set up
    with: {fleet: [{id: roof, unit_id: u1, kind: PV, max_mw: 10, cost_per_mwh: 0}, $dear]}
  - send: power_forecast
    body: {market_date: $day, resources: [{id: roof, expected_mw: {all_day: 0, 10:00-11:00: 4, 11:00-13:00: 8}}]}
  - do: award
    with: {mw: {all_day: 0, 10:00-11:00: 4, 11:00-13:00: 8}}
  - name: A quarter of the forecast
    do: read
    at: $day 11:00
    with: {of: [{id: roof, mw: 1}]}
    expect:
      Alert: {code: delivery_off, severity: warning}
      DispatchCommand.last: {unit_id: u2, mw: {date: $day, all_day: 0, 11:00-13:00: 6}}
  - query: now
    expect: {last: {resource_id: roof, state: DERATED, setpoint_mw: 2, measured_mw: 1}}
  - name: It keeps up, so it is tried at 0.25 × 1.2 + 0.03 of 8 MW
    do: read
    at: $day 12:00
    with: {of: [{id: roof, mw: 2}]}
    expect:
      Alert: {code: delivery_off, state: RESOLVED}
      DispatchCommand.last: {unit_id: u2, mw: {date: $day, all_day: 0, 11:00-12:00: 6, 12:00-13:00: 5.36}}

---
scenario: A solar park that nothing can make up for is not held to what it last gave
steps:
  - do: set up
    with: {fleet: [{id: roof, unit_id: u1, kind: PV, max_mw: 10, cost_per_mwh: 0}]}
  - send: power_forecast
    body: {market_date: $day, resources: [{id: roof, expected_mw: {all_day: 0, 10:00-14:00: 8}}]}
  - do: award
    with: {mw: {all_day: 0, 10:00-14:00: 9}}
    keep: {plan: ProposalCreated}
  - do: approve
    with: {plan: $plan}
  - name: 0.25 × 1.3 + 0.1 of 8 MW, for two hours
    do: read
    at: $day 11:00
    with: {of: [{id: roof, mw: 2}]}
    expect: {DispatchCommand.mw: {date: $day, all_day: 0, 10:00-11:00: 8, 11:00-13:00: 3.4, 13:00-14:00: 8}}

---
scenario: A store that steadily gives a tenth less is made up for, and is not taken to run out early
steps:
  - do: set up
    with:
      fleet:
        - {id: b, unit_id: ub, kind: STORAGE, max_mw: 4, min_mw: 0, cost_per_mwh: 10, energy: {capacity_mwh: 40, initial_mwh: 16, final_mwh: 0, round_trip_efficiency: 1}}
        - $dear
  - do: read
    at: $day 10:00
    with: {of: [{id: b, stored_mwh: 16}]}
  - do: award
    with: {mw: {all_day: 0, 10:00-14:00: 4}}
  - name: One interval may be noise
    do: read
    at: $day 11:00
    with: {of: [{id: b, mw: 3.6, stored_mwh: 12.4}]}
    expect: {types: [ExecutionRecorded, InputHandled]}
  - name: Its level is 2% off, and its power says why
    do: read
    at: $day 12:00
    with: {of: [{id: b, mw: 3.6, stored_mwh: 8.8}]}
    expect:
      Alert: none
      ProposalCreated.payload: {shortfall_mwh: 0, trim_mw: {date: $day, all_day: 0, 12:00-14:00: 0.4}}
      DispatchCommand.some: {unit_id: u2, mw: {date: $day, all_day: 0, 00:00-10:00: null, 12:00-14:00: 0.4}}
  - name: That is what it is now expected to do
    do: read
    at: 1h
    with: {of: [{id: b, mw: 3.6, stored_mwh: $mwh}]}
    each: [{mwh: 5.2}, {mwh: 1.6}]
    expect: {types: [ExecutionRecorded, InputHandled]}
  - name: The next day starts afresh, from what is left
    do: award
    with: {date: $next, mw: {all_day: 0, 10:00-11:00: 4}}
    expect: {DispatchCommand.last: {unit_id: ub, mw: {date: $next, all_day: 0, 10:00-11:00: 1.6}}}

---
scenario: A store that is steadily 3% short plans nothing while its level is within the band
steps:
  - do: a battery cycles beside a generator
  - do: read
    at: 1h
    with: {of: [{id: b, mw: -1.94, stored_mwh: $mwh}]}
    each: [{mwh: 1.94}, {mwh: 3.88}, {mwh: 5.82}, {mwh: 7.76}]
    expect: {types: [ExecutionRecorded, InputHandled]}

---
scenario: In a halt, what devices do by themselves raises nothing and plans nothing
steps:
  - do: a battery cycles beside a generator
  - send: control
    at: $day 10:00
    body: {action: halt, by: lead}
  - do: read
    at: $day 11:00
    with: {of: [{id: b, mw: 3, stored_mwh: 5}]}
    expect: {types: [InputHandled]}
  - send: control
    at: $day 12:00
    body: {action: resume, by: lead}
    expect: {ProposalCreated.payload.cost: 1550}

---
scenario: A live pool asks once before it dispatches a store that nobody has measured
start: 2026-06-09 07:00
vars:
  store: {id: b, unit_id: ub, kind: STORAGE, max_mw: 4, min_mw: 0, cost_per_mwh: 10, energy: {capacity_mwh: 8, initial_mwh: 8, final_mwh: 0, round_trip_efficiency: 1}}
steps:
  - do: set up a live pool
    with: {fleet: [$store, $dear]}
  - do: award
    with: {mw: {all_day: 0, 18:00-19:00: 4}}
    expect:
      ProposalSuspended.checks: [{code: level_unmeasured, reason_codes.0.figures: {resource: b, mwh: 8}}]
      DispatchCommand: none
    keep: {plan: ProposalCreated}
  - do: approve
    with: {plan: $plan}
  - do: award
    with: [{mw: {all_day: 0}}, {mw: {all_day: 0, 19:00-20:00: 4}}]
    expect: {ProposalReleased: 1}

---
scenario: A reading takes the place of that person, even if it only bears the figure out
start: 2026-06-09 07:00
vars:
  store: {id: b, unit_id: ub, kind: STORAGE, max_mw: 4, min_mw: 0, cost_per_mwh: 10, energy: {capacity_mwh: 8, initial_mwh: 8, final_mwh: 0, round_trip_efficiency: 1}}
steps:
  - do: set up a live pool
    with: {fleet: [$store, $dear]}
  - do: award
    with: {mw: {all_day: 0, 18:00-19:00: 4}}
  - do: read
    with: {of: [{id: b, stored_mwh: 8}]}
    expect: {ProposalSuperseded: 1, DispatchCommand.last: {unit_id: ub, mw: {date: $day, all_day: 0, 18:00-19:00: 4}}}
