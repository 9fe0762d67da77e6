use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::product::Product;
use vppflow_domain::series::Series;
use vppflow_domain::time::Date;
use vppflow_domain::units::{CapacityPrice, Price};
use vppflow_files::Options;
use vppflow_files::prices::{PriceFile, read_all};

use super::Outcome;
use super::table_flags::{SideFlags, TableFlags};
use crate::Context;
use crate::print::{grouped, plain, table};

#[derive(Args)]
#[command(after_help = "Example: vppflow prices may.xlsx")]
pub struct Prices {
    /// CSV, TSV, xlsx, xls, JSON, or ENTSO-E's XML
    file: PathBuf,
    /// hubei, shandong, shanxi, guangdong, de-lu or nl [default: the one that the file points to]
    #[arg(long)]
    market: Option<Profile>,
    /// The auction that its prices are of, such as IDA1 [default: what the file says]
    #[arg(long)]
    product: Option<Product>,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    sides: SideFlags,
}

impl Prices {
    pub fn run(self, Context { out, .. }: &Context) -> Outcome {
        let options = self.sides.over(self.table.options(self.market.map(Market::from)));
        let file = read_all(&self.file, &Options { product: self.product, ..options })?;
        out.either(&file, || text(&file))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn text(file: &PriceFile) -> String {
    let notes: String = file.notes.iter().map(|note| plain(note) + "\n").collect();
    let energy = [
        ("Day-ahead", &file.day_ahead),
        ("Real-time", &file.real_time),
        ("Long", &file.real_time_long),
        ("Short", &file.real_time_short),
    ];
    let intraday = file.intraday.iter().map(|(product, days)| (product.as_str(), days));
    let energy = energy.into_iter().chain(intraday).map(|(name, days)| {
        let day = |it: &Series<Option<Price>>| (it.date, it.values.clone());
        row(name.into(), days.iter().map(day).collect())
    });
    let reserves = file.reserves.iter().flat_map(|(product, days)| {
        let figures = |all: &[Option<CapacityPrice>]| {
            Vec::from_iter(all.iter().map(|it| it.map(|price| Price::new(price.value()))))
        };
        let marginal = days.iter().map(|day| (day.date, figures(&day.marginal)));
        let average = days.iter().map(|day| (day.date, figures(&day.average)));
        [
            row(format!("{product} marginal"), marginal.collect()),
            row(format!("{product} average"), average.collect()),
        ]
    });
    let header = ["Prices", "From", "To", "Days", "Lowest", "Mean", "Highest"];
    format!("{notes}\n{}", table(header, energy.chain(reserves).flatten()))
}

fn row(name: String, days: Vec<(Date, Vec<Option<Price>>)>) -> Option<[String; 7]> {
    let known = days.iter().flat_map(|(_, values)| values.iter().flatten().copied());
    let figures = [known.clone().min()?, Price::mean(known.clone())?, known.max()?];
    let [lowest, mean, highest] = figures.map(|price| grouped(price.rounded_to(2)));
    let (from, to) = (days.first()?.0.to_string(), days.last()?.0.to_string());
    Some([name, from, to, days.len().to_string(), lowest, mean, highest])
}
