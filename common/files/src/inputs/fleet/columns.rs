//! The headings of the tables of resources, connections and trips.

use crate::inputs::records::fields::NumberKind::{
    Absorption, Cost, Count, Degrees, Duration, Energy, Level, Money, Output, Power, Ramp, Ratio,
};
use crate::inputs::records::fields::{CellKind, Field, Schema, field, figure};
use crate::words::Terms;

pub const RESOURCES: Schema = Schema {
    noun: "a resource",
    fields: &[RESOURCE, STORE, CHARGING, QUALIFIED, TRIP, CONNECTION_FIGURES],
    required: &["id", "unit_id", "kind", "max_mw", "cost_per_mwh"],
    has_limits: true,
};

pub const CONNECTIONS: Schema = Schema {
    noun: "a connection",
    fields: &[CONNECTION, CONNECTION_FIGURES],
    required: &["id"],
    has_limits: true,
};

pub const TRIPS: Schema = Schema {
    noun: "a trip",
    fields: &[TRAVELLER, TRIP],
    required: &["resource_id"],
    has_limits: true,
};

const KINDS: &[(&str, Terms)] = &[
    ("STORAGE", "storage|battery|bess|speicher|batterie|batteriespeicher|储能"),
    ("EV_FLEET", "evfleet|ev|depot|busdepot|电动汽车|充电桩"),
    ("FLEXIBLE_LOAD", "flexibleload|load|flexiblelast|可调负荷|柔性负荷"),
    ("PV", "pv|solar|solarpv|solarpark|photovoltaik|光伏"),
    ("GENERATOR", "generator|genset|chp|bhkw|kwk|发电机|发电机组|热电联产"),
];

#[rustfmt::skip]
pub const RESOURCE: &[Field] = &[
    field("id", CellKind::Id, "id|resource|resourceid|ressource|编号|资源编号|资源id"),
    field("unit_id", CellKind::UnitId, "unitid|unit|einheit|单元|单元编号|单元id|聚合单元"),
    field("kind", CellKind::Choice(KINDS), "kind|type|typ|art|类型|资源类型"),
    field("name", CellKind::Text, "name|bezeichnung|名称|资源名称"),
    field("owner", CellKind::Text, "owner|eigentümer|betreiber|业主|所有者"),
    field("owner_since", CellKind::Date, "ownersince|业主起始日期"),
    field("labels", CellKind::Tags, "labels|tags|标签"),
    field("connection_id", CellKind::Id, "connectionid|connection|gridconnection|gridconnectionid\
        |connectionpoint|feeder|transformer|netzanschluss|netzanschlusspunkt|anschluss|并网点"),
    figure("max_mw", Power, "max|maxpower|maximumpower|maxoutput|dischargepower|maxdischarge\
        |maxdischargepower|maxleistung|entladeleistung|最大功率|最大出力|放电功率|最大放电功率"),
    figure("min_mw", Absorption, "min|minpower|minimumpower|minleistung|最小功率"),
    figure("cost_per_mwh", Cost, "cost|marginalcost|variablecost|kosten|grenzkosten|成本|度电成本"),
    figure("charge_cost_per_mwh", Cost, "chargecost|chargingcost|chargingfee|chargefee|gridfee\
        |gridfees|gridfeeoncharging|gridfeesoncharging|feeoncharging|netzentgelt|ladekosten|充电成本"),
    figure("reliability_score", Ratio, "reliabilityscore|reliability|zuverlässigkeit|可靠性|可靠度"),
    figure("ramp_mw_per_minute", Ramp, "ramp|ramprate|maxramp|maxramprate|ramplimit|rampe|gradient\
        |leistungsgradient|爬坡率|爬坡速率"),
    figure("min_run_minutes", Duration, "minrun|minruntime|minimumrun|minimumruntime|minuptime\
        |minimumuptime|minontime|mindestlaufzeit|最小运行时间|最短运行时间"),
    figure("min_run_mw", Output, "minrun|minrunpower|minload|minimumload|minoutput|minimumoutput\
        |minstableload|minimumstableload|minstablegeneration|minimumstablegeneration|mindestlast\
        |mindestleistung|最小出力|最小技术出力"),
    figure("start_cost", Money, "startcost|startcosts|startupcost|startupcosts|coststart|startkosten\
        |anfahrkosten|启动成本|启动费用"),
    figure("max_call_minutes", Duration, "maxcall|maxcalltime|maxcallduration|maxduration\
        |maximumduration|maxruntime|maximumruntime|maxshedtime|maxdauer|maxabrufdauer\
        |最长持续时间|最大持续时间|最长响应时间"),
    figure("min_rest_minutes", Duration, "minrest|minimumrest|rest|resttime|minresttime\
        |minimumresttime|mindowntime|minimumdowntime|minofftime|minpause|mindestpause\
        |mindeststillstandszeit|最小停机时间|最短间隔时间"),
    figure("latitude", Degrees, "latitude|lat|latitudedeg|latituden|breitengrad|纬度"),
    figure("longitude", Degrees, "longitude|lon|lng|long|longitudedeg|longitudee|längengrad|经度"),
];

