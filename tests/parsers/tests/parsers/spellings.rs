//! Random prices read back exactly, however their table is laid out, spelt and saved.

use fastrand::Rng;
use vppflow_domain::units::Price;
use vppflow_files::{Options, prices};
use vppflow_parser_checks::saved;

struct Style {
    minutes: usize,
    has_decimal_comma: bool,
    is_grouped: bool,
    date: &'static str,
    labels: u8,
}

impl Style {
    fn number(&self, hundredths: i64) -> String {
        let (whole, fraction) = (hundredths.abs() / 100, hundredths.abs() % 100);
        let (group, mark) = if self.has_decimal_comma { ('.', ',') } else { (',', '.') };
        let sign = if hundredths < 0 { "-" } else { "" };
        match whole {
            1000.. if self.is_grouped => {
                format!("{sign}{}{group}{:03}{mark}{fraction:02}", whole / 1000, whole % 1000)
            }
            _ => format!("{sign}{whole}{mark}{fraction:02}"),
        }
    }

    fn date(&self, day: usize) -> String {
        self.date.replace('D', &(15 + day).to_string())
    }

    fn label(&self, at: usize) -> String {
        let clock =
            |at: usize| format!("{:02}:{:02}", at * self.minutes / 60, at * self.minutes % 60);
        match self.labels {
            0 => clock(at),
            1 => clock(at + 1),
            2 => format!("{}-{}", clock(at), clock(at + 1)),
            _ => format!("{}:00", clock(at)),
        }
    }

    /// A row for each interval, a row for each day, or a column for each day.
    fn rows(&self, days: &[Vec<i64>], layout: u8) -> Vec<Vec<String>> {
        let labels = (0..days[0].len()).map(|at| self.label(at));
        let by_day = days.iter().enumerate().map(|(day, values)| {
            [self.date(day)].into_iter().chain(values.iter().map(|&it| self.number(it))).collect()
        });
        let corner = if layout == 1 { "date" } else { "time" };
        let wide: Vec<Vec<_>> = [[corner.into()].into_iter().chain(labels).collect()]
            .into_iter()
            .chain(by_day)
            .collect();
        match layout {
            0 => {
                let mut long = vec![["date", "time", "price"].map(String::from).to_vec()];
                for row in &wide[1..] {
                    let cells = wide[0].iter().zip(row).skip(1);
                    long.extend(
                        cells.map(|(label, it)| vec![row[0].clone(), label.clone(), it.clone()]),
                    );
                }
                long
            }
            1 => wide,
            _ => (0..wide[0].len())
                .map(|at| wide.iter().map(|row| row[at].clone()).collect())
                .collect(),
        }
    }
}

fn as_file(rows: &[Vec<String>], random: &mut Rng) -> Vec<u8> {
    let delimiter = random.choice([",", ";", "\t", "|"]).unwrap();
    let (ending, is_quoted) = (random.choice(["\n", "\r\n", "\r"]).unwrap(), random.bool());
    let cell = |text: &String| match is_quoted || text.contains(delimiter) {
        true => format!("\"{text}\""),
        false => text.clone(),
    };
    let line = |row: &Vec<String>| Vec::from_iter(row.iter().map(cell)).join(delimiter) + ending;
    let text = String::from_iter(rows.iter().map(line));
    match random.u8(..4) {
        0 => format!("\u{feff}{text}").into(),
        1 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => text.into(),
    }
}

#[test]
fn prices_read_back_exactly() {
    let dates = ["2026-03-D", "2026/3/D", "D.03.2026", "3/D/2026", "2026年3月D日", "D Mar 2026"];
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let style = Style {
            minutes: random.choice([15, 30, 60]).unwrap(),
            has_decimal_comma: random.bool(),
            is_grouped: random.bool(),
            date: random.choice(dates).unwrap(),
            labels: random.u8(..4),
        };
        let mut day =
            || Vec::from_iter((0..1440 / style.minutes).map(|_| random.i64(-9_999..150_000)));
        let days = [day(), day()];
        let file = as_file(&style.rows(&days, random.u8(..3)), random);

        let read = prices::read(&saved("prices.csv", &file), &Options::default());
        let read = read.unwrap_or_else(|error| panic!("seed {seed}: {error}")).day_ahead;
        let dates = Vec::from_iter(read.iter().map(|day| day.date.to_string()));
        assert_eq!(dates, ["2026-03-15", "2026-03-16"], "seed {seed}");
        for (read, day) in read.iter().zip(&days) {
            let expected = Vec::from_iter(day.iter().map(|it| Some(Price::thousandths(it * 10))));
            assert_eq!(read.values, expected, "seed {seed}");
        }
    }
}
