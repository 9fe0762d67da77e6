//! A statement with reserve and an owner's own terms, as files.

use std::io::Cursor;

use calamine::{Reader, Xlsx};
use serde_json::{Value, json};
use vppflow_domain::statement::Share;
use vppflow_files::export::{self, Format, MonthStatement};

/// North held FCR for 90, of which the aggregator keeps a tenth. The pool's own share is 15%.
fn statement(format: Format) -> Vec<u8> {
    let with_share = |fields: Value| {
        let mut all = json!(Share::default().rounded());
        let own = json!({
            "reserve_amount": "90.00", "by_product": {"FCR": "90.00"}, "income": "90.00",
            "aggregator_share": "9.00", "payable": "81.00",
        });
        for more in [own, fields] {
            all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        }
        all
    };
    let owner = with_share(json!({
        "month": "2026-03", "status": "OPEN", "owner": "North",
        "terms": {"aggregator_share_pct": "10", "aggregator_share_of": "INCOME", "floor_per_month": "50.00"},
        "lines": [with_share(json!({"resource_id": "north", "for_month": "2026-03"}))],
    }));
    let summary = json!({
        "month": "2026-03", "status": "OPEN", "closed_by": null, "currency": "EUR", "income": "742.00",
        "by_product": {"FCR": "120.00", "DAY_AHEAD": "622.00"}, "for_earlier_months": "0.00",
        "aggregator_share_pct": "15", "aggregator_share": "9.00", "payable": "733.00", "without_owner": "0.00",
        "entries": [],
    });
    let (summary, owners) =
        (&serde_json::from_value(summary).unwrap(), &[serde_json::from_value(owner).unwrap()]);
    export::statement(
        MonthStatement { pool: "p", summary, owners, only_for: Some("North") },
        format,
    )
    .unwrap()
}

#[test]
fn the_further_columns_follow_the_others() {
    let csv = String::from_utf8(statement(Format::Csv)).unwrap();
    let rows = Vec::from_iter(csv.lines());
    assert!(
        rows[0].ends_with(",payable,reserve_amount,trading_amount,cost,fee,floor_top_up"),
        "{csv}"
    );
    assert!(rows[1].ends_with(",90.00,9.00,81.00,90.00,0.00,0.00,0.00,0.00"), "{csv}");
}

#[test]
fn an_owner_sees_their_own_products_and_terms_and_not_the_pools() {
    let mut workbook = Xlsx::new(Cursor::new(statement(Format::Xlsx))).unwrap();
    let mut rows = |sheet: &str| {
        let cells = workbook.worksheet_range(sheet).unwrap();
        let row =
            |row: &[calamine::Data]| Vec::from_iter(row.iter().map(ToString::to_string)).join(",");
        Vec::from_iter(cells.rows().skip(1).map(row))
    };
    assert_eq!(rows("products"), ["North,north,2026-03,FCR,90"]);
    assert_eq!(rows("terms"), ["North,10,INCOME,,50"]);
    let summary = rows("summary").join("\n");
    assert!(
        summary.contains("aggregator_share_pct,10\n") && !summary.contains("by_product"),
        "{summary}"
    );
}
