//! Which of a file's curves are its prices, and which are forecasts to bid by.

use std::collections::HashSet;

use vppflow_domain::market::Profile;
use vppflow_domain::refusal::shortened;

use crate::curves::{self, Curve, sole};
use crate::words::{Terms, Words};
use crate::{FileError, Options};

const PRICE: Terms = "price|preis|precio| prix | lmp | lbmp | rrp | mcp | smp | spp |电价|价格\
    |价 |价元|プライス| pris |prijs|preço|prezzo| cena | hinta ";
pub const FORECAST: Terms = "forecast|predict|prognos|vorhersage| fcst |预测|预计";
pub const ACTUAL: Terms = "actual| ist |realisiert|error|fehler|实际|实测|误差|偏差|准确|超短期";

/// Figures that are made from a price, or that are the price of something else.
const DERIVED: Terms = "spread| diff |difference|differenz| lag |congestion| loss | losses | cap | floor \
    | gas | coal |carbon|差|上限|下限|阻塞|煤";
const QUANTITY: Terms = " load |demand|volume|quantity|generation| wind |solar|temperature| last \
    |menge|负荷|电量|出力|功率|台数|温度|空间";

const NO_QUANTITY: Terms = "baseline|基线| cost | costs |factor|reactiv|réactiv|reactief\
    |capacitief|inductief|blind|无功|varh| var | kvar | mvar | kva | kvah |voltage|temperatur\
    |status|quality";

const DAY_AHEAD: Terms = "dayahead| da | dam |日前";
const REAL_TIME: Terms =
    "realtime| rt | rtm |echtzeit|imbalance|ausgleichsenergie| rtpd |rebap|实时";
const OTHER_MARKETS: Terms =
    "intraday| ida |untertägig|日内|balancing|regulating|regelenergie| fcr | afrr | mfrr ";

