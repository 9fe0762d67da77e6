//! The fields that settle what a table leaves open. A reader's errors name each by its flag.

use vppflow_domain::kind::Kind;
use vppflow_domain::market::Market;
use vppflow_files::Options;

use crate::error::PageError;
use crate::filled::Filled;
use crate::form::{Control, Field};
use crate::language::Language;

/// It is taken only as a file, since a text would be read as a path on the console's machine.
const LAYOUT: &str = "layout";

pub fn fields(t: Language, kind: Kind) -> (&'static str, Vec<Field>) {
    let text = |name, english, chinese| Field::new(name, t.pick(english, chinese), Control::Text);
    let tick = |name, english, chinese| Field::new(name, t.pick(english, chinese), Control::Tick);
    let choice = |name, english, chinese, values: &[(&str, &'static str, &'static str)]| {
        let named = values
            .iter()
            .map(|&(value, english, chinese)| (value.into(), t.pick(english, chinese).into()));
        let all = [(String::new(), t.pick("As the file shows", "按文件判断").into())]
            .into_iter()
            .chain(named);
        Field::new(name, t.pick(english, chinese), Control::Choice(all.collect()))
    };
    let is_traded = matches!(kind, Kind::Award | Kind::Trade | Kind::Activation | Kind::Metering);
    let has_prices = is_traded || kind == Kind::Prices;
    let has_quantities = is_traded || kind == Kind::SiteReadings;
    let has_dates = kind != Kind::Resources;
    let has_times = has_dates && kind != Kind::ReserveAward;
    let signs = [("delivery", "Delivery", "上网"), ("consumption", "Consumption", "用电")];
    let orders = [
        ("dmy", "Day first", "日在前"),
        ("mdy", "Month first", "月在前"),
        ("ymd", "Year first", "年在前"),
    ];
    let ends = [("start", "Its start", "起点"), ("end", "Its end", "终点")];
    let all = [
        (has_prices, text("column", "Column of the price", "电价所在列")),
        (
            matches!(kind, Kind::Prices | Kind::Metering),
            text("real-time-column", "Column of the real-time price", "实时电价所在列"),
        ),
        (has_prices || kind == Kind::ReserveAward, text("unit", "Unit of the price", "电价单位")),
        (has_quantities, text("quantity-column", "Column of the quantity", "电量所在列")),
        (has_quantities, text("quantity-unit", "Unit of the quantity", "电量单位")),
        (has_quantities, choice("positive", "A positive quantity is", "正值表示", &signs)),
        (
            matches!(kind, Kind::Metering | Kind::SiteReadings),
            text("resource", "Whose readings they are", "读数所属资源"),
        ),
        (
            has_dates,
            Field::new(
                "date",
                t.pick("The day, if it has no dates", "日期（文件无日期时）"),
                Control::Date,
            ),
        ),
        (has_dates, choice("date-order", "Order of a date", "日期顺序", &orders)),
        (has_times, choice("labels", "A time names its interval by", "时刻表示时段的", &ends)),
        (has_times, text("interval", "Minutes in a row", "每行分钟数")),
        (has_times, text("time-zone", "Time zone", "时区")),
        (
            true,
            choice(
                "decimal",
                "Decimal mark",
                "小数点",
                &[("point", "1.5", "1.5"), ("comma", "1,5", "1,5")],
            ),
        ),
        (true, text("sheet", "Sheet", "工作表")),
        (true, text("encoding", "Encoding", "文本编码")),
        (
            kind == Kind::SiteReadings,
            tick(
                "cumulative",
                "They are running totals (--cumulative)",
                "读数为累计值（--cumulative）",
            ),
        ),
        (
            kind == Kind::SiteReadings,
            tick(
                "event",
                "Keep these days out of baselines (--event)",
                "这些日期不计入基线（--event）",
            ),
        ),
        (
            has_times,
            Field::new(LAYOUT, t.pick("A layout of your own", "自定义表格布局"), Control::File),
        ),
    ];
    let with_flag = |field: Field| {
        let flag = format!("--{}", field.name);
        field.hint(flag)
    };
    let heading = t.pick(
        "How to read it (an ordinary file needs none of these)",
        "读取方式（普通文件无需设置）",
    );
    (heading, all.into_iter().filter(|it| it.0).map(|it| with_flag(it.1)).collect())
}

/// Those that only some markets need: the product, and the columns of two imbalance prices.
pub fn of_the_market(t: Language, kind: Kind, market: &Market) -> (Option<Field>, Vec<Field>) {
    let is_reserve = matches!(kind, Kind::ReserveAward | Kind::Activation);
    let products =
        market.products.iter().filter(|(_, rules)| rules.reserve.is_some() == is_reserve);
    let products = Vec::from_iter(products.map(|(it, _)| (it.to_string(), it.to_string())));
    let is_asked =
        !products.is_empty() && (is_reserve || matches!(kind, Kind::Award | Kind::Prices));
    let own = match is_reserve {
        true => t.pick("As the file shows", "按文件判断"),
        false => t.pick("Day-ahead, or as the file shows", "日前，或按文件判断"),
    };
    let choices = Control::Choice([vec![(String::new(), own.into())], products].concat());
    let product = Field::new("product", t.pick("Product", "交易品种"), choices).hint("--product");
    let sides = [
        ("long-column", t.pick("Column of the long price", "正偏差电价所在列")),
        ("short-column", t.pick("Column of the short price", "负偏差电价所在列")),
    ];
    let sides = sides.into_iter().filter(|_| kind == Kind::Prices && market.dual_imbalance_prices);
    let side = |(name, label)| Field::new(name, label, Control::Text).hint(format!("--{name}"));
    (is_asked.then_some(product), sides.map(side).collect())
}

pub fn options(form: &Filled) -> Result<Options, PageError> {
    Ok(Options {
        column: form.parsed("column")?,
        real_time_column: form.parsed("real-time-column")?,
        long_column: form.parsed("long-column")?,
        short_column: form.parsed("short-column")?,
        product: form.parsed("product")?,
        unit: form.parsed("unit")?,
        quantity_column: form.parsed("quantity-column")?,
        quantity_unit: form.parsed("quantity-unit")?,
        positive: form.parsed("positive")?,
        resource: form.parsed("resource")?,
        date: form.parsed("date")?,
        date_order: form.parsed("date-order")?,
        labels: form.parsed("labels")?,
        interval_minutes: form.parsed("interval")?,
        time_zone: form.parsed("time-zone")?,
        decimal: form.parsed("decimal")?,
        sheet: form.parsed("sheet")?,
        encoding: form.parsed("encoding")?,
        cumulative: form.text("cumulative").is_some(),
        event: form.text("event").is_some(),
        layout: form.file(LAYOUT).map(|it| it.display().to_string()),
        ..Options::default()
    })
}

/// The same for a file of prices, as a command's arguments.
pub fn flags(form: &Filled) -> Vec<String> {
    let (_, all) = fields(Language::English, Kind::Prices);
    let value = |name| match name {
        LAYOUT => form.file(name).map(|it| it.display().to_string()),
        _ => form.text(name).map(str::to_owned),
    };
    all.iter().filter_map(|it| Some(format!("--{}={}", it.name, value(it.name)?))).collect()
}
