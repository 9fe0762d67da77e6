//! Which way a table's quantities count. Where its words put that in doubt, the user must say.

use vppflow_domain::refusal::quoted;

use crate::cell::number::Notation;
use crate::curves::{CLERICAL, Curve, Role};
use crate::words::{Terms, Words};
use crate::{FileError, Options, Positive};

/// The numbers are OBIS codes of meters.
const CONSUMPTION: Terms = &[
    " buy ",
    "bought",
    "purchase",
    "consum",
    " import ",
    " charg",
    "withdraw",
    "offtake",
    " kauf ",
    "einkauf",
    "bezug",
    "verbrauch",
    "entnahme",
    " lade",
    " ladung ",
    "买",
    "购",
    "用电",
    "充电",
    "下网",
    "受电",
    "正向",
    " 1 8 0 ",
    " 1 29 0 ",
];
const DELIVERY: Terms = &[
    " sell ", " sold ", " export ", "feedin", "generat", "discharg", "verkauf", "einspeis",
    "entlad", "卖", "售", "上网", "发电", "放电", "反向", " 2 8 0 ", " 2 29 0 ",
];
/// These speak of consumption only in a heading. In a title they name the kind of business.
const LOAD: Terms = &[" load ", " last ", "lastgang", "负荷"];

const fn opposite(way: Positive) -> Positive {
    match way {
        Positive::Delivery => Positive::Consumption,
        Positive::Consumption => Positive::Delivery,
    }
}

const fn terms(way: Positive) -> Terms {
    match way {
        Positive::Delivery => DELIVERY,
        Positive::Consumption => CONSUMPTION,
    }
}

fn is_headed(curve: &Curve<'_>, way: Positive) -> bool {
    let words = Words::of(&curve.label());
    words.has(terms(way)) || way == Positive::Consumption && words.has(LOAD)
}

/// What the flag says, or else what is `usual` for that kind of input.
pub fn positive(
    curve: &Curve<'_>,
    usual: Positive,
    options: &Options,
) -> Result<Positive, FileError> {
    if let Some(given) = options.positive {
        return Ok(given);
    }
    let other = opposite(usual);
    let speaks_of_other = |text: &&String| {
        let words = Words::of(text);
        words.has(terms(other)) && !words.has(CLERICAL)
    };
    let mut remarks = curve.setting.remarks.iter().chain([&curve.setting.sheet_name]);
    let doubt = match is_headed(curve, other) {
        true => Some(curve.label()),
        false if is_headed(curve, usual) => None,
        false => remarks.find(speaks_of_other).cloned(),
    };
    let Some(text) = doubt else { return Ok(usual) };
    let cause = format!(
        "{text:?} may count {} as positive. Pass --positive consumption or --positive delivery.",
        described(other)
    );
    Err(FileError::at(curve.points[0].place, cause))
}

const fn described(way: Positive) -> &'static str {
    match way {
        Positive::Delivery => "selling or feeding in",
        Positive::Consumption => "buying or consumption",
    }
}

/// Refuses figures that mostly go against the marks of their rows. A few may: a meter strays.
pub fn check_marks(
    curve: &Curve<'_>,
    positive: Positive,
    options: &Options,
) -> Result<(), FileError> {
    let notation = Notation::of(curve.places(), options.decimal, curve.unit());
    for side in [Positive::Consumption, Positive::Delivery] {
        let marked = curve.points.iter().filter(|point| point.side == Some(side));
        let figures = marked.filter_map(|it| Some((it.place, notation.read(it.place).ok()??)));
        let (along, against): (Vec<_>, Vec<_>) = figures
            .filter(|(_, figure)| !figure.is_zero())
            .partition(|(_, figure)| figure.is_sign_positive() == (side == positive));
        if against.len() > along.len() {
            return Err(against[0].0.fault(format_args!(
                "would count as {}, in a row that is marked as {}. Give each figure its sign, or set \
                 --positive.",
                described(opposite(side)),
                described(side)
            )));
        }
    }
    Ok(())
}

/// Refuses a table whose rows buy and sell by turns, since its figures lack their signs.
pub fn check_one_side(all: &[Curve<'_>]) -> Result<(), FileError> {
    let mut sides = all.iter().filter_map(|curve| Some((curve.key(Role::Side)?, curve)));
    let Some((first, _)) = sides.next() else { return Ok(()) };
    match sides.find(|&(side, _)| side != first) {
        None => Ok(()),
        Some((side, curve)) => Err(FileError::at(
            curve.points[0].place,
            format_args!(
                "Rows are marked both {} and {}. Give each interval one net figure, positive for selling.",
                quoted(first),
                quoted(side)
            ),
        )),
    }
}

/// Refuses to take one direction of a two-way meter for the whole.
pub fn check_is_net(chosen: &[&Curve<'_>], all: &[&Curve<'_>]) -> Result<(), FileError> {
    let only = |curves: &[&Curve<'_>], way| {
        let is_one_way = |it: &&&Curve<'_>| is_headed(it, way) && !is_headed(it, opposite(way));
        curves.iter().find(is_one_way).map(|curve| curve.label())
    };
    let pair = |way| only(chosen, way).zip(only(all, opposite(way)));
    match pair(Positive::Delivery).or_else(|| pair(Positive::Consumption)) {
        None => Ok(()),
        Some((one, other)) => Err(FileError::new(format!(
            "{one:?} and {other:?} each count one direction. Add a column of their difference, \
             and name it with --quantity-column."
        ))),
    }
}
