//! A trader's or an agent's own bid passes the same safety chain as any other.

use vppflow_domain::input::OwnBid;
use vppflow_domain::limits::check_range;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::series::check_length;
use vppflow_domain::units::{Mw, Price};
use vppflow_proposals as proposals;
use vppflow_safety::check_own_word;
use vppflow_state::Draft;

use crate::{bidding, evidence};

pub fn decide(pool: &mut Draft<'_>, bid: OwnBid) -> Result<(), Refusal> {
    if pool.settings().person(&bid.by).is_none() {
        let cause = format!("names {}, who is not among the pool's people", bid.by);
        return Err(Refusal::at(Code::ApproverUnknown, "by", cause)
            .remedy("Add them to `people` in the pool's next revision."));
    }
    check_own_word(pool, &bid.by, "by")?;
    proposals::check_gate_is_open(pool, bid.market_date)?;
    check_length(bid.segments.len(), &pool.market_day(bid.market_date), "segments")?;
    for (at, segments) in bid.segments.iter().enumerate() {
        for (step, segment) in segments.iter().enumerate() {
            let path = format!("segments[{at}][{step}]");
            check_range(segment.mw, -Mw::LARGEST..=Mw::LARGEST, format_args!("{path}.mw"))?;
            let any_price = -Price::LARGEST..=Price::LARGEST;
            check_range(segment.price_per_mwh, any_price, format_args!("{path}.price_per_mwh"))?;
        }
    }
    let evidence = bid.evidence.as_deref().map(|text| evidence::audit(pool, text)).transpose()?;
    bidding::bid_as_given(pool, bid, evidence);
    Ok(())
}
