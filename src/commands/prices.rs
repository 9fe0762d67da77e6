use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::series::Series;
use vppflow_domain::units::Price;
use vppflow_files::prices::{PriceFile, read};

use super::Outcome;
use super::table_flags::TableFlags;
use crate::Context;
use crate::print::{grouped, plain, table};

#[derive(Args)]
#[command(after_help = "Example: vppflow prices may.xlsx")]
pub struct Prices {
    /// CSV, TSV, xlsx, xls, JSON, or ENTSO-E's XML
    file: PathBuf,
    /// hubei, shandong, shanxi, guangdong or de-lu [default: the one that the file points to]
    #[arg(long)]
    market: Option<Profile>,
    #[command(flatten)]
    table: TableFlags,
}

impl Prices {
    pub fn run(self, Context { out, .. }: &Context) -> Outcome {
        let file = read(&self.file, &self.table.options(self.market.map(Market::from)))?;
        out.either(&file, || text(&file))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn text(file: &PriceFile) -> String {
    let notes: String = file.notes.iter().map(|note| plain(note) + "\n").collect();
    let rows = [row("Day-ahead", &file.day_ahead), row("Real-time", &file.real_time)];
    let header = ["Prices", "From", "To", "Days", "Lowest", "Mean", "Highest"];
    format!("{notes}\n{}", table(header, rows.into_iter().flatten()))
}

fn row(name: &str, days: &[Series<Option<Price>>]) -> Option<[String; 7]> {
    let known = days.iter().flat_map(|day| day.values.iter().flatten().copied());
    let figures = [known.clone().min()?, Price::mean(known.clone())?, known.max()?];
    let [lowest, mean, highest] = figures.map(|price| grouped(price.rounded_to(2)));
    let (from, to) = (days.first()?.date.to_string(), days.last()?.date.to_string());
    Some([name.into(), from, to, days.len().to_string(), lowest, mean, highest])
}
