//! The files that people write: messages in TOML, markets, templates, gateways and scenarios.

use serde_json::Value;
use vppflow_alerts::Template;
use vppflow_domain::kind::Kind;
use vppflow_files::message::{self, Stamp};
use vppflow_gateway::Site;
use vppflow_sim::history;

use crate::{Parser, checkout, files, saved, texts};

pub const PARSERS: &[Parser] = &[
    Parser { name: "message", samples: messages, check: message, cases: 1_000 },
    Parser { name: "market", samples: markets, check: market, cases: 500 },
    Parser { name: "template", samples: templates, check: template, cases: 2_000 },
    Parser { name: "gateway", samples: gateways, check: gateway, cases: 100 },
    Parser { name: "scenario", samples: scenarios, check: scenario, cases: 500 },
    Parser { name: "map", samples: maps, check: map, cases: 100 },
];

fn messages() -> Vec<Vec<u8>> {
    files(&[
        "examples/battery.toml",
        "examples/my-pool/envelope.toml",
        "examples/my-pool/award.json",
    ])
}

/// TOML becomes JSON, and a stamp changes the id alone.
fn message(bytes: &[u8]) -> bool {
    let read = |id: Option<&str>| {
        let stamp = Stamp { id: id.map(|id| id.parse().unwrap()), received_at: None };
        message::read(&saved("message.toml", bytes), Kind::Envelope, &stamp).ok().flatten()
    };
    let Some(body) = read(None) else { return false };
    let Ok(mut expected) = serde_json::from_str::<Value>(&body) else {
        assert!(body.trim_start().starts_with('{'), "{body}");
        return false;
    };
    expected["id"] = "new".into();
    assert_eq!(serde_json::from_str::<Value>(&read(Some("new")).unwrap()).unwrap(), expected);
    true
}

fn markets() -> Vec<Vec<u8>> {
    let own = "[market]\ntime_zone = \"Europe/Berlin\"\ncurrency = 'EUR'\nbid_time = \"09:00\"\n\
               max_bid_price_per_mwh = 4_000.5\ninterval_minutes = 0x1e";
    [files(&["examples/my-pool/pool.toml"]), texts([own, r#"{"market": "de-lu"}"#])].concat()
}

fn market(bytes: &[u8]) -> bool {
    let Ok(market) = history::read_market(&saved("market.toml", bytes)) else { return false };
    let minutes = market.day("2026-01-15".parse().unwrap()).intervals()
        * usize::from(market.interval_minutes);
    assert!((22 * 60..=26 * 60).contains(&minutes), "{minutes}");
    true
}

fn templates() -> Vec<Vec<u8>> {
    let nested = r#"{"a": [{"b": "{{ count }} {{state}}, {{severity}}: {{text}}"}], "all": false}"#;
    [files(&["examples/webhook.json"]), texts([nested])].concat()
}

fn template(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let is_taken = text.parse::<Template>().is_ok();
    if is_taken {
        assert!(serde_json::from_str::<Value>(&text).unwrap().to_string().contains("text"));
    }
    is_taken
}

const SECRET: &str = "HUSHhushHUSHhushHUSHhushHUSHhush";

fn gateways() -> Vec<Vec<u8>> {
    let unit = format!("[units.a]\nurl = \"https://u:p@a.example/in?k=1\"\nsecret = \"{SECRET}\"");
    let http = texts([format!("pool = \"p\"\nattempts = 5\ntimeout_seconds = 10\n{unit}")]);
    [http, files(&["examples/devices.toml"])].concat()
}

fn maps() -> Vec<Vec<u8>> {
    files(&["examples/maps/battery.toml"])
}

fn map(bytes: &[u8]) -> bool {
    let device = "pool = 'p'\n[units.a.modbus.b]\naddress = 'h'\nmap = 'm'\nmax_mw = 2\n\
                  min_mw = -2\ncapacity_mwh = 4\nfallback = 0";
    Site::from_toml(device, &|_| Ok(String::from_utf8_lossy(bytes).into())).is_ok()
}

fn gateway(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let read = Site::from_toml(&text, &|_| Ok(String::from_utf8_lossy(&maps()[0]).into()));
    // Anywhere else it is a name, or the value of a field that is no secret.
    if text.matches("HUSHhush").count() == 4
        && text.contains(&format!("\nsecret = \"{SECRET}\""))
        && !text.contains("'''")
    {
        assert!(!format!("{read:?}").contains(SECRET), "{read:?}");
    }
    read.is_ok()
}

fn scenarios() -> Vec<Vec<u8>> {
    let drills = ["battery-trips", "clock-change", "meter-correction", "price-spike"];
    let drills = drills.map(|name| format!("examples/drills/{name}.yaml"));
    files(&drills.each_ref().map(String::as_str))
}

fn scenario(bytes: &[u8]) -> bool {
    thread_local!(static PLANT: () = for file in checkout().join("examples/drills/plant").read_dir().unwrap() {
        let file = file.unwrap();
        saved(&format!("plant/{}", file.file_name().display()), &std::fs::read(file.path()).unwrap());
    });
    PLANT.with(|()| {});
    let read = vppflow_scenario::load(&[saved("scenario.yaml", bytes)]);
    for fault in read.as_ref().err().into_iter().flatten() {
        assert!(fault.to_string().starts_with('/'), "it names no file: {fault}");
    }
    read.is_ok()
}
