//! Days of the week as people write them: `Mon-Fri`, `Mo, Mi`, `weekends`, `周一至周五`.

use vppflow_domain::resource::Weekday;

use crate::words::{Terms, Words, plain};

/// Each with its first day and its last, from Monday.
const NAMES: [(usize, usize, Terms); 10] = [
    (0, 0, "mo|mon|monday|montag|周一|星期一"),
    (1, 1, "tu|tue|tues|tuesday|di|dienstag|周二|星期二"),
    (2, 2, "we|wed|wednesday|mi|mittwoch|周三|星期三"),
    (3, 3, "th|thu|thur|thurs|thursday|do|donnerstag|周四|星期四"),
    (4, 4, "fr|fri|friday|freitag|周五|星期五"),
    (5, 5, "sa|sat|saturday|samstag|周六|星期六"),
    (6, 6, "su|sun|sunday|so|sonntag|周日|星期日"),
    (0, 4, "weekday|weekdays|workdays|wochentags|工作日"),
    (5, 6, "weekend|weekends|wochenende|周末"),
    (0, 6, "daily|all|everyday|täglich|每天"),
];

/// In the order of the week.
pub fn weekdays(text: &str) -> Option<Vec<Weekday>> {
    let text = String::from_iter(text.chars().map(plain)).to_lowercase().replace("every ", "every");
    let ranges = [" to ", " bis ", "至", "到", " -", "- "];
    let text = ranges.iter().fold(text, |text, through| text.replace(through, "-"));
    let named = |name| NAMES.iter().find(|(.., names)| Words::of(name).is(names));
    let mut is_named = [false; 7];
    for part in text.split([';', ',', '/', '+', '&', '、', ' ']) {
        if Words::of(part).is("|and|und") {
            continue;
        }
        let (from, to) = part.split_once('-').unwrap_or((part, part));
        let (first, last) = (named(from)?.0, named(to)?.1);
        (first..=first + (last + 7 - first) % 7).for_each(|day| is_named[day % 7] = true);
    }
    let days = Weekday::ALL.into_iter().zip(is_named).filter_map(|(day, is)| is.then_some(day));
    Some(Vec::from_iter(days)).filter(|days| !days.is_empty())
}
