//! A trader's whole day in a live pool, at a browser alone, on the simulated plant.

use std::fs;
use std::time::Instant;

use serde_json::json;
use vppflow_devices::{Fault, Kind as Plant, Layout, Machine};
use vppflow_domain::kind::Kind;
use vppflow_domain::time::{Date, TimeZone};
use vppflow_sim::live::{Devices, Member, Protocol};
use vppflow_test_support::{PATIENCE, Process, finish, nats_server};

use crate::browser::Browser;
use crate::site::*;

/// The pool's clocks show 14:00 this long after it is founded. A day's first plan starts with an
/// interval, and must be approved by then.
const SECONDS_TO_TWO: i64 = 45;
const FLEET: &str = "\
id,unit_id,kind,max_mw,min_mw,cost_per_mwh,capacity_mwh,initial_mwh,final_mwh,round_trip_efficiency,Grid connection (kW)
battery-1,battery-1,STORAGE,3,-3,10,12,9,0,90%,4000
battery-2,battery-2,STORAGE,3,-3,40,12,9,0,90%,3500
";

struct Desk<'a> {
    site: &'a Site,
    browser: &'a Browser,
}

impl Desk<'_> {
    fn open(&self, page: &str) {
        self.browser.open(&format!("{}/pools/north{page}", self.site.url));
    }

    fn choose(&self, name: &str, content: &str) {
        let path = self.site.server().path(name);
        fs::write(&path, content).unwrap();
        self.browser.fill("//input[@type='file']", path.to_str().unwrap());
    }

    /// From an upload's form to its preview.
    fn preview(&self, name: &str, content: &str) {
        self.choose(name, content);
        self.browser.press("Preview");
        self.browser.sees(&format!("How {name} was read"));
    }

    fn send(&self) {
        self.browser.press("Sign and send");
        self.browser.has("//main[not(@data-form)]");
    }

    fn upload(&self, kind: &str, content: &str) {
        self.open(&format!("/forms/upload?kind={kind}"));
        self.preview(&format!("{kind}.csv"), content);
        self.send();
    }

    fn approve(&self) {
        self.browser.confirm("Approve");
        self.browser.sees("See the day");
    }

    /// Follows the link or presses the button beside that gate on Now.
    fn at_gate(&self, gate: &str, label: &str) {
        self.open("");
        self.browser
            .follow(&format!("//li[.//a[starts-with(., '{gate}')]]//*[text() = '{label}']"));
    }
}

/// It sells that much from 14:00 to 16:00, at 400.
fn award(date: Date, mwh: u32) -> String {
    let cells = |hour| format!("{},400", if (14..16).contains(&hour) { mwh } else { 0 });
    hourly("awarded_mwh,clearing_price_per_mwh", [date], cells)
}

