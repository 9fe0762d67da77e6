//! Which of a table's curves are the quantity of an award, a contract or a meter.

use super::direction;
use crate::curves::{self, Curve};
use crate::prices::choice;
use crate::sheet::Place;
use crate::unit::Unit;
use crate::words::{Terms, Words};
use crate::{FileError, Options};

/// Words that only an award's, a contract's or a meter's quantity is headed with.
const OF_ONE_KIND: Terms = "award|zuschlag|中标|contract|vertrag|合同|合约|meter|计量";
const COUNTER: Terms = "cumulative|register|zählerstand|累计|表码|示数|底码";

/// Words that mark a column as a power or an energy, where it has no unit.
const QUANTITY: Terms = "usage|energy|energi|power|volume|quantity|reading|readvalue|demand|output|awarded\
    |contracted|metered|measured|menge|leistung|messwert|zuschlag|puissance|电量|电力|功率|出力\
    |电能|中标|计量";

pub const FLAG: &str = "--quantity-column";

/// The curve that is the quantity, or those that add up to it. `terms` are the words of its kind.
pub fn choose<'c, 'a>(
    all: &'c [Curve<'a>],
    terms: Terms,
    options: &Options,
) -> Result<Vec<&'c Curve<'a>>, FileError> {
    let mut found = match &options.quantity_column {
        Some(wanted) => curves::named(all, FLAG, wanted)?,
        None if let [sole] = all
            && has_a_column_of_units(sole) =>
        {
            vec![sole]
        }
        None => all.iter().filter(|curve| is_quantity(curve, options)).collect(),
    };
    curves::prefer(&mut found, |curve| is_quantity(curve, options));
    let found = likeliest(found, terms, options);
    if found.len() > 1 && direction::are_parts(&found) {
        return Ok(found);
    }
    let curve = curves::sole(&found, FLAG)?.ok_or_else(|| {
        let names = curves::names(all);
        FileError::new(format!("No heading says power or energy. Give {FLAG} one of {names}."))
    })?;
    let words = Words::of(&curve.label());
    if options.quantity_column.is_none() && words.has(OF_ONE_KIND) && !words.has(terms) {
        return Err(curve.fault(format_args!(
            "{:?} looks like another kind of input. Check the kind, or insist with {FLAG}.",
            curve.label()
        )));
    }
    Ok(found)
}

/// Something says that it is a power or an energy, or it has no name that could say otherwise.
fn is_quantity(curve: &Curve<'_>, options: &Options) -> bool {
    choice::may_be_quantity(curve)
        && (curve.unit().measure.is_some()
            || Words::of(&curve.label()).has(QUANTITY)
            || is_counter(curve)
            || direction::of(curve).is_some()
            || curve.has_blank_heading()
            || is_headed_as_resource(curve, options))
}

fn has_a_column_of_units(curve: &Curve<'_>) -> bool {
    let mut units = curve.context.constants.iter().filter_map(|text| Unit::spelt_by(text));
    choice::may_be_quantity(curve) && units.any(|unit| unit.measure.is_some() && !unit.is_money())
}

fn is_headed_as_resource(curve: &Curve<'_>, options: &Options) -> bool {
    options.resource.as_ref().is_some_and(|id| id.as_str() == without_unit(&curve.heading))
}

/// `site-7` of `site-7 (kWh)`.
pub fn without_unit(heading: &str) -> &str {
    let split = heading.rfind(['(', '[', '（', ' ']).map(|at| heading.split_at(at));
    split
        .filter(|(_, unit)| Unit::spelt_by(unit).is_some())
        .map_or(heading, |(id, _)| id.trim_end())
}

fn likeliest<'c, 'a>(
    mut found: Vec<&'c Curve<'a>>,
    terms: Terms,
    options: &Options,
) -> Vec<&'c Curve<'a>> {
    curves::prefer(&mut found, |curve| is_headed_as_resource(curve, options));
    // A column of the difference adds nothing to those that it comes from, and hides its sign.
    let (nets, gross): (Vec<_>, Vec<_>) =
        found.iter().partition(|curve| Words::of(&curve.label()).has(" net | netto |净"));
    let repeats = |net: &&Curve<'_>| {
        gross
            .iter()
            .any(|it: &&Curve<'_>| it.places().map(Place::text).eq(net.places().map(Place::text)))
    };
    if direction::has_both(&gross) || nets.len() == 1 && nets.iter().all(repeats) {
        found = gross;
    }
    let all = found.clone();
    let says_kind = |curve: &Curve<'_>| Words::of(&curve.label()).has(terms);
    let has_unit = |curve: &Curve<'_>| curve.unit().measure.is_some();
    curves::prefer(&mut found, |curve| says_kind(curve) && has_unit(curve));
    curves::prefer(&mut found, |curve| says_kind(curve) || has_unit(curve));
    // One direction of a two-way meter is not the whole.
    let is_one_way = |curve: &&Curve<'_>| direction::of(curve).is_some();
    if direction::has_both(&all) && !direction::has_both(&found) && found.iter().all(is_one_way) {
        return all.into_iter().filter(is_one_way).collect();
    }
    found
}

pub fn is_counter(curve: &Curve<'_>) -> bool {
    Words::of(&curve.label()).has(COUNTER)
}
