//! A trader's or an agent's own bid passes the same safety chain as any other.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::input::OwnBid;
use vppflow_domain::limits::check_range;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::segment::Segment;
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
    let auction = proposals::open_auction(pool, &bid.product, bid.market_date)?;
    let made = match (auction.reserve, bid.segments, bid.blocks) {
        (None, Some(segments), None) => {
            check_segments(&segments, &pool.market_day(bid.market_date))?;
            bidding::of(pool, &auction, segments, Vec::new())
        }
        (Some(rules), None, Some(blocks)) => {
            rules.check_blocks(&blocks)?;
            bidding::of(pool, &auction, Vec::new(), blocks)
        }
        (rules, segments, blocks) => {
            let mut fields = [("segments", segments.is_some()), ("blocks", blocks.is_some())];
            fields.rotate_left(usize::from(rules.is_some()));
            let [(wanted, is_given), (other, _)] = fields;
            let cause = match is_given {
                true => Refusal::at(Code::InvalidValue, other, "is given too"),
                false => Refusal::at(Code::MissingField, wanted, "is missing"),
            };
            return Err(cause.remedy(format!("A bid in {} has `{wanted}` alone.", bid.product)));
        }
    };
    let evidence = bid.evidence.as_deref().map(|text| evidence::audit(pool, text)).transpose()?;
    bidding::bid_as_given(pool, &auction, (made, bid.by), evidence);
    Ok(())
}

fn check_segments(all: &[Vec<Segment>], day: &MarketDay) -> Result<(), Refusal> {
    check_length(all.len(), day, "segments")?;
    for (at, segments) in all.iter().enumerate() {
        for (step, segment) in segments.iter().enumerate() {
            let path = format!("segments[{at}][{step}]");
            check_range(segment.mw, -Mw::LARGEST..=Mw::LARGEST, format_args!("{path}.mw"))?;
            let any_price = -Price::LARGEST..=Price::LARGEST;
            check_range(segment.price_per_mwh, any_price, format_args!("{path}.price_per_mwh"))?;
        }
    }
    Ok(())
}