#[test]
fn a_whole_live_day_needs_no_terminal() {
    let (Some(site), Some(browser)) = (Site::start(), Browser::start()) else { return };
    let (desk, server) = (Desk { site: &site, browser: &browser }, site.server());
    let load = Machine::new(Plant::Load, 4.0);
    let fleet = [
        Member::battery("battery-1", 3.0, Layout::SunSpec, 10),
        Member::battery("battery-2", 3.0, Layout::Maker, 40),
        Member {
            id: "cold-store".into(),
            machine: load,
            protocol: Protocol::Mqtt,
            cost_per_mwh: 200,
        },
    ];
    let (dir, broker) = (server.path(""), nats_server().unwrap());
    let devices = server.runtime.block_on(Devices::start("north", &fleet, &dir, &broker)).unwrap();
    let powers = || fleet.each_ref().map(|it| it.machine.mw());
    let until = |what: &str, holds: &dyn Fn([f64; 3]) -> bool| {
        let started = Instant::now();
        while !holds(powers()) {
            assert!(started.elapsed() < PATIENCE, "{what}: {:?}", powers());
            // It takes a round trip, and shows that the console answers meanwhile.
            browser.has("//h1");
        }
    };

    // An installer founds the pool with its people's keys, and sets up the gateway.
    let two = now().plus_seconds(SECONDS_TO_TWO).instant().as_second() % 86_400;
    let offset = (14 * 3_600 - two + 43_200).rem_euclid(86_400) - 43_200;
    let zone = TimeZone::fixed(offset as i32).unwrap();
    let market = json!({
        "profile": "hubei", "time_zone": zone, "interval_minutes": 60,
        "gate_closure_time": "16:00", "award_time": "18:00", "metering_time": "17:00",
    });
    let person = |id| json!({"id": id, "kind": "HUMAN", "roles": ["ops-lead", "admin"], "public_key": key(id).public_key()});
    let people = [person(ADMIN), person(LEAD)];
    site.send("north", Kind::Pool, json!({"id": "north", "mode": "LIVE", "market": market, "policy": {"auto_bid": false}, "people": people}));
    let today = zone.date_at(now());

    browser.sign_in(&site.url, LEAD);
    browser.press("Upload a fleet");
    desk.preview("fleet.csv", FLEET);
    browser.has("//tr[td = 'battery-2' and td = 'Storage' and td = '12']");
    desk.send();
    browser.press("Add a resource");
    let typed =
        [("id", "cold-store"), ("unit_id", "cold-store"), ("max_mw", "4"), ("cost_per_mwh", "200")];
    browser.fill("//select[@name='kind']", "Flexible");
    typed.iter().for_each(|(name, text)| browser.fill(&format!("//input[@name='{name}']"), text));
    browser.press("Preview");
    browser.has("//tr[td = 'Flexible load']");
    desk.send();

    fs::write(
        server.path("gateway.toml"),
        format!("pool = \"north\"\npoll_seconds = 1\nreport_seconds = 3\n{}", devices.tables),
    )
    .unwrap();
    let arguments = ["gateway", "gateway.toml", "--attached", "--dir", "gateway", "--log", "error"];
    let gateway = Process::start(server.vppflow().args(arguments));
    desk.open("");
    browser.has("//tr[td/a = 'battery-1' and td = '75%']");

    // Today's award comes first, since its plan is about to start.
    desk.upload("award", &award(today, 4));
    desk.at_gate("Plan for", "Decide");
    desk.approve();

    let history = (1..=14).rev().map(|back| today.plus_days(1 - back));
    desk.upload(
        "prices",
        &hourly("day_ahead_price_per_mwh", history, |hour| {
            (if (14..16).contains(&hour) { 400 } else { 100 }).to_string()
        }),
    );
    desk.at_gate("Bid for", "Make the bid");
    browser.follow("//dialog[@open]//button[. = 'Make the bid']");
    browser.press("Decide");
    desk.approve();
    desk.open("");
    let download = "//section[@id='gates']//a[. = 'Download']";
    browser.has(download);
    let fetch = "return fetch(document.querySelector('[href*=xlsx]').href.replace('xlsx', 'csv')).then((it) => it.text())";
    let tomorrow = today.plus_days(1).to_string();
    finish(server.vppflow().args(["export", "north", &tomorrow, "bid.csv"]), "").success();
    assert_eq!(
        browser.run(fetch, &json!(null)),
        fs::read_to_string(server.path("bid.csv")).unwrap()
    );
    desk.at_gate("Award for", "Upload");
    desk.preview("result.csv", &award(today.plus_days(1), 3));
    // 3 MWh in 2 of 24 hours.
    browser.has("//tr[td = '24 / 24' and td = '0.25' and td = '3']");
    browser.check_page("upload");
    desk.send();
    browser.check_page("day");
    desk.at_gate("Plan for", "Decide");
    desk.approve();

    desk.open("");
    until("the cheapest deliver", &|it| it == [3.0, 1.0, 0.0]);
    browser.has("//section[@id='services']//li[contains(., 'Gateway') and span = 'Running']");
    // The hour has only begun, and its power shows already.
    browser.has("//section[@id='units']//tr[td/a = 'battery-1' and number(td[4]/text()) > 2]");
    fleet[0].machine.inject(Some(Fault::Trip));
    // The open page shows it by itself.
    browser.has("//section[@id='units']//tbody/tr[1][td/a = 'battery-1' and td/span = 'Fault']");
    browser.sees("Waiting for a decision");
    browser.check_page("now-tripped");
    browser.follow("//main//a[starts-with(., 'Waiting for a decision')]");
    browser.has("//article[1]//h2[contains(., 'battery-1')]");
    browser.check_page("inbox");
    desk.approve();
    browser.check_page("proposal");
    until("the others cover", &|it| matches!(it, [0.0, 3.0, (1.0..)]));

    desk.open("");
    browser.press("A resource has a fault");
    browser.fill("//textarea", "The fitter is on the way.");
    browser.confirm("Acknowledge");
    browser.has(&format!("//p[b = '{LEAD}' and q = 'The fitter is on the way.']"));
    browser.check_page("alerts");
    browser.press("A resource has a fault");
    browser.has("//section[@id='faults']//li[contains(., 'it goes on')]");
    browser.check_page("resource");
    desk.open("/resources");
    browser.has("//tr[td/a = 'battery-1' and td/span = 'Fault']");
    desk.open("/operations");
    browser.has("//main//p[a = 'A resource has a fault' and contains(., 'battery-1')]");

    desk.open("");
    browser.has("//section[@id='services']//span[. = 'Running']");
    browser.check_page("now");
    browser.press("battery-2");
    browser.confirm("Halt this unit");
    browser.sees("This unit was halted by");
    assert_eq!(fleet[1].machine.mw(), 0.0);
    assert!(fleet[2].machine.mw() >= 1.0, "the load was stopped too");
    desk.open("/inbox");
    browser.has("//article[1]//h2[contains(., 'battery-2')]");
    desk.approve();
    until("the load covers alone", &|it| it == [0.0, 0.0, 4.0]);

    // Yesterday sold 2 × 4 MWh at 400. It delivered 3 of each 4, and bought the rest back at 500.
    let yesterday = today.plus_days(-1);
    desk.upload("award", &award(yesterday, 4));
    desk.at_gate("Meter readings", "Upload");
    let metered = |hour| format!("{},500", if (14..16).contains(&hour) { 3 } else { 0 });
    desk.preview("meter.csv", &hourly("metered_mw,actual_price_per_mwh", [yesterday], metered));
    desk.send();
    browser.has("//div[dt = 'Settled']/dd[starts-with(., '2,200.00')]");

    for page in [
        "units",
        "units/battery-2",
        "loadings",
        "resources",
        "envelopes",
        "control",
        "days",
        "ledger",
        "statements",
        "operations",
        "rejected",
        "backtests",
        "forms/envelope",
        "forms/resource?id=battery-1",
        "forms/outage?id=battery-1",
        "forms/connection",
    ] {
        desk.open(&format!("/{page}"));
        browser.check_page(&page.split('?').next().unwrap().replace('/', "-"));
    }
    desk.open("?language=zh-Hans");
    drop(gateway);
    browser.sees("有网关未在运行");
    browser.has("//section[@id='units']//tr[td/a = 'battery-2' and td/span = '已停止']");
    browser.check_page("now-chinese");
    finish(server.vppflow().args(["audit", "north"]), "").success();
}
