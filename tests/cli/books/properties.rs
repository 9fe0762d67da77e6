//! What holds for any figures in any order. Expected amounts are worked out in whole numbers.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;

const SEEDS: u64 = 10;
const ORDERS: usize = 6;
const RESOURCES: usize = 6;

/// A day of figures, in thousandths.
type Row = Vec<i128>;

fn row(rng: &mut Rng, range: std::ops::Range<i128>) -> Row {
    (0..96).map(|_| rng.i128(range.clone())).collect()
}

fn as_series(date: &str, row: &[i128]) -> Value {
    series(date, row.iter().map(|value| format!("{value}e-3")))
}

/// An amount that is printed with two places.
fn fen(amount: &Value) -> i128 {
    let (whole, fraction) = amount.as_str().unwrap().split_once('.').unwrap();
    assert_eq!(fraction.len(), 2, "{amount}");
    format!("{whole}{fraction}").parse().unwrap()
}

fn sum<'a>(items: impl IntoIterator<Item = &'a Value>, field: &str) -> i128 {
    items.into_iter().filter(|item| !item[field].is_null()).map(|item| fen(&item[field])).sum()
}

/// Resources that deliver and absorb, in two units, of three owners and of nobody.
fn fleet(rng: &mut Rng, hourly: bool) -> Setup {
    let resource = |at: usize| {
        let owner = ["x", "y", "z"].get(at % 4);
        let resource = generator(&format!("r{at}"), ["u1", "u2"][at % 2], 4, rng.i32(0..400));
        with(resource, json!({"min_mw": -4, "owner": owner}))
    };
    let resources: Value = (0..RESOURCES).map(resource).collect();
    let share = format!("{}e-2", rng.u32(0..=10_000));
    let mut setup = Setup::fleet(resources).policy(json!({
        "aggregator_share_pct": share, "suspend_after_deviations": 999, "shortfall_tolerance_mwh": "9999",
        "owner_terms": {"x": {"fee_per_month": "12.34", "floor_per_month": "0"}, "y": {"aggregator_share_of": "INCOME"}},
    }));
    setup.pool["market"] = json!({"hourly_settlement": hourly});
    setup.with_bookkeeper()
}

struct Day {
    date: String,
    contracts: [(Row, Row); 2],
    awarded: Row,
    day_ahead: Row,
    real_time: Row,
    metered: Row,
    /// Of the first resources. The others have no meter.
    own: Vec<Row>,
    reported: Row,
}

impl Day {
    fn random(rng: &mut Rng, date: &str) -> Self {
        let prices = |rng: &mut Rng| row(rng, -100_000..1_200_000);
        Self {
            date: date.to_owned(),
            contracts: [(); 2].map(|()| (row(rng, -2_000..2_000), prices(rng))),
            awarded: row(rng, -5_000..5_000),
            day_ahead: prices(rng),
            real_time: prices(rng),
            metered: row(rng, -20_000..20_000),
            own: (0..3).map(|_| row(rng, -4_000..4_000)).collect(),
            reported: row(rng, -10_000..10_000),
        }
    }

    /// In fen, rounded half away from zero. `quarters` are settled as one.
    fn income(&self, quarters: usize) -> i128 {
        let mut sixteenths = 0;
        for first in (0..96).step_by(quarters) {
            let sum = |row: &Row| row[first..first + quarters].iter().sum::<i128>();
            let four_means = |row: &Row| sum(row) * 4 / quarters as i128;
            let contracted: i128 = self.contracts.iter().map(|(mwh, _)| sum(mwh)).sum();
            sixteenths += 4 * (sum(&self.awarded) - contracted) * four_means(&self.day_ahead);
            sixteenths +=
                (sum(&self.metered) - 4 * sum(&self.awarded)) * four_means(&self.real_time);
        }
        for (mwh, price) in &self.contracts {
            sixteenths += 16 * mwh.iter().zip(price).map(|(mwh, price)| mwh * price).sum::<i128>();
        }
        (sixteenths + sixteenths.signum() * 80_000) / 160_000
    }

