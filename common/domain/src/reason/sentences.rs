//! Every reason, in English. The console's `zh.ftl` has each in Chinese, and a test holds it to that.

sentences! {
    // Why a bid is rejected
    bid_malformed()
        "The bid does not cover its day, or misstates its energy.";
    bid_sells_too_much(time, interval, mw, limit)
        "At {time} the bid sells {mw} MW, and the fleet can do {limit} MW.";
    bid_buys_too_much(time, interval, mw, limit)
        "At {time} the bid buys {mw} MW, and the fleet can do {limit} MW.";
    bid_price_outside(time, interval, price, least, most)
        "At {time} the bid has the price {price}, outside the market's {least} to {most}.";
    bid_segment_small(time, interval, mw, least)
        "At {time} the bid has a segment of {mw} MW, and the market's smallest is {least} MW.";
    bid_segments_many(time, interval, count, most)
        "At {time} the bid has {count} segments in one direction, and the market allows {most}.";
    bid_prices_fall(time, interval)
        "At {time} the bid has falling prices, and the market wants them rising.";
    bid_prices_cross(time, interval, buys, sells)
        "At {time} the bid buys at up to {buys} and sells from {sells}, so it trades with itself.";
    bid_quantity_off_step(time, interval, mw, step)
        "At {time} the bid has a segment of {mw} MW, and the market takes steps of {step} MW.";
    bid_price_off_step(time, interval, price, step)
        "At {time} the bid has the price {price}, and the market takes steps of {step}.";
    bid_outside_auction(time, interval, product)
        "At {time} the bid has orders, and {product} does not deliver then.";
    bid_for_no_product(product)
        "The market no longer has {product}.";
    offer_off_step(block, mw, step)
        "In block {block} the bid offers {mw} MW, and the market takes steps of {step} MW.";
    offer_price_invalid(block, price)
        "In block {block} the bid asks {price}, and the market takes whole cents from zero up.";
    offer_not_held(time, interval, mw)
        "At {time} the fleet could not hold {mw} MW of its reserve, if this bid were won.";
    offer_displaces_position(time, interval, mw)
        "At {time} the fleet could not deliver its position of {mw} MW, if this bid were won.";
    no_envelope_for_product(product)
        "No envelope covers bids in {product}.";
    reserve_already_sold(product, date, mw)
        "Up to {mw} MW of {product} is sold already for {date}. The bid was checked as if it took the place of that.";
    earlier_award_unknown(product, date)
        "The result of {product} for {date} has not come, so the position is unknown.";

    // Which limit a plan breaks
    reserve_malformed(resource, product)
        "The plan gives {resource} reserve in {product} that was not sold, or that it is not qualified for.";
    reserve_left_out(time, interval, mw, possible)
        "At {time} the plan holds {mw} MW of reserve, and the fleet can hold {possible} MW.";
    reserve_lacks_power(time, interval, resource, mw, limit)
        "At {time} {resource} would reach {mw} MW if its reserve were called, past its {limit} MW.";
    reserve_lacks_energy(time, interval, resource, mwh, limit)
        "At {time} {resource} would hold {mwh} MWh, past the {limit} MWh that its reserve leaves it.";
    reserve_overloads_connection(time, interval, connection)
        "At {time} {connection} could not carry the reserve that is held below it.";
    plan_malformed()
        "The plan has no award, or misstates its shortfall or its cost.";
    commanded_twice(resource)
        "The plan commands {resource} twice.";
    commanded_for_another_day(resource)
        "The plan commands {resource} for another day.";
    commanded_through_another_unit(resource)
        "The plan commands {resource} through a unit that it is not part of.";
    past_power_limit(time, interval, resource, mw, limit)
        "At {time} {resource} is set to {mw} MW, past its {limit} MW.";
    past_energy_limit(time, interval, resource, mwh, limit)
        "After {time} {resource} would hold {mwh} MWh, past its {limit} MWh.";
    below_final_level(resource, mwh, required)
        "{resource} would end the day with {mwh} MWh, below its {required} MWh.";
    not_ready_to_leave(resource, time, date, mwh, required)
        "{resource} would leave at {time} on {date} with {mwh} MWh, below its {required} MWh.";
    own_use_misstated(connection)
        "The plan's own use at {connection} does not follow from its set-points, the load and the tariff.";
    past_cycle_limit(resource, mwh, limit)
        "{resource} would deliver {mwh} MWh more, and its cycles for the day leave {limit} MWh.";
    past_ramp_limit(time, interval, resource, mw, limit)
        "At {time} {resource} would change by {mw} MW, and its ramp allows {limit} MW.";
    below_min_run_mw(time, interval, resource, mw, limit)
        "At {time} {resource} is set to {mw} MW, and runs only from {limit} MW.";
    run_too_short(time, interval, resource, minutes)
        "At {time} {resource} would stop {minutes} minutes before its shortest run is over.";
    rest_too_short(time, interval, resource, minutes)
        "At {time} {resource} would start {minutes} minutes before its rest is over.";
    call_too_long(time, interval, resource)
        "At {time} {resource} would run past its longest call.";
    past_export_limit(time, interval, connection, mw, limit)
        "At {time} {connection} would export {mw} MW, past its {limit} MW.";
    past_import_limit(time, interval, connection, mw, limit)
        "At {time} {connection} would import {mw} MW, past its {limit} MW.";

    // Why a plan misses its award
    short_by_reserve(from, until, first, last, mwh)
        "From {from} to {until} it misses {mwh} MWh, since room is kept for reserve that was sold.";
    reserve_not_held(date, from, until, product, mw)
        "On {date} from {from} to {until}, {mw} MW of {product} is sold and not held.";
    auction_bid_missing(product, date)
        "Bidding in {product} for {date} has closed, and no bid was released.";
    auction_award_missing(product, date)
        "The result of {product} for {date} has not come.";
    new_deal(product)
        "A deal in {product} was booked.";
    plan_short(mwh, tolerance)
        "The plan is {mwh} MWh short of the award, and the policy tolerates {tolerance} MWh.";
    short_of_power(from, until, first, last, mwh)
        "From {from} to {until} power runs out, for {mwh} MWh.";
    short_of_energy(from, until, first, last, mwh)
        "From {from} to {until} the stores are too empty or too full, for {mwh} MWh.";
    short_by_resolution(from, until, first, last, mwh)
        "From {from} to {until} the award is finer than a kW, for {mwh} MWh.";
    short_in_the_past(from, until, first, last, mwh)
        "From {from} to {until} the time has passed, for {mwh} MWh.";
    short_by_connection(from, until, first, last, mwh, id)
        "From {from} to {until} the connection {id} is at its limit, for {mwh} MWh.";
    short_by_cycles(from, until, first, last, mwh, id)
        "From {from} to {until} {id} has used the day's cycles, for {mwh} MWh.";
    short_by_ramp(from, until, first, last, mwh, id)
        "From {from} to {until} {id} cannot ramp fast enough, for {mwh} MWh.";
    short_by_runs(from, until, first, last, mwh, id)
        "From {from} to {until} {id} is held by its limits on runs, rests and calls, for {mwh} MWh.";
    short_by_trip(from, until, first, last, mwh, id)
        "From {from} to {until} {id} is away, or must be ready for a trip, for {mwh} MWh.";
    short_by_own_use(from, until, first, last, mwh, id)
        "From {from} to {until} {id} covers its own load first and buys nothing in the market, for {mwh} MWh.";
    short_by_baseline(from, until, first, last, mwh, id)
        "From {from} to {until} {id} is rested for want of a baseline, for {mwh} MWh.";
    not_converged()
        "The optimiser did not converge: the plan is safe, but may be far from the best.";
    award_names_another_bid(named, released)
        "The award names the bid {named}, but the day's released bid is {released}.";
    award_names_no_released_bid(named, date)
        "The award names the bid {named}, but no bid was released for {date}.";
    award_without_bid(date)
        "No bid was released for {date}, and yet there is an award.";
    award_exceeds_bid(time, interval, awarded, offered)
        "At {time} the award is {awarded} MWh, and the bid only {offered} MWh.";

    // Why a day is planned again
    cause_unit_halted(by, unit)
        "{by} halted the unit {unit}.";
    cause_unit_resumed(by, unit)
        "{by} resumed the unit {unit}.";
    cause_resumed(by)
        "{by} resumed the pool.";
    cause_award(mwh, before)
        "A new award of {mwh} MWh replaces the one of {before} MWh.";
    cause_envelope(envelope)
        "The envelope {envelope} no longer covers the plan that it released.";
    cause_fault(resource, time, text)
        "{resource} has had a fault since {time} ({text}).";
    cause_fault_over(resource)
        "{resource} is back from its fault.";
    cause_refusal(unit, text)
        "{unit} refused its command: {text}";
    cause_refusal_over(unit)
        "{unit} takes commands again.";
    cause_unit_silent(unit)
        "{unit} has fallen silent, and gets no new work.";
    cause_unit_heard(unit)
        "{unit} has been heard from again.";
    cause_declared_out(resource, time)
        "{resource} is declared out from {time}.";
    cause_delivery_limit(resource, mw, time)
        "{resource} can deliver up to {mw} MW from {time}.";
    cause_absorption_limit(resource, mw, time)
        "{resource} can absorb up to {mw} MW from {time}.";
    cause_derated(resource, percent, until)
        "{resource} fell short, and is counted on for {percent}% of its power until {until}.";
    cause_resource_added(resource)
        "{resource} has joined the fleet.";
    cause_resource_changed(resource)
        "The description of {resource} has changed.";
    cause_resource_retired(resource)
        "{resource} has been retired.";
    cause_connection_changed(connection)
        "The connection {connection} has changed.";
    cause_forecast(id)
        "There is a new power forecast for {id}.";
    cause_level(resource, mwh, time)
        "{resource} holds {mwh} MWh at {time}.";
    cause_starts_otherwise(resource)
        "A change to an earlier day leaves {resource} in another state at the start of this one.";
    cause_other_day()
        "A change to another day alters what the fleet can do on this one.";
    cause_outdated(proposal)
        "{proposal} waited until it could no longer be carried out.";
    cause_clock()
        "The pool's time was ahead, and has gone back.";
    more_causes(count)
        "Further causes: at least {count}.";

    // Evidence
    evidence_missing(agent)
        "The agent {agent} gave no evidence, and the policy requires it.";
    evidence_differs(text)
        "The evidence does not bear out its claim: {text}.";
    evidence_falls_short(status, text)
        "The evidence shows a run that is {status}. {text}";
    evidence_incomplete(gaps)
        "The evidence does not show the whole run. Its gaps are {gaps}.";

    // The envelope gate
    halt_holds_it(by)
        "{by} halted the pool, and nothing is released until it resumes.";
    no_envelope(kind, timescale)
        "No envelope covers a {kind} for {timescale}.";
    envelope_is_suspended(envelope)
        "The envelope {envelope} is suspended.";
    envelope_lapsed(envelope)
        "The envelope {envelope} is past its valid_until.";
    plan_outlasts_envelope(end, envelope, until)
        "The plan runs until {end}, and the envelope {envelope} only until {until}.";
    past_max_total_mw(value, envelope, limit)
        "The largest total is {value} MW, and the envelope {envelope} allows {limit} MW.";
    past_max_energy_mwh(value, envelope, limit)
        "The day's energy is {value} MWh, and the envelope {envelope} allows {limit} MWh.";
    past_max_cost(value, envelope, limit)
        "The day's cost is {value}, and the envelope {envelope} allows {limit}.";
    past_price_deviation(value, envelope, limit)
        "Prices stray from the forecast by {value}%, and the envelope {envelope} allows {limit}%.";
    no_forecast_to_bound(envelope)
        "The envelope {envelope} bounds prices by a forecast, and there is none.";
    autonomy_takes_people()
        "Only people can give an envelope more autonomy.";
    power_takes_quorum()
        "It gives more power, which takes the present quorum. None of it is in effect yet. A revision that only takes power away is at once.";

    // Proposals
    proposal_waits(proposal)
        "{proposal} waits for a person.";
    bidding_closes(minutes)
        "Bidding closes in {minutes} min.";
    plan_due(minutes)
        "Waiting begins to cost in {minutes} min, when it first differs from what is in force.";
    plan_overdue(minutes)
        "Waiting has begun to cost: it first differed from what is in force {minutes} min ago.";
    request_expires(hours)
        "It expires in {hours} h.";
    proposal_rejected(proposal)
        "The safety chain rejected {proposal}.";
    proposal_expired(proposal)
        "{proposal} expired before anyone decided it.";

    // Units and the plant
    day_short(date, mwh)
        "The plan for {date} is {mwh} MWh short of the award.";
    day_short_by_refusal(date, mwh, unit, count)
        "{date} is {mwh} MWh short of the award, since {unit} refused its work ({count} such in all).";
    unit_silent(unit, date)
        "{unit} has not answered its command for {date}.";
    unit_unreachable(unit, date, text)
        "{unit} cannot be reached with its command for {date}: {text}";
    command_refused(unit, date, text)
        "{unit} refused its command for {date}: {text}";
    delivery_while_halted(unit, mw, time, date)
        "{unit} reports {mw} MW at {time} on {date}, while the pool was halted.";
    delivery_while_unit_halted(unit, mw, time, date)
        "{unit} reports {mw} MW at {time} on {date}, while it was halted.";
    delivery_against_command(unit, mw, time, date, commanded)
        "{unit} reports {mw} MW at {time} on {date}, against its command of {commanded} MW.";
    level_unmeasured(resource, mwh, count)
        "The plan takes {resource} to hold {mwh} MWh, which nobody has measured ({count} such in all). Send its `stored_mwh`, or approve the plan if that is right.";
    changed_within_interval(time, interval, resource)
        "The plan changes {resource} within the interval from {time}, and it can change only between intervals.";
    delivery_off_setpoint(unit, mw, time, date, commanded)
        "{unit} reports {mw} MW at {time} on {date}, and was set to {commanded} MW.";
    resource_fault(resource, text)
        "{resource} has a fault, and is taken out until it is back: {text}";
    unit_sends_nothing(unit, time)
        "{unit} has sent no reading since {time}. It gets no new work, and is counted on for what it last accepted.";
    gateway_sends_nothing(gateway, time)
        "The gateway {gateway} has sent nothing since {time}. Its units may still be following their permits.";
    reading_dropped(resource, text)
        "A reading of {resource} was dropped: {text}";
    load_overloads_connection(date, from, until, connection, mw, count)
        "On {date} from {from} to {until} the load at {connection} passes its import limit by up to {mw} MW, after all that the pool can do ({count} such in all).";
    efficiency_unstated(resource, count)
        "{resource} states no efficiency, and is planned as if it lost nothing ({count} such in all). Give its `round_trip_efficiency`.";
    power_forecast_missing(resource, date, count)
        "{resource} offers nothing on {date}, because nothing says when it has sun ({count} such in all). Send a `power_forecast`, its `latitude` and `longitude`, or its past output as `site_readings`. Then bid again.";

    // The timetable
    bid_missing(date)
        "Bidding for {date} has closed, and no bid was released.";
    award_missing(date)
        "The award for {date} is due, and has not come.";
    metering_missing(date)
        "The meter readings for {date} are due, and have not come.";
    settlement_missing(date)
        "{date} is metered and not settled: prices or parts of its readings have not come.";

    // Prices and meters
    price_outside(market, price, date, least, most, count)
        "The {market} price of {price} on {date} is outside the market's {least} to {most} ({count} such in all). It was taken as it is: check its source and its unit.";
    reading_missing(date, resource, count)
        "{date} has no total, and no reading of {resource} ({count} such in all), which was commanded. Send the readings that are missing, or the pool's `metered_mw`.";
    site_rested(site, date, count)
        "{site} is not called on {date}, since it has too few days for a baseline ({count} such in all). Send the `site_readings` of earlier days, or wait for those of its free days.";
    site_unsettled(site, date, count)
        "{site} was called on {date}, and has too few days for a baseline ({count} such in all). The day is settled without its readings. Send the `site_readings` of earlier days, or its own `metered_mw`, and the day is corrected.";
    resource_oversized(date, resource, mw, rating)
        "On {date} {resource} is metered at {mw} MW, and rated at {rating}.";
    pool_oversized(date, mw, rating)
        "On {date} the pool is metered at {mw} MW, and rated at {rating}.";
    meters_apart(date, mwh)
        "On {date} the pool's total and the sum of its resources are {mwh} MWh apart.";
    reading_taken()
        "It was taken as it is: check the readings and their unit.";

    // Findings
    under_delivered(unit, percent)
        "{unit} delivered {percent}% of what it was commanded.";
    reported_nothing(unit)
        "{unit} was commanded and reported nothing.";
    commanded_too_little(mwh)
        "What was commanded fell {mwh} MWh short of the award.";
    meter_and_reports_apart(mwh)
        "The meter and the units' reports are {mwh} MWh apart.";
    forecast_missed(percent)
        "The forecast missed by {percent}% of the mean price.";

    // Authority
    pool_halted(by, text)
        "{by} halted the pool: {text}";
    pool_halted_without_reason(by)
        "{by} halted the pool: no reason given";
    unit_halted(by, unit, text)
        "{by} halted {unit}: {text}";
    unit_halted_without_reason(by, unit)
        "{by} halted {unit}: no reason given";
    people_decide(envelope)
        "The envelope {envelope} is suspended, so people decide in its place.";
    days_deviated(percent, count)
        "Reviewed days in a row that deviated by over {percent}%: {count}.";
    validity_ended()
        "It has reached its valid_until.";
    fault_in_vppflow(input)
        "A fault in vppflow stopped {input}.";
    permit_outlasts_envelope(envelope, date)
        "The envelope {envelope} no longer covers the plan for {date}. That day has begun, so its permits hold until it ends. Halt the pool to end them now.";
    quorum_lost(needed, left, days)
        "An approval takes {needed} people, and the pool has {left}. A revision that adds an approver or lowers the quorum takes effect after {days} days without a veto.";
    change_without_quorum(proposal, due, days)
        "{proposal} gives more power without a quorum, and can take effect from {due} (days left: {days}).";
    anyone_may_veto()
        "Any approver can reject it.";
    person_may_veto(person)
        "Tell {person}, who can still reject it and halt the pool.";
    clock_ahead(time)
        "The pool's time is {time}, and the server's is earlier. If the server's is right, send anything that a person signs, and the pool goes back to it.";
    consumer_behind(consumer, stream, count)
        "The consumer {consumer} has {count} messages of {stream} to read, and the oldest are due to leave for the archive. Start its reader, or delete it.";
    input_rejected(input, code, text)
        "{input} was rejected ({code}): {text}";

    // Headlines of cards
    no_prices_yet(date)
        "No prices are known yet from which to forecast {date}.";
    prices_expected(date, peak, currency, peak_time, low, low_time)
        "On {date} prices should peak at {peak} {currency}/MWh at {peak_time}, and bottom out at {low} at {low_time}.";
    day_deviated(date, percent)
        "{date} deviated from its award by {percent}%.";
    nothing_awarded(date)
        "Nothing was awarded for {date}.";
    reliability_moved(before, after, resource, date)
        "Reliability {before} → {after} for {resource} after {date}.";
    reliabilities_moved(before, after, resource, date, count)
        "Reliability {before} → {after} for {resource} after {date}, and {count} more moved.";
    nothing_waits()
        "Nothing waits for a person.";
    one_waits()
        "1 proposal waits for a person.";
    several_wait(count)
        "{count} proposals wait for a person.";
    nothing_is_released(by)
        "{by} halted the pool: nothing is released.";
    envelopes_active(active, count)
        "{active} of {count} envelopes are active.";
}
