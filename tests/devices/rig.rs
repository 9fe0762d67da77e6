//! A server with its streams, on which the tests write the pool's commands in a worker's place.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use vppflow_client::Connection;
use vppflow_client::wire::names::INPUTS;
use vppflow_client::wire::{Link, Lookup, persist};
use vppflow_devices::{Kind, Layout, MAKER_MAP, Machine, ModbusServer};
use vppflow_runtime::local::LocalServer;
use vppflow_test_support::{Finished, PATIENCE, Process, finish, nats_server, vppflow};

const LOOK_INTERVAL: Duration = Duration::from_millis(20);
/// Longer than any test, in seconds.
pub const LONG: i64 = 1_800;

#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(LOOK_INTERVAL);
    }
}

#[track_caller]
pub fn await_setpoint(machine: &Machine, mw: Option<f64>) {
    wait_for(&format!("the set-point {mw:?}"), || (machine.setpoint() == mw).then_some(()));
}

pub struct Rig {
    nats: Option<LocalServer>,
    port: u16,
    link: Link,
    events: Cell<u64>,
    date: jiff::civil::Date,
    pub runtime: Runtime,
    dir: TempDir,
}

impl Rig {
    pub fn start() -> Option<Self> {
        let (program, dir, runtime) =
            (nats_server()?, tempfile::tempdir().unwrap(), Runtime::new().unwrap());
        let nats =
            runtime.block_on(LocalServer::start(&program, &dir.path().join("nats"), None)).unwrap();
        let link = runtime.block_on(Link::open(&Connection::to(nats.url()), "test")).unwrap();
        let date = Offset::UTC.to_datetime(Timestamp::now()).date();
        let rig = Self {
            port: nats.port(),
            nats: Some(nats),
            link,
            events: Cell::new(0),
            date,
            runtime,
            dir,
        };
        fs::write(rig.path("battery.toml"), MAKER_MAP).unwrap();
        rig.worker().stop();
        Some(rig)
    }

