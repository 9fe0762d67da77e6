//! Price fields have two spellings: `*_per_mwh` in any currency, and `*_yuan_per_mwh` in yuan.

use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_state::Pool;

use crate::body::Body;

/// Each kind that has such a field, with its plain and its yuan spelling.
pub const YUAN_FIELDS: [(Kind, &str, &str); 3] = [
    (Kind::Contract, "price_per_mwh", "price_yuan_per_mwh"),
    (Kind::Award, "clearing_price_per_mwh", "clearing_price_yuan_per_mwh"),
    (Kind::Metering, "actual_price_per_mwh", "actual_price_yuan_per_mwh"),
];

/// Handlers know the plain spelling. A refusal has to name the field as its sender does.
pub struct Spelling(Option<(&'static str, &'static str)>);

impl Spelling {
    /// Refuses yuan in a pool of another currency.
    pub fn of(pool: &Pool<'_>, kind: Kind, body: &Body<'_>) -> Result<Self, Refusal> {
        let Some(&(_, plain, yuan)) = YUAN_FIELDS.iter().find(|(has, ..)| *has == kind) else {
            return Ok(Self(None));
        };
        let market = &pool.settings().market;
        if body.has(yuan) && !market.trades_in_yuan() {
            let cause = format!("is in yuan, and the pool trades in {}", market.currency);
            return Err(Refusal::at(Code::WrongCurrency, yuan, cause)
                .remedy(format!("Send {plain}, in {}.", market.currency)));
        }
        Ok(Self((market.trades_in_yuan() && !body.has(plain)).then_some((plain, yuan))))
    }

    pub fn apply_to(&self, refusal: Refusal) -> Refusal {
        let Some((plain, yuan)) = self.0 else { return refusal };
        let respell = |text: String| match text.strip_prefix(plain) {
            Some(rest) => format!("{yuan}{rest}"),
            None => text,
        };
        let fields = refusal.field_errors.into_iter().map(|(path, errors)| (respell(path), errors));
        Refusal {
            code: refusal.code,
            message: respell(refusal.message),
            field_errors: fields.collect(),
        }
    }
}
