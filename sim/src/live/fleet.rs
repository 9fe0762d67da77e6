//! A simulated fleet, and how its pool and its gateway are told of it.

use std::path::Path;

use serde_json::{Value, json};
use vppflow_devices::{
    BROKER_SETTINGS, Controller, Kind, Layout, MAKER_MAP, Machine, ModbusServer, mqtt_port_in,
};
use vppflow_runtime::local::LocalServer;

use crate::Error;

const MAP_FILE: &str = "battery.toml";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Modbus(Layout),
    Mqtt,
}

/// A resource, which is a unit of the same name.
#[derive(Clone, Debug)]
pub struct Member {
    pub id: String,
    pub machine: Machine,
    pub protocol: Protocol,
    pub cost_per_mwh: u32,
}

impl Member {
    /// A battery that is three quarters full, and holds four hours of its power.
    pub fn battery(id: &str, mw: f64, layout: Layout, cost_per_mwh: u32) -> Self {
        let machine =
            Machine::new(Kind::Battery { capacity_mwh: 4.0 * mw, stored_mwh: 3.0 * mw }, mw);
        Self { id: id.into(), machine, protocol: Protocol::Modbus(layout), cost_per_mwh }
    }

    /// As a `resources` input has it.
    pub(super) fn resource(&self) -> Value {
        let (id, mw) = (&self.id, self.machine.max_mw());
        let mut resource = json!({"id": id, "unit_id": id, "max_mw": mw.to_string(), "cost_per_mwh": self.cost_per_mwh});
        resource["kind"] = json!(match self.machine.kind() {
            Kind::Solar => "PV",
            Kind::Load => "FLEXIBLE_LOAD",
            Kind::Battery { capacity_mwh, stored_mwh } => {
                resource["min_mw"] = json!((-mw).to_string());
                resource["energy"] = json!({
                    "capacity_mwh": capacity_mwh.to_string(), "initial_mwh": format!("{stored_mwh:.3}"), "final_mwh": 0,
                    "charge_efficiency": "0.95", "discharge_efficiency": "0.95",
                });
                "STORAGE"
            }
        });
        resource
    }

    fn modbus_table(&self, layout: Layout, server: &ModbusServer) -> String {
        let (id, address, mw) = (&self.id, server.address, self.machine.max_mw());
        let map = match (layout, self.machine.kind()) {
            (Layout::Maker, _) => MAP_FILE,
            (Layout::SunSpec, Kind::Solar) => "sunspec-pv",
            (Layout::SunSpec, _) => "sunspec-battery",
        };
        let store = match self.machine.kind() {
            Kind::Battery { capacity_mwh, .. } => {
                format!("min_mw = {}\ncapacity_mwh = {capacity_mwh}\n", -mw)
            }
            Kind::Solar | Kind::Load => String::new(),
        };
        format!(
            "\n[units.{id}.modbus.{id}]\naddress = \"{address}\"\nmap = \"{map}\"\nmax_mw = {mw}\n\
             {store}fallback = 0\n"
        )
    }
}

/// The members on their protocols, until it is dropped.
#[derive(Debug)]
pub struct Devices {
    /// Those of the Modbus members, in their order.
    pub servers: Vec<ModbusServer>,
    /// The gateway's file, without its top.
    pub tables: String,
    _controllers: Vec<Controller>,
    _broker: Option<LocalServer>,
}

impl Devices {
    /// If a member speaks MQTT, `nats_server` is started as its broker.
    pub async fn start(
        pool: &str,
        members: &[Member],
        dir: &Path,
        nats_server: &Path,
    ) -> Result<Self, Error> {
        std::fs::write(dir.join(MAP_FILE), MAKER_MAP)?;
        let (mut tables, mut broker, mut port) = (String::new(), None, 0);
        if members.iter().any(|it| it.protocol == Protocol::Mqtt) {
            let dir = dir.join("broker");
            broker = Some(LocalServer::start_with(nats_server, &dir, None, BROKER_SETTINGS).await?);
            let log = std::fs::read_to_string(dir.join("nats-server.log"))?;
            port = mqtt_port_in(&log)
                .ok_or_else(|| std::io::Error::other("the broker has no port"))?;
            tables += &format!("\n[mqtt]\nurl = \"mqtt://127.0.0.1:{port}\"\n");
        }
        let (mut servers, mut controllers) = (Vec::new(), Vec::new());
        for member @ Member { id, machine, protocol, .. } in members {
            if let Protocol::Modbus(layout) = *protocol {
                let server = ModbusServer::start(machine.clone(), layout).await?;
                tables += &member.modbus_table(layout, &server);
                servers.push(server);
            } else {
                let machines = vec![(id.clone(), machine.clone())];
                controllers.push(Controller::start(
                    port,
                    &format!("vppflow/{pool}/{id}"),
                    machines,
                ));
                tables += &format!("\n[units.{id}.mqtt]\nresources = [\"{id}\"]\n");
            }
        }
        Ok(Self { servers, tables, _controllers: controllers, _broker: broker })
    }
}