    fn inputs(&self) -> Vec<(&'static str, Value)> {
        let of = |row: &Row| as_series(&self.date, row);
        let dated = |body| with(body, json!({"market_date": self.date}));
        let half = |first: bool| {
            let known =
                |(at, price): (usize, &i128)| ((at < 48) == first).then(|| format!("{price}e-3"));
            json!({"real_time": [series(&self.date, self.real_time.iter().enumerate().map(known))]})
        };
        let mut inputs = vec![
            (
                "award",
                dated(
                    json!({"awarded_mwh": of(&self.awarded), "clearing_price_per_mwh": of(&self.day_ahead)}),
                ),
            ),
            ("prices", json!({"day_ahead": [of(&self.day_ahead)]})),
            ("prices", half(true)),
            ("prices", half(false)),
            (
                "execution",
                dated(json!({"reports": [{"unit_id": "u1", "delivered_mw": of(&self.reported)}]})),
            ),
            ("metering", dated(json!({"metered_mw": of(&self.metered)}))),
        ];
        let contract = |(mwh, price): &(Row, Row)| {
            dated(json!({"contracted_mwh": of(mwh), "price_per_mwh": of(price)}))
        };
        inputs.extend(self.contracts.iter().map(|it| ("contract", contract(it))));
        let own = |(at, mw)| {
            dated(json!({"resources": [{"id": format!("r{at}"), "metered_mw": of(mw)}]}))
        };
        inputs.extend(self.own.iter().enumerate().map(|it| ("metering", own(it))));
        inputs
    }
}

/// A report names its plan, so it waits for one. Says whether there was a plan.
fn play(pool: &mut Pool, inputs: Vec<(&str, Value)>) -> bool {
    let (mut digest, mut report) = (None, None);
    for (kind, body) in inputs {
        if kind == "execution" {
            report = Some(body);
        } else {
            digest = digest.or(pool
                .send(kind, body)
                .all("ProposalReleased")
                .pop()
                .map(|it| it["digest"].clone()));
        }
        if let Some(body) = report.take_if(|_| digest.is_some()) {
            pool.send("execution", with(body, json!({"proposal_digest": digest})));
        }
    }
    digest.is_some()
}

#[test]
fn the_books_end_the_same_in_whatever_order_a_days_inputs_arrive() {
    let mut planned_orders = 0;
    for seed in 0..SEEDS {
        let (rng, hourly) = (&mut Rng::with_seed(seed), seed % 2 == 1);
        let (setup, day) = (fleet(rng, hourly), Day::random(rng, "2026-04-01"));
        let (mut first_intervals, mut first_of_its_kind) = (None, BTreeMap::new());
        for order in 0..ORDERS {
            let (mut pool, mut inputs) = (setup.clone().start(), day.inputs());
            // The first order has the award first, so that each seed has a day that was planned.
            rng.shuffle(&mut inputs[usize::from(order == 0)..]);
            let is_planned = play(&mut pool, inputs);
            planned_orders += usize::from(is_planned);

            let mut latest = pool.view("settlements").pop().unwrap();
            assert_eq!(
                fen(&latest["total"]),
                day.income(if hourly { 4 } else { 1 }),
                "seed {seed}"
            );
            assert_eq!(sum(&pool.view("ledger"), "amount"), fen(&latest["total"]), "seed {seed}");
            let intervals = latest["intervals"].as_array_mut().unwrap();
            intervals.iter_mut().for_each(|interval| interval["change"] = Value::Null);
            assert_eq!(
                *intervals,
                *first_intervals.get_or_insert(intervals.clone()),
                "seed {seed}"
            );

            // An award that comes after its day's review is not planned, and so commands nothing.
            let shares = (pool.view("statements"), pool.column("reviews", "gap"));
            assert_eq!(
                shares,
                *first_of_its_kind.entry(is_planned).or_insert(shares.clone()),
                "seed {seed}"
            );
        }
    }
    assert!(
        (SEEDS as usize + 5..SEEDS as usize * ORDERS - 5).contains(&planned_orders),
        "{planned_orders}"
    );
}

