use std::iter::successors;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use vppflow_domain::id::Token;
use vppflow_domain::product::Product;
use vppflow_domain::units::Money;
use vppflow_files::reconcile::{self, Books};
use vppflow_files::{Options, Sign};
use vppflow_pipeline::views::{Request, Status, View};

use super::Outcome;
use super::query::Reach;
use super::table_flags::TableFlags;
use crate::Context;
use crate::print::books;

#[derive(Args)]
#[command(after_help = "Example: vppflow reconcile my-pool statement-march.xlsx\n\
                        It exits with 1 if a day differs by more than rounding.")]
pub struct Reconcile {
    pool: Token,
    /// The exchange's statement: a table with an amount for each interval, or for each day
    file: PathBuf,
    /// The statement has only this product, such as FCR, DAY_AHEAD or IMBALANCE; give it again for another [default: all]
    #[arg(long, value_name = "NAME")]
    product: Vec<Product>,
    /// Amounts this near count as the same
    #[arg(long, value_name = "AMOUNT", default_value = "0")]
    tolerance: Money,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    table: TableFlags,
    /// The column of the amounts; give it again for columns to add up
    #[arg(long, value_name = "COLUMN")]
    amount_column: Vec<String>,
    /// The unit of energies whose headings name none
    #[arg(long, value_name = "W|kW|MW|Wh|kWh|MWh")]
    quantity_unit: Option<String>,
    /// What a positive amount is for the pool [default: income]
    #[arg(long, value_name = "income|cost")]
    positive: Option<Sign>,
}

impl Reconcile {
    pub async fn run(self, context: &Context) -> Outcome {
        let remote = self.reach.pool(context, self.pool).await?;
        let Status { settings, .. } = remote.one(View::Status, Request::default()).await?;
        let options = Options {
            amount_columns: self.amount_column,
            quantity_unit: self.quantity_unit,
            sign: self.positive,
            ..self.table.options(Some(settings.market.clone()))
        };
        let statement = reconcile::read(&self.file, &options)?;

        let (first, last) = statement.dates().into_inner();
        let months = successors(Some(first.month()), |month| Some(month.next()));
        let mut settlements = Vec::new();
        for month in months.take_while(|&month| month <= last.month()) {
            let request = Request { month: Some(month), ..Request::default() };
            settlements.extend(remote.typed(View::Settlements, request).await?);
        }
        let ledger = remote.typed(View::Ledger, Request::default()).await?;
        let books = Books { market: &settings.market, settlements: &settlements, ledger: &ledger };
        let only = self.product.into_iter().collect();
        let result = statement.compare_products(books, &only, self.tolerance)?;

        context.out.either(&result, || books::reconciliation(&result, &settings.market))?;
        Ok(if result.agrees { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
