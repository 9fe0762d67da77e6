//! `vppflow plan`.

use serde_json::json;
use vppflow_test_support::{finish, vppflow};

use crate::fixtures::*;
use crate::pool::parse;

#[test]
fn daily_limits_follow_the_wall_clock_when_clocks_change() {
    let by_hour: Vec<_> = (0..24).collect();
    let resource = with(generator("g", UNIT, 0, 1), json!({"max_mw": by_hour}));
    for (date, hours) in [("2026-03-29", [0, 1, 3, 4]), ("2026-10-25", [0, 1, 2, 2])] {
        let count = if hours[2] == 3 { 23 } else { 25 };
        let target = json!({"interval_minutes": 60, "date": date, "values": vec![99; count]});
        let problem = json!({"target_mw": target, "resources": [resource]}).to_string();
        let plan = parse(&finish(vppflow().args(["plan", "-", "--json"]), problem).success());
        assert_eq!(
            plan["allocations"][0]["mw"]["values"].as_array().unwrap()[..4],
            hours.map(|mw| format!("{mw}.000"))
        );
    }
}