#[test]
fn entries_sum_to_the_latest_settlements_and_owners_shares_to_the_pools() {
    const MONTHS: [&str; 4] = ["2026-04", "2026-05", "2026-06", "2026-07"];
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let setup = fleet(rng, false);
        let (resources, mut pool) = (setup.resources.clone(), setup.start());
        let (mut days, mut adjusted, mut closed) = (Vec::<Day>::new(), 0, Vec::new());
        for month in MONTHS {
            for date in [3, 17].map(|day| format!("{month}-{day:02}")) {
                let day = Day::random(rng, &date);
                play(&mut pool, day.inputs());
                days.push(day);
                let changed = with(
                    resources[rng.usize(..RESOURCES)].clone(),
                    json!({"owner": rng.choice(["x", "w"])}),
                );
                pool.send("resources", json!({"resources": [changed]}));

                let day = rng.choice(days.iter_mut()).unwrap();
                day.metered = row(rng, -20_000..20_000);
                let own = json!([{"id": "r0", "metered_mw": as_series(&day.date, &row(rng, -4_000..4_000))}]);
                pool.send("metering", json!({"market_date": day.date, "metered_mw": as_series(&day.date, &day.metered), "resources": own}));
                let fee = rng.i128(1..100_000);
                pool.send("adjustment", json!({
                    "market_date": day.date, "type": "FEE", "amount": format!("-{fee}e-2"), "reason": "Drawn",
                    "resource_id": rng.bool().then_some("r1"), "by": BOOKKEEPER,
                }));
                adjusted -= fee;
            }
            let draft = lines(&mut pool, month, "resource_id for_month payable");
            pool.send(
                "closing",
                json!({"month": month, "by": BOOKKEEPER, "allow_unsettled": true}),
            );
            assert_eq!(
                lines(&mut pool, month, "resource_id for_month payable"),
                draft,
                "seed {seed}"
            );
            closed.extend(pool.items("statements", json!({"month": month})));
        }

        let (ledger, months) = (pool.view("ledger"), pool.view("months"));
        for day in &days {
            let own = ledger
                .iter()
                .filter(|it| it["market_date"] == day.date && it["kind"] != "ADJUSTMENT");
            assert_eq!(sum(own, "amount"), day.income(1), "seed {seed}");
        }
        assert_eq!(
            sum(&months, "income"),
            days.iter().map(|day| day.income(1)).sum::<i128>() + adjusted
        );
        assert_eq!(pool.view("statements"), closed, "seed {seed}");
        for month in &months {
            let owners: Vec<_> = closed.iter().filter(|it| it["month"] == month["month"]).collect();
            let all_lines = || owners.iter().flat_map(|owner| owner["lines"].as_array().unwrap());
            for field in ["income", "aggregator_share", "payable"] {
                let sums = [sum(owners.iter().copied(), field), sum(all_lines(), field)];
                assert_eq!(sums, [fen(&month[field]); 2], "seed {seed}");
            }
            for line in all_lines() {
                let parts =
                    ["energy_amount", "imbalance_amount", "adjustment_amount", "pooled_amount"];
                assert_eq!(
                    parts.iter().map(|part| fen(&line[part])).sum::<i128>(),
                    fen(&line["income"])
                );
                assert_eq!(
                    fen(&line["aggregator_share"]) + fen(&line["payable"]),
                    fen(&line["income"])
                );
            }
        }
        for gap in pool.column("reviews", "gap") {
            let parts = ["earned", "forecast", "capacity", "response"].map(|part| fen(&gap[part]));
            assert_eq!(parts.iter().sum::<i128>(), fen(&gap["perfect_foresight"]), "seed {seed}");
        }
    }
}
