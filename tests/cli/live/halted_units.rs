//! A halt that names a unit, through a real server and a real gateway.

use std::fs;

use vppflow_test_support::{Process, Server, Units, finish};

use super::on_a_server::Site;
use super::*;

/// Tomorrow's 12 MW are commanded: 10 of `u1`, and 2 of `u2`.
struct Plant {
    gateway: Option<Process>,
    worker: Option<Process>,
    units: Units,
    site: Site,
}

impl Plant {
    fn start() -> Option<Self> {
        let server = Server::start()?;
        let worker = Some(server.worker("w", &["--shards", "1"]));
        let policy = json!({"auto_bid": false, "shortfall_tolerance_mwh": "999"});
        let (site, units) = (Site::set_up(server, policy, json!({})), Units::start());
        let file = units.gateway_file(POOL, &["u1", "u2"]);
        fs::write(site.server.path("gateway.toml"), file).unwrap();
        let bid = json!({"market_date": site.tomorrow});
        site.run(&format!("send {POOL} bid_request - --id b"), &bid);
        site.run(&format!("send {POOL} award - --id a"), &award(&site.tomorrow, "3"));
        let mut plant = Self { gateway: None, worker, units, site };
        plant.start_gateway();
        plant.site.first("ProposalConfirmed", |_| true);
        Some(plant)
    }

    fn start_gateway(&mut self) {
        let mut command = self.site.server.vppflow();
        command.args("gateway gateway.toml --attached --dir g --log error".split(' '));
        self.gateway.insert(Process::start(&mut command)).read_line();
    }

    #[track_caller]
    fn run(&self, command: &str) -> String {
        self.site.run(&format!("{command} --key {LEAD}.nk"), &Value::Null)
    }

    fn permits(&self) -> [usize; 2] {
        ["u1", "u2"].map(|unit| self.units.permits(unit))
    }

    /// The command must wait for that unit alone, and the other must run on.
    #[track_caller]
    fn halt_u1(&self) {
        let said = self.run(&format!("halt {POOL} --unit u1"));
        let rows = Vec::from_iter(said.lines().filter(|line| line.starts_with('u')).skip(1));
        assert!(
            matches!(rows[..], [row] if row.starts_with("u1") && row.ends_with("has ended")),
            "{said}"
        );
        assert_eq!(self.permits(), [0, 1]);
    }

    /// Resumes, and waits until the units have answered the new plan.
    fn resume(&self, flags: &str) {
        let events = self.run(&format!("resume {POOL} --json{flags}"));
        let plan =
            Events(events.lines().map(crate::pool::parse).collect())["ProposalCreated"].clone();
        let outcome = self.site.first("ProposalConfirmed", |it| it["digest"] == plan["digest"]);
        assert_eq!(outcome["data"]["failed_records"], json!([]));
    }

    fn await_journalled(&self) -> Value {
        let told = self.site.first("ControlChanged", |it| it["halted_units"] == json!(["u1"]));
        assert_eq!(told["data"]["halted"], false);
        told
    }
}

#[test]
fn a_unit_is_halted_with_no_worker_and_stays_so_until_it_is_resumed_by_name() {
    let Some(mut plant) = Plant::start() else { return };
    let misspelt = format!("halt {POOL} --unit u7 --key {LEAD}.nk");
    let refused = finish(plant.site.server.vppflow().args(misspelt.split(' ')), "");
    assert!(refused.code == Some(1) && refused.stderr.contains("names u7"), "{refused:?}");

    plant.worker.take().unwrap().stop();
    plant.halt_u1();
    plant.worker = Some(plant.site.server.worker("w", &[]));
    plant.await_journalled();
    plant.halt_u1();

    plant.run(&format!("halt {POOL}"));
    assert_eq!(plant.permits(), [0, 0]);
    plant.resume("");
    assert_eq!(plant.permits(), [0, 1]);
    plant.resume(" --unit u1");
    assert_eq!(plant.permits(), [1, 1]);
    plant.gateway.take().unwrap().stop();
    plant.site.run(&format!("audit {POOL}"), &Value::Null);
}

#[test]
fn a_restored_pool_that_has_forgotten_a_units_halt_is_told_again() {
    let Some(mut plant) = Plant::start() else { return };
    plant.site.run("backup before", &Value::Null);
    plant.halt_u1();
    plant.await_journalled();
    plant.gateway.take().unwrap().stop();
    plant.worker.take().unwrap().stop();
    plant.site.run("restore before --replace", &Value::Null);
    plant.worker = Some(plant.site.server.worker("restored", &[]));

    plant.start_gateway();
    assert!(plant.await_journalled()["cause"].as_str().unwrap().starts_with("gateway_halt/"));
    assert_eq!(plant.permits(), [0, 1]);
    plant.resume(" --unit u1");
    assert_eq!(plant.permits(), [1, 1]);
}