const PROFILES: &[(Profile, Terms)] = &[
    (Profile::Hubei, "hubei|湖北"),
    (Profile::Shandong, "shandong|山东| sd "),
    (Profile::Shanxi, "shanxi|山西"),
    (Profile::Guangdong, "guangdong|广东| gd "),
    (Profile::DeLu, " de lu |germany|deutschland"),
    (Profile::Nl, " nl |netherlands|nederland|niederlande"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    DayAhead,
    RealTime,
    Other,
}

/// The curves to read.
#[derive(Debug)]
pub struct Choice<'c, 'a> {
    pub day_ahead: Option<&'c Curve<'a>>,
    pub real_time: Option<&'c Curve<'a>>,
}

/// The one stage that a curve's name gives, or else its sheet's name, or else the remarks.
pub fn stage(curve: &Curve<'_>) -> Option<Stage> {
    let stages =
        [(Stage::DayAhead, DAY_AHEAD), (Stage::RealTime, REAL_TIME), (Stage::Other, OTHER_MARKETS)];
    let texts =
        [curve.label(), curve.context.sheet_name.clone(), curve.context.remarks.join(" | ")];
    texts.iter().find_map(|text| {
        let words = Words::of(text);
        let mut named = stages.iter().filter(|(_, terms)| words.has(terms));
        named.next().filter(|_| named.next().is_none()).map(|&(stage, _)| stage)
    })
}

/// A curve's name or, where its heading says nothing, the remark that says what it is.
pub fn subject(curve: &Curve<'_>) -> String {
    let remarks = || {
        curve.context.remarks.iter().filter(|_| curve.has_blank_heading() && curve.keys.is_empty())
    };
    let about = |terms| remarks().find(|remark| Words::of(remark).has(terms));
    about(PRICE)
        .or_else(|| about(QUANTITY))
        .map_or_else(|| curve.label(), |remark| shortened(remark, 100))
}

pub fn is_price(curve: &Curve<'_>) -> bool {
    let (words, unit) = (Words::of(&curve.label()), curve.unit());
    let is_money_for_energy =
        unit.is_money() && unit.measure.is_some_and(|measure| measure.is_energy);
    is_money_for_energy && !words.has(DERIVED) && !words.has(FORECAST)
        || words.has(PRICE) && may_be_price(curve)
}

/// Nothing says that it is something else.
pub fn may_be_price(curve: &Curve<'_>) -> bool {
    let (words, unit) = (Words::of(&subject(curve)), curve.unit());
    let is_quantity =
        !words.has(PRICE) && (words.has(QUANTITY) || unit.measure.is_some() && !unit.is_money());

    !is_quantity && !unit.percent && !words.has(DERIVED) && !words.has(FORECAST)
}

/// A forecast of something other than the price, made before the day-ahead auction.
pub fn is_driver(curve: &Curve<'_>) -> bool {
    let words = Words::of(&curve.name());
    let is_late = words.has(ACTUAL) || words.has(REAL_TIME) || words.has(OTHER_MARKETS);
    words.has(FORECAST) && !is_late && !words.has(PRICE) && !curve.unit().is_money()
}

/// The market that a curve's name or sheet points to.
pub fn profile(curve: &Curve<'_>, currency: Option<&str>) -> Option<Profile> {
    let text = format!(
        "{} | {} | {}",
        curve.name(),
        curve.context.sheet_name,
        curve.context.remarks.join(" | ")
    );
    Words::of(&text).first_of(PROFILES).or((currency == Some("EUR")).then_some(Profile::DeLu))
}

/// `taken` are the curves of other prices. Beside those, a price must say that it is day-ahead.
pub fn choose<'c, 'a>(
    all: &'c [Curve<'a>],
    taken: &[&Curve<'a>],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Choice<'c, 'a>, FileError> {
    let named = |flag, wanted: Option<&str>| {
        wanted.map(|wanted| curves::named(all, flag, wanted)).transpose()
    };
    let layout = &all[0].place().sheet.layout;
    for name in layout.prices.iter().filter(|_| !layout.is_built_in) {
        curves::named(all, "the layout's `prices`", name)?;
    }
    let is_free = |curve: &&Curve<'_>| !taken.iter().any(|it| std::ptr::addr_eq(*it, *curve));
    let mut prices = likeliest_prices(all);
    prices.retain(is_free);
    let real_time = named("--real-time-column", options.real_time_column.as_deref())?;
    let real_time = real_time
        .map(|found| sole(&narrowed(found, &prices, Stage::RealTime), "--real-time-column"))
        .transpose()?
        .flatten();
    prices.retain(|curve| real_time.is_none_or(|taken| !std::ptr::eq(*curve, taken)));

    let mut day_ahead = match named("--column", options.column.as_deref())? {
        Some(found) => narrowed(found, &prices, Stage::DayAhead),
        None => of_stage(&prices, Stage::DayAhead),
    };
    day_ahead.retain(is_free);
    if !taken.is_empty() && options.column.is_none() {
        day_ahead.retain(|curve| stage(curve).is_some());
    }
    if let Some(market) = &options.market {
        curves::prefer(&mut day_ahead, |curve| {
            Words::of(&curve.name()).first_of(PROFILES) == Some(market.profile)
        });
    }
    if real_time.is_some() && options.column.is_none() && day_ahead.len() > 1 {
        let names = curves::names(day_ahead.drain(..));
        notes.push(format!(
            "No day-ahead prices are read. To read some, give --column one of {names}."
        ));
    }
    let day_ahead = sole(&day_ahead, "--column")?;
    let real_time = match (real_time, day_ahead) {
        (Some(named), _) => Some(named),
        (None, Some(day_ahead)) => partner(day_ahead, &prices, notes),
        (None, None) => sole(&of_stage(&prices, Stage::RealTime), "--real-time-column")?,
    };
    if day_ahead.or(real_time).is_none() && taken.is_empty() {
        let names = curves::names(all);
        return Err(FileError::new(format!(
            "No column has a heading that says day-ahead or real-time price. Give --column one of {names}."
        )));
    }
    Ok(Choice { day_ahead, real_time })
}

/// The curves that the layout lists, or else those that are called prices, or else those that
/// something marks as prices: their stage, or a title. So does having no other name at all.
fn likeliest_prices<'c, 'a>(all: &'c [Curve<'a>]) -> Vec<&'c Curve<'a>> {
    let listed = &all[0].place().sheet.layout.prices;
    if !listed.is_empty() {
        return listed
            .iter()
            .filter_map(|name| curves::named(all, "", name).ok())
            .flatten()
            .collect();
    }
    let is_marked = |curve: &Curve<'_>| {
        let mut remarks = curve.context.remarks.iter().chain([&curve.context.sheet_name]);
        let words = Words::of(&curve.label());
        may_be_price(curve)
            && (curve.has_blank_heading()
                || words.has(DAY_AHEAD)
                || words.has(REAL_TIME)
                || curve.price_unit().is_money()
                || remarks.any(|remark| Words::of(remark).has(PRICE)))
    };
    let called: Vec<_> = all.iter().filter(|curve| is_price(curve)).collect();
    if called.is_empty() { all.iter().filter(|curve| is_marked(curve)).collect() } else { called }
}

