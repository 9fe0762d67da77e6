use serde_json::json;

use super::*;

fn review() -> Value {
    json!({
        "market_date": "2026-03-15",
        "deviation_pct": "20.450",
        "amount": "94464.00",
        "correction": "-512.50",
        "findings": [{
            "unit_id": "agg-unit-07", "fulfilment": "0.800",
            "summary": "agg-unit-07 delivered 230.400 MWh of 288.000, or 6.25% below plan.",
        }],
        "updated_profiles": [{"resource_id": "三号 站 77", "reliability_score": "0.880"}],
        "memory_entries": 4,
        "report_id": "rep-bid_backtest-2026-03-15-9",
    })
}

fn stranger(text: &str) -> Option<String> {
    Source::of(&review()).first_stranger(text)
}

#[test]
fn a_figure_of_the_source_passes_however_it_is_written() {
    for text in [
        "94464, 94,464.00, 94 464, 94\u{202f}464, 94'464 or 94.464,00.",
        "９４，４６４．００元，偏差２０．４５％，４条",
        "About 94 thousand, 94.5k, 0.094 million, 9.4万 or 9.45 万.",
        "九万四千四百六十四元，玖万肆仟肆佰陆拾肆元，九点四万，二百八十八兆瓦时，两百三",
        "Ninety-four thousand four hundred and sixty-four; four entries.",
        "20.45%, 20.5 %, 20 percent, 20,5%, twenty per cent, 6.25%, 百分之二十点五, 百分之20",
        "It fulfilled 0.8, .80, 80% or 八成, and scores 0.88, 88.0% or 零点八八.",
        "-512.50, −513, –512.5, -¥512.50, minus 512.5, 负五百一十二点五, 为－５１２．５",
        "From 230.4-288 MWh, or 230–288.\n- 288 MWh",
        "2026-03-15, 2026/3/15, 15.03.2026, 15 March 2026, March 15th, 2026, Mar 15, March 2026",
        "2026年3月15日，3 月 15 日，二〇二六年三月十五号",
        "AGG-UNIT-07 and 三号 站 77 are in rep-bid_backtest-2026-03-15-9.",
        "The cause—288 MWh—came in 2026, on Mar. 15. 二者从两方面看。",
        "No one often lacks tenacity. 表现十分一致，进一步说，负荷一般，以千瓦计。",
    ] {
        assert_eq!(stranger(text), None, "{text}");
    }
}

#[test]
fn any_other_figure_is_named_as_it_was_written() {
    let strangers = [
        "94,465|94,464.01|94,000|944.64|4,288|4 288|288,4|9万|94 million|288k|９４４６５",
        // Wrongly rounded, and rounded to one digit.
        "20.4%|21%|0.9|6%|-512",
        "512.50|-288|− 288|−20.45%|negative 4|负四",
        // In the source, but as no percentage.
        "288%|4 percent|0.8%|百分之四|九成|one percent",
        "2026-03-16|2025-03-15|April 15|16 March|3月16日|四月十五日|18:00",
        "288 mn|288 M|288 Mio|20.45|廿",
        // Parts of a date or a name are no figures.
        "15|3|7|77|9",
        "twenty-one|five|九万四千|二十一|两|一百|十",
        "٢٨٨|½|Ⅻ|²|1.2.3.4|99999999999999999999999999999999999|twenty twenty",
    ];
    for figure in strangers.iter().flat_map(|list| list.split('|')) {
        let named = stranger(&format!("It was ({figure}) in all."));
        assert!(named.as_ref().is_some_and(|it| figure.starts_with(it)), "{figure}: {named:?}");
    }
    for text in
        ["4/288", "4e4", "四分之一", "twenty point four", "十分钟", "agg-unit-074", "agg-unit-08"]
    {
        assert!(stranger(text).is_some(), "{text}");
    }
    for (text, named) in [("one MW", "one"), ("一兆瓦", "一")] {
        assert_eq!(Source::of(&json!({})).first_stranger(text).unwrap(), named);
    }
    assert_eq!(stranger("偏差为２１．５％。").unwrap(), "２１．５％");
}

#[test]
fn a_series_allows_its_values_and_the_times_between_its_intervals() {
    let p50 =
        json!({"interval_minutes": 30, "date": "2026-03-15", "values": ["410.000", "-8.250"]});
    let source = Source::of(&json!({"quantiles": {"p50": p50}}));
    assert_eq!(source.first_stranger("P50 is 410 at 18:30-19:00, and -8.3 by 24:00."), None);
    for (text, named) in [("at 18:15", "18:15"), ("at 25:00", "25:00"), ("p90", "90"), ("50", "50")]
    {
        assert_eq!(source.first_stranger(text).unwrap(), named);
    }
}

#[test]
fn a_text_may_not_be_empty_too_long_or_hide_characters() {
    let code = |text: &str| {
        let narration = Narration { source_seq: 9, text: text.into(), model: "m".parse().unwrap() };
        check(&narration, &review()).err().map(|refusal| refusal.code)
    };
    assert_eq!(code("Two lines\nof 288."), Some(Code::UnsupportedFigure));
    assert_eq!(code("Some lines\nof 288."), None);
    assert_eq!(code(&"a".repeat(1_001)), Some(Code::TooLarge));
    for text in [" \n", "4\u{200b}4", "\u{202e}288", "\u{1b}[2J"] {
        assert_eq!(code(text), Some(Code::InvalidValue), "{text:?}");
    }
}

/// A panic would suspend the pool's envelopes, which no text may do.
#[test]
fn no_run_of_pieces_panics() {
    let pieces = [
        "",
        "0",
        "288",
        "9999999999999999999999999999",
        "0.0000000000000000000000000001",
        ".",
        ",",
        "，",
        "-",
        " ",
        ":",
        "%",
        "亿亿亿",
        "千瓦",
        "九",
        "点",
        "月",
        "百分之",
        "成",
        "one",
        " and ",
        "trillion ",
        "may",
        "é",
    ];
    let source = Source::of(&review());
    let pairs: Vec<_> =
        pieces.iter().flat_map(|one| pieces.map(|two| format!("{one}{two}"))).collect();
    for text in pairs.iter().flat_map(|pair| pieces.map(|last| format!("{pair}{last}"))) {
        assert!(source.first_stranger(&text).is_none_or(|named| text.contains(&named)), "{text}");
    }
    for piece in pieces {
        source.first_stranger(&piece.repeat(300));
    }
}
