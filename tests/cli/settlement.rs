//! What a scenario cannot say of settlement, since it sends every fraction as text.

use serde_json::json;

use crate::fixtures::*;

const OTHER_DAY: &str = "2026-04-01";

#[test]
fn json_numbers_are_read_from_their_text() {
    let mut pool = Setup::default().start();
    // As a float this is 0.005 exactly as near as can be, and would round up.
    let body = award_of(runs(OTHER_DAY, &[(0..1, "1")])).to_string();
    pool.send_raw(
        "award",
        &body.replace("\"418.30\"", "0.004999999999999999999").replacen('{', r#"{"id":"a","#, 1),
    );
    let meter =
        with(metering(OTHER_DAY, "0"), json!({"metered_mw": runs(OTHER_DAY, &[(0..1, "4")])}));
    assert_eq!(pool.send("metering", meter)["LedgerEntryAdded"]["amount"], "0.00");
}