/// Prices that name no stage are day-ahead ones, unless others say that they are.
fn of_stage<'c, 'a>(prices: &[&'c Curve<'a>], wanted: Stage) -> Vec<&'c Curve<'a>> {
    let with =
        |wanted| prices.iter().copied().filter(|curve| stage(curve) == wanted).collect::<Vec<_>>();
    let found = with(Some(wanted));
    if found.is_empty() && wanted == Stage::DayAhead { with(None) } else { found }
}

/// Of several curves that a flag names, the prices of that stage, if there are any.
fn narrowed<'c, 'a>(
    mut found: Vec<&'c Curve<'a>>,
    prices: &[&Curve<'_>],
    wanted: Stage,
) -> Vec<&'c Curve<'a>> {
    let prices: HashSet<_> = prices.iter().map(|&curve| std::ptr::from_ref(curve).addr()).collect();
    curves::prefer(&mut found, |curve| prices.contains(&std::ptr::from_ref(curve).addr()));
    curves::prefer(&mut found, may_be_price);
    let of_stage = of_stage(&found, wanted);
    if of_stage.is_empty() { found } else { of_stage }
}

/// The real-time prices that go with the day-ahead ones.
fn partner<'c, 'a>(
    day_ahead: &Curve<'a>,
    prices: &[&'c Curve<'a>],
    notes: &mut Vec<String>,
) -> Option<&'c Curve<'a>> {
    let mut found = of_stage(prices, Stage::RealTime);
    found.retain(|curve| !std::ptr::eq(*curve, day_ahead));
    if found.is_empty() || found.len() == 1 && of_stage(prices, Stage::DayAhead).len() <= 1 {
        return found.pop();
    }
    let place = Words::of(&day_ahead.name()).without(&[DAY_AHEAD]);
    let mut alike =
        found.iter().filter(|curve| Words::of(&curve.name()).without(&[REAL_TIME]) == place);
    let partner = alike.next().filter(|_| alike.next().is_none()).copied();
    if partner.is_none() {
        let names = curves::names(found);
        notes.push(format!(
            "No real-time prices are read. To read some, give --real-time-column one of {names}."
        ));
    }
    partner
}

/// The price in a table of awards, contracts or meter readings. `terms` say which that is.
pub fn of_a_trade<'c, 'a>(
    all: &'c [Curve<'a>],
    wanted: Stage,
    terms: Terms,
    options: &Options,
) -> Result<Option<&'c Curve<'a>>, FileError> {
    let (flag, named) = match &options.real_time_column {
        Some(name) => ("--real-time-column", Some(name)),
        None => ("--column", options.column.as_ref()),
    };
    let mut found: Vec<_> = match named {
        Some(name) => curves::named(all, flag, name)?,
        None => all
            .iter()
            .filter(|curve| is_price(curve) && stage(curve).is_none_or(|stage| stage == wanted))
            .collect(),
    };
    curves::prefer(&mut found, |curve| Words::of(&curve.label()).has(terms));
    curves::prefer(&mut found, |curve| stage(curve).is_some());
    sole(&found, flag)
}

/// Nothing says that it is other than a power or an energy that was traded or metered.
pub fn may_be_quantity(curve: &Curve<'_>) -> bool {
    let (words, unit) = (Words::of(&curve.label()), curve.unit());
    let is_other = words.has(PRICE) || words.has(FORECAST) || words.has(NO_QUANTITY);
    !is_other && !unit.is_money() && !unit.percent
}
