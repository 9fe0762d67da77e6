//! Which way a table's quantities count. Where its words put that in doubt, the user must say.

use vppflow_domain::refusal::quoted;

use crate::curves::{CLERICAL, CONSUMPTION, Curve, DELIVERY, Role};
use crate::notation::Notation;
use crate::unit::without_units;
use crate::words::{Terms, Words};
use crate::{FileError, Options, Positive};

/// These speak of consumption only in a heading. In a title they name the kind of business.
const LOAD: Terms = " load | last |lastgang|负荷";
/// Words that tell apart the registers of one direction.
const TARIFFS: Terms = " day | night | dag | nacht | tag | jour | nuit | off peak | on peak \
    | offpeak | peak | shoulder | ht | nt | hp | hc | tariff 1 | tariff 2 | tarif 1 | tarif 2 \
    | 1 8 1 | 1 8 2 | 2 8 1 | 2 8 2 |尖|峰|平|谷";

/// Which is which depends on whether the grid or the site speaks.
const DELIVERED: Terms = " delivered ";
const RECEIVED: Terms = " received ";

const MAX_PARTS: usize = 16;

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

/// The one direction that a curve's name gives.
pub fn of(curve: &Curve<'_>) -> Option<Positive> {
    let mut ways = [Positive::Consumption, Positive::Delivery].into_iter();
    ways.find(|&way| is_headed(curve, way) && !is_headed(curve, opposite(way)))
}

/// Whether they are one column of what was delivered, and its twin of what was received.
fn are_delivered_and_received(curves: &[&Curve<'_>]) -> bool {
    let [one, other] = curves else { return false };
    let rest = |curve: &Curve<'_>, terms| {
        let words = Words::of(&curve.name());
        (words.has(terms) && of(curve).is_none()).then(|| without_units(&words.stem(&[terms])))
    };
    let fit = |one, other| rest(one, DELIVERED).is_some_and(|it| Some(it) == rest(other, RECEIVED));
    fit(one, other) || fit(other, one)
}

/// The direction of a curve, if the `parts` that it is among have both.
pub fn among(
    curve: &Curve<'_>,
    parts: &[&Curve<'_>],
    options: &Options,
) -> Result<Option<Positive>, FileError> {
    if !are_delivered_and_received(parts) {
        return Ok(of(curve).filter(|_| has_both(parts)));
    }
    let delivered = options.positive.ok_or_else(|| {
        curve.fault(
            "\"Delivered\" may be to the site or to the grid. Pass --positive consumption or \
             --positive delivery to say which, and \"Received\" is netted against it.",
        )
    })?;
    Ok(Some(if Words::of(&curve.name()).has(RECEIVED) { opposite(delivered) } else { delivered }))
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
    let mut remarks = curve.context.remarks.iter().chain([&curve.context.sheet_name]);
    // Under such a name, "Export" is not about the file.
    let stated = curve.context.stated.directions.iter().find(|text| {
        let words = Words::of(text);
        words.has(terms(other)) && !words.has(terms(usual))
    });
    let doubt = match (is_headed(curve, other), is_headed(curve, usual)) {
        (true, _) => Some(curve.label()),
        (_, true) => stated.cloned(),
        _ if Words::of(&curve.label()).has(RECEIVED) => Some(curve.label()),
        _ => stated.or_else(|| remarks.find(speaks_of_other)).cloned(),
    };
    let Some(text) = doubt else { return Ok(usual) };
    let cause = format!(
        "{text:?} may count {} as positive. Pass --positive consumption or --positive delivery.",
        described(other)
    );
    Err(curve.fault(cause))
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
        let marked = curve.points().filter(|point| point.side == Some(side));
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
            curve.place(),
            format_args!(
                "Rows are marked both {} and {}. Give each interval one net figure, positive for selling.",
                quoted(first),
                quoted(side)
            ),
        )),
    }
}

pub fn has_both(curves: &[&Curve<'_>]) -> bool {
    let has = |way| curves.iter().any(|curve| of(curve) == Some(way));
    has(Positive::Consumption) && has(Positive::Delivery) || are_delivered_and_received(curves)
}

/// Whether the curves are parts of one meter's reading: its two directions, the registers of its
/// tariffs, or both. Their names then differ in nothing else.
pub fn are_parts(curves: &[&Curve<'_>]) -> bool {
    let stem =
        |text: &str| without_units(&Words::of(text).stem(&[TARIFFS, CONSUMPTION, DELIVERY, LOAD]));
    let keys = |curve: &Curve<'_>| {
        let keys = curve.keys.iter().filter(|key| key.role != Some(Role::Channel));
        String::from_iter(keys.map(|key| stem(&key.value)))
    };
    let is_register = |curve: &Curve<'_>| {
        curve.key(Role::Channel).is_some() || Words::of(&curve.label()).has(TARIFFS)
    };
    let go_together = |one: &Curve<'_>, other: &Curve<'_>| {
        let (first, second) = (stem(&one.heading), stem(&other.heading));
        keys(one) == keys(other)
            && match (of(one), of(other)) {
                (way, same) if way == same => {
                    first == second
                        && is_register(one)
                        && is_register(other)
                        && one.name() != other.name()
                }
                // An adjective's ending may differ with its noun.
                (Some(_), Some(_)) => {
                    first.contains(&second)
                        || second.contains(&first)
                        || first.len() > 4
                            && first.chars().rev().skip(1).eq(second.chars().rev().skip(1))
                }
                _ => false,
            }
    };
    let fits_the_rest = |at: usize| curves[..at].iter().all(|other| go_together(curves[at], other));
    are_delivered_and_received(curves)
        || curves.len() <= MAX_PARTS && (0..curves.len()).all(fits_the_rest)
}
