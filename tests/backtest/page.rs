//! The HTML report.

use crate::case::{BATTERY, Case, prices, usual_days};

fn page(case: &Case) -> String {
    case.run(&["--report", "report.html"]).success();
    case.read("report.html")
}

#[test]
fn it_has_the_figures_and_the_charts_and_loads_nothing() {
    let page = page(&Case::new(&usual_days(10), BATTERY));
    for part in [
        "<b>2,340.00</b> </dd>",
        "assumes a price taker",
        "<h2>Cumulative profit",
        "<h2>Forecast and actual prices",
        "<h2>Dispatch on 2026-03-09",
        "State of charge, in MWh",
        "<h2>Envelope history",
        // 780 a day, on an axis of 1,000 units that runs down from 2,500.
        r#"<path class="line blue" d="M0 1000L1 688L2 376L3 64"/>"#,
        "<tr><td>battery</td><td>2,340.00</td><td>6.0</td><td>6.0</td><td>3.0</td><td></td></tr>",
    ] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    for part in ["<script", "<link", "src=", "href=", "url(", "@import", "://"] {
        assert!(!page.contains(part), "{part}");
    }
}

#[test]
fn users_text_stays_text() {
    let table = usual_days(8).replacen("day-ahead price", "day-ahead price <img onerror=x>", 1);
    let page = page(&Case::with_file(&table, "<u>&.json", BATTERY));
    assert!(page.contains("&#60;img onerror=x&#62;") && page.contains("&#60;u&#62;&#38;.json"));
    assert!(!page.contains("<img") && !page.contains("<u>"));
}

#[test]
fn flat_prices_give_flat_charts_and_no_shares() {
    let page = page(&Case::new(&prices(1..=8, |_, _| [300; 2]), BATTERY));
    assert!(page.contains("<b>0.00</b> </dd>"));
    assert!(!page.contains("NaN") && !page.contains("% of perfect foresight"));
}