    pub fn worker(&self) -> Process {
        let mut worker = Process::start(
            &mut self.vppflow("worker --attached --log error --dir worker --shards 1"),
        );
        worker.read_line();
        worker
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn vppflow(&self, line: &str) -> Command {
        let mut command = vppflow();
        command.env("VPPFLOW_NATS", format!("nats://127.0.0.1:{}", self.port));
        command.current_dir(self.dir.path()).args(line.split(' '));
        command
    }

    pub fn run(&self, line: &str) -> Finished {
        finish(&mut self.vppflow(line), "")
    }

    pub fn kill_nats(&mut self) {
        self.nats = None;
    }

    pub fn restart_nats(&mut self) {
        let (program, dir) = (nats_server().unwrap(), self.path("nats"));
        self.nats = Some(
            self.runtime.block_on(LocalServer::start(&program, &dir, Some(self.port))).unwrap(),
        );
    }

    /// A battery of 4 MW that holds 6 of its 8 MWh, and its table as the resource `id` of the unit `u`.
    pub fn battery(&self, id: &str, layout: Layout) -> (Machine, ModbusServer, String) {
        let machine = Machine::new(Kind::Battery { capacity_mwh: 8.0, stored_mwh: 6.0 }, 4.0);
        let server = self.serve(&machine, layout);
        let map = if layout == Layout::Maker { "battery.toml" } else { "sunspec-battery" };
        let table = format!(
            "[units.u.modbus.{id}]\naddress = '{}'\nmap = '{map}'\nmax_mw = 4\nmin_mw = -4\n\
             capacity_mwh = 8\nfallback = 0\n",
            server.address
        );
        (machine, server, table)
    }

    pub fn serve(&self, machine: &Machine, layout: Layout) -> ModbusServer {
        self.runtime.block_on(ModbusServer::start(machine.clone(), layout)).unwrap()
    }

    pub fn write_file(&self, rest: &str) {
        let file = format!("pool = 'p'\npoll_seconds = 1\nattempts = 2\n{rest}");
        fs::write(self.path("gateway.toml"), file).unwrap();
    }

    /// Starts the gateway, and does not wait for it.
    pub fn launch(&self) -> Process {
        let log = File::options().create(true).append(true).open(self.path("log")).unwrap();
        let line = "gateway gateway.toml --attached --json --dir state --log debug,async_nats=warn";
        Process::start(self.vppflow(line).stderr(log))
    }

    /// Starts it on that file, and gives what it says once it serves.
    pub fn gateway(&self, rest: &str) -> (Process, Value) {
        self.write_file(rest);
        let mut gateway = self.launch();
        let started = serde_json::from_str(&gateway.read_line()).unwrap();
        (gateway, started)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    /// Permits the unit `u` those set-points for the next `seconds`. It gives the revision.
    pub fn command(&self, seconds: i64, setpoints: &[(&str, &str)]) -> u64 {
        let rows = Vec::from_iter(setpoints.iter().map(|(id, mw)| (*id, vec![*mw])));
        self.schedule(seconds, 60, &rows)
    }

    pub fn halt(&self) -> u64 {
        self.command(0, &[])
    }

    /// The same with a set-point for each interval, of a day that ends in `seconds`.
    pub fn schedule(&self, seconds: i64, minutes: u16, rows: &[(&str, Vec<&str>)]) -> u64 {
        let (seq, date) = (self.events.replace(self.events.get() + 1) + 1, self.date);
        let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
        let series =
            |values: &[&str]| json!({"interval_minutes": minutes, "date": date, "values": values});
        let setpoints =
            rows.iter().map(|(id, values)| json!({"resource_id": id, "mw": series(values)}));
        let permit = json!({
            "digest": "ab".repeat(32), "revision": seq,
            "not_before": now - SignedDuration::from_mins(1), "not_after": now + SignedDuration::from_secs(seconds),
        });
        let event = json!({
            "specversion": "1.0", "id": format!("p-{seq}"), "source": "/vppflow/p", "type": "DispatchCommand",
            "time": now, "seq": seq, "cause": "tick/t",
            "data": {
                "unit_id": "u", "market_date": date, "mode": "LIVE", "mw": series(&[]),
                "setpoints": Vec::from_iter(setpoints), "permit": permit,
            },
        });
        let stored =
            self.link.nats().request("vpp.commit.out.p.dispatch.u", event.to_string().into());
        self.runtime.block_on(stored).unwrap();
        seq
    }

    /// The inputs of that kind that the stream holds, in its order.
    pub fn inputs(&self, kind: &str) -> Vec<Value> {
        let get = |seq| {
            self.runtime.block_on(persist(PATIENCE, || self.link.get(INPUTS, Lookup::At(seq))))
        };
        let stored =
            (1..).map_while(|seq| get(seq).unwrap()).filter(|it| it.subject.ends_with(kind));
        stored.map(|it| serde_json::from_slice(&it.body).unwrap()).collect()
    }

    /// The error of the first receipt for that revision, which is `null` for an acceptance.
    #[track_caller]
    pub fn receipt(&self, revision: u64) -> Value {
        let answers = |it: &Value| it["revision"] == revision;
        wait_for("a receipt", || self.inputs("receipt").into_iter().find(answers))["error"].take()
    }

    #[track_caller]
    pub fn accepted(&self, revision: u64) {
        assert_eq!(self.receipt(revision), Value::Null);
    }

    /// Every reading of that resource that the pool has been sent.
    pub fn readings(&self, resource: &str) -> Vec<Value> {
        let all = self
            .inputs("telemetry")
            .into_iter()
            .flat_map(|it| it["resources"].as_array().unwrap().clone());
        all.filter(|it| it["id"] == resource).collect()
    }

    /// Waits until the latest reading of that resource `holds`, and gives it.
    #[track_caller]
    pub fn reading(&self, resource: &str, holds: impl Fn(&Value) -> bool) -> Value {
        wait_for("a reading", || self.readings(resource).pop().filter(&holds))
    }

    #[track_caller]
    pub fn fault(&self, resource: &str) -> String {
        self.reading(resource, |it| it["fault"].is_string())["fault"].as_str().unwrap().into()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = fs::read_to_string(self.path("log")).unwrap_or_default();
            log.lines().filter(|it| !it.contains("DEBUG")).for_each(|it| eprintln!("{it}"));
        }
    }
}