#[rustfmt::skip]
pub const STORE: &[Field] = &[
    figure("capacity_mwh", Energy, "capacity|storagecapacity|batterycapacity|usablecapacity\
        |kapazität|容量|额定容量|储能容量"),
    figure("min_mwh", Level, "min|minsoc|minimumsoc|socmin|minlevel|mindeststand|最低电量|最小电量"),
    figure("initial_mwh", Level, "initial|initialsoc|initiallevel|anfangsstand|初始电量|初始soc"),
    figure("final_mwh", Level, "final|finalsoc|finallevel|endstand|期末电量"),
    figure("charge_efficiency", Ratio, "chargeefficiency|chargingefficiency|ladewirkungsgrad|充电效率"),
    figure("discharge_efficiency", Ratio, "dischargeefficiency|dischargingefficiency\
        |entladewirkungsgrad|放电效率"),
    figure("round_trip_efficiency", Ratio, "roundtripefficiency|roundtrip|rte|gesamtwirkungsgrad\
        |zykluswirkungsgrad|循环效率|往返效率|综合效率"),
    figure("max_cycles_per_day", Count, "maxcyclesday|cyclesday|maximumcyclesday|dailycycles\
        |maxdailycycles|cyclelimitday|zyklentag|maxzyklentag|vollzyklentag|日循环次数|日最大循环次数"),
];

/// Other ways to say `min_mw`, `min_rest_minutes` or `charge_efficiency`.
#[rustfmt::skip]
const CHARGING: &[Field] = &[
    figure("charge_mw", Power, "charge|chargepower|chargingpower|maxcharge|maxchargepower\
        |maxchargingpower|ladeleistung|maxladeleistung|充电功率|最大充电功率"),
    figure("recovery_minutes", Duration, "recovery|recoverytime|erholung|erholungszeit\
        |regenerationszeit|恢复时间"),
    figure("efficiency", Ratio, "efficiency|wirkungsgrad|效率"),
];

/// What a resource is qualified for. `reserves` takes any product, as in `FCR=8; MFRR_UP=5`.
#[rustfmt::skip]
const QUALIFIED: &[Field] = &[
    field("reserves", CellKind::Text, "reserves"),
    figure("fcr_mw", Power, "fcr|reservesfcr|qualifiedfcr|fcrqualified|prl"),
    figure("afrr_up_mw", Power, "afrrup|reservesafrrup|qualifiedafrrup|afrrupqualified|afrrpos\
        |afrrpositive|srlpos"),
    figure("afrr_down_mw", Power, "afrrdown|reservesafrrdown|qualifiedafrrdown|afrrdownqualified\
        |afrrneg|afrrnegative|srlneg"),
];

const TRAVELLER: &[Field] = &[field(
    "resource_id",
    CellKind::Id,
    "resourceid|resource|id|depot|ressource|资源|资源编号|编号",
)];

#[rustfmt::skip]
pub const TRIP: &[Field] = &[
    field("from", CellKind::TimeOfDay, "from|von"),
    field("until", CellKind::TimeOfDay, "until|bis"),
    field("departure", CellKind::TimeOfDay, "departure|departuretime|departs|leaves|awayfrom|tripfrom\
        |tripsfrom|abfahrt|abfahrtszeit|出发时间|出车时间"),
    field("arrival", CellKind::TimeOfDay, "arrival|arrivaltime|arrives|return|returns|returntime|back\
        |awayuntil|tripuntil|tripsuntil|ankunft|ankunftszeit|rückkehr|返回时间|回场时间"),
    figure("ready_mwh", Level, "ready|tripready|tripsready|departure|atdeparture|departuresoc\
        |socatdeparture|neededatdeparture|requiredatdeparture|abfahrt|出发电量"),
    figure("uses_mwh", Level, "uses|use|used|trip|tripuses|tripsuses|tripenergy|usedtrip|usetrip\
        |tripconsumption|consumptiontrip|fahrverbrauch|行程耗电量"),
    figure("arrival_mwh", Level, "arrival|atarrival|onarrival|arrivalsoc|socatarrival|soconarrival\
        |ankunft|返回电量"),
    field("weekdays", CellKind::Weekdays, "weekdays|days|tripdays|tripsweekdays|operatingdays\
        |wochentage|星期"),
];

#[rustfmt::skip]
const CONNECTION: &[Field] = &[
    field("id", CellKind::Id, "id|connection|connectionid|gridconnection|netzanschluss|anschluss|编号|并网点"),
    field("parent", CellKind::Id, "parent|parentid|parentconnection|upstream|übergeordnet|上级"),
    figure("connection_mw", Power, "limit|capacity|rating|max|maxpower|leistung|容量"),
];

#[rustfmt::skip]
const CONNECTION_FIGURES: &[Field] = &[
    figure("connection_mw", Power, "connection|gridconnection|connectionlimit|connectioncapacity\
        |gridconnectionlimit|gridconnectioncapacity|gridlimit|netzanschluss|anschlussleistung\
        |netzanschlussleistung|并网容量"),
    figure("export_mw", Power, "export|exportlimit|maxexport|exportcapacity|gridexportlimit|feedlimit\
        |einspeisung|einspeisegrenze|einspeiseleistung|上网限额"),
    figure("import_mw", Power, "import|importlimit|maximport|importcapacity|gridimportlimit|bezug\
        |bezugsgrenze|bezugsleistung|下网限额"),
    figure("load_mw", Power, "load|siteload|baseload|last|grundlast|负荷|基础负荷"),
    figure("retail_price_per_mwh", Cost, "retailprice|retailtariff|tariff|strompreis|arbeitspreis\
        |bezugspreis|零售电价"),
];
