use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::kind::Kind;
use vppflow_domain::product::Product;
use vppflow_files::message::{self, Stamp};
use vppflow_files::{Options, Positive, inputs};
use vppflow_pipeline::views::{Request, Status, View};

use super::Outcome;
use super::actor::Act;
use super::query::Reach;
use super::table_flags::{SideFlags, TableFlags};
use crate::Context;
use crate::print::wrong_usage;

#[derive(Args)]
#[command(after_help = "Example: vppflow send my-pool resources fleet.xlsx")]
pub struct Send {
    pool: Token,
    #[arg(value_parser = PossibleValuesParser::new(Kind::ALL.map(|kind| kind.to_string())).try_map(|name| name.parse::<Kind>()))]
    kind: Kind,
    /// JSON, TOML, or a table of prices, awards, contracts, trades, reserve, activations, meter or site readings, resources, power forecasts, availability or adjustments; - is standard input
    file: PathBuf,
    /// The input's id [default: the file's own; for a table, one made from its content]
    #[arg(long)]
    id: Option<Id>,
    /// What a bid, an award, an activation or a table of prices is for, such as IDA1 or FCR [default: the file's own]
    #[arg(long)]
    product: Option<Product>,
    #[command(flatten)]
    act: Act,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    sides: SideFlags,
    #[command(flatten)]
    quantities: QuantityFlags,
}

#[derive(Default, PartialEq, Args)]
struct QuantityFlags {
    /// The column of a deal's, a meter's or a forecast's quantity
    #[arg(long, value_name = "COLUMN")]
    quantity_column: Option<String>,
    /// Its unit
    #[arg(long, value_name = "W|kW|MW|Wh|kWh|MWh")]
    quantity_unit: Option<String>,
    /// What a positive quantity stands for
    #[arg(long, value_name = "delivery|consumption")]
    positive: Option<Positive>,
    /// For metering, site_readings and power_forecast: the one resource to read, or whose table it is
    #[arg(long, value_name = "ID")]
    resource: Option<Id>,
    /// For site_readings: they are those of a register, whatever their heading
    #[arg(long)]
    cumulative: bool,
    /// For site_readings: keep these days out of baselines
    #[arg(long)]
    event: bool,
}

impl QuantityFlags {
    fn over(self, options: Options) -> Options {
        let Self { quantity_column, quantity_unit, positive, resource, cumulative, event } = self;
        Options { quantity_column, quantity_unit, positive, resource, cumulative, event, ..options }
    }
}

impl Send {
    pub async fn run(self, context: &Context) -> Outcome {
        let Self { pool, kind, file, id, product, act, reach, table, sides, quantities } = self;
        let actor = act.actor(context)?;
        let stamp = Stamp { id, received_at: actor.at };
        let message = message::read_in(table.encoding, &file, kind, &stamp)?;
        let is_for_tables = !table.suit_a_message()
            || sides != SideFlags::default()
            || quantities != QuantityFlags::default();
        if message.is_some() && is_for_tables {
            return Err(wrong_usage(
                "the file is a message, which is sent as it is: the flags for tables do not apply",
            ));
        }
        let remote = reach.pool(context, pool).await?;
        let bodies = match message {
            Some(body) => match &product {
                Some(product) => vec![message::for_product(&body, kind, product)?],
                None => vec![body],
            },
            None => {
                let Status { settings, .. } = remote.one(View::Status, Request::default()).await?;
                let options = sides.over(quantities.over(table.options(Some(settings.market))));
                let mut options = Options { product, ..options };
                if kind == Kind::Availability {
                    let all: Vec<Value> = remote.typed(View::Resources, Request::default()).await?;
                    options
                        .sites
                        .extend(all.iter().filter_map(|it| it["id"].as_str()?.parse().ok()));
                }
                let mut table = inputs::read(&file, kind, &options)?;
                table.notes.iter().try_for_each(|note| context.out.note(note))?;
                let lacks_author = |body: &&mut Value| {
                    matches!(kind, Kind::Adjustment | Kind::Bid) && body["by"].is_null()
                };
                for body in table.bodies.iter_mut().filter(lacks_author) {
                    body["by"] = json!(actor.name(&remote).await?);
                }
                stamp.on_parts(kind, table.bodies)
            }
        };
        for (sent, body) in (1..).zip(&bodies) {
            if actor.send(&remote, kind, body).await? != ExitCode::SUCCESS {
                if sent < bodies.len() {
                    eprintln!(
                        "  That was part {sent} of {}. The rest were not sent.",
                        bodies.len()
                    );
                }
                return Ok(ExitCode::FAILURE);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
