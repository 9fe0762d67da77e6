//! MQTT against mosquitto, and the example's controller on paho-mqtt.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use vppflow_devices::{Controller, Fault, Kind, Machine};
use vppflow_test_support::{Process, checkout, finish, mosquitto, python_with, skip, succeeds};

use crate::rig::{LONG, Rig, await_setpoint, wait_for};

const UNIT: &str = "[units.u.mqtt]\nresources = ['r']\n";
const PASSWORD: &str = "HUSH-password";

/// It keeps nothing on the disk.
struct Broker {
    program: PathBuf,
    settings: PathBuf,
    port: u16,
    process: Option<Process>,
}

impl Broker {
    fn start(rig: &Rig, more: &str) -> Option<Self> {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut broker = Self {
            program: mosquitto()?,
            settings: rig.path("mosquitto.conf"),
            port,
            process: None,
        };
        // Root would otherwise become a user who cannot read the test's files.
        fs::write(&broker.settings, format!("user root\nlistener {port} 127.0.0.1\n{more}\n"))
            .unwrap();
        broker.restart();
        Some(broker)
    }

    fn restart(&mut self) {
        let mut command = Command::new(&self.program);
        self.process =
            Some(Process::start(command.arg("-c").arg(&self.settings).stderr(Stdio::null())));
        wait_for("the broker", || TcpStream::connect(("127.0.0.1", self.port)).ok());
    }

    fn file(&self) -> String {
        format!("timeout_seconds = 2\n{UNIT}[mqtt]\nurl = 'mqtt://127.0.0.1:{}'\n", self.port)
    }

    fn controller(&self, flags: &[&str]) -> Option<Process> {
        let mut command = Command::new(python_with(&["paho.mqtt"])?);
        command.arg(checkout().join("examples/python/mqtt_unit.py")).env("MQTT_PASSWORD", PASSWORD);
        command.args(["vppflow/p/u", "r", "--host", "127.0.0.1", "--port", &self.port.to_string()]);
        Some(Process::start(command.args(flags)))
    }
}

fn open_broker() -> Option<(Rig, Broker)> {
    let rig = Rig::start()?;
    let broker = Broker::start(&rig, "allow_anonymous true")?;
    Some((rig, broker))
}

#[test]
fn the_brokers_ack_is_no_receipt_and_a_controller_that_comes_later_finds_its_command() {
    let Some((rig, broker)) = open_broker() else { return };
    let (gateway, _) = rig.gateway(&broker.file());
    let silence = rig.receipt(rig.command(LONG, &[("r", "1.5")]));
    assert_eq!(silence["message"], "no answer on vppflow/p/u/receipt within 2s");
    drop(gateway);

    let Some(mut controller) = broker.controller(&[]) else { return };
    assert_eq!(controller.read_line(), "r: 1.5 MW");
    let _gateway = rig.gateway(&broker.file());
    wait_for("its acceptance", || rig.inputs("receipt").pop().filter(|it| it["accepted"] == true));
    rig.reading("r", |it| it["mw"] == "1.5");
    rig.accepted(rig.halt());
    assert_eq!(controller.read_line(), "r: its own control");
}

#[test]
fn a_controller_ends_its_permit_with_the_gateway_the_broker_and_nats_all_dead() {
    let Some((mut rig, mut broker)) = open_broker() else { return };
    let Some(mut controller) = broker.controller(&[]) else { return };
    let (gateway, _) = rig.gateway(&broker.file());
    rig.reading("r", |_| true);
    rig.command(10, &[("r", "2")]);
    assert_eq!(controller.read_line(), "r: 2 MW");
    drop(gateway);
    broker.process = None;
    rig.kill_nats();
    assert_eq!(controller.read_line(), "r: its own control");
}

#[test]
fn a_broker_that_comes_back_empty_is_given_what_is_in_force_even_a_halt() {
    let Some((rig, mut broker)) = open_broker() else { return };
    let Some(first) = broker.controller(&[]) else { return };
    let _gateway = rig.gateway(&broker.file());
    rig.reading("r", |_| true);
    rig.accepted(rig.command(LONG, &[("r", "2")]));
    drop(first);
    broker.process = None;
    broker.restart();
    let mut second = broker.controller(&[]).unwrap();
    assert_eq!(second.read_line(), "r: 2 MW");

    broker.process = None;
    assert_eq!(rig.receipt(rig.halt())["code"], "unit_unreachable");
    broker.restart();
    assert_eq!(second.read_line(), "r: its own control");
}

#[test]
fn a_controllers_refusal_and_its_fault_reach_the_pool() {
    let Some((rig, broker)) = open_broker() else { return };
    let machine = Machine::new(Kind::Load, 2.0);
    let _inside = rig.runtime.enter();
    let _controller =
        Controller::start(broker.port, "vppflow/p/u", vec![("r".into(), machine.clone())]);
    let _gateway = rig.gateway(&broker.file());
    rig.reading("r", |_| true);
    machine.inject(Some(Fault::Refuse));
    let refusal = rig.receipt(rig.command(LONG, &[("r", "2")]));
    assert_eq!(
        [&refusal["code"], &refusal["message"]],
        ["unit_refused", "it refused: the site is in manual mode"]
    );
    machine.inject(Some(Fault::Trip));
    assert_eq!(rig.fault("r"), "it has tripped");
    await_setpoint(&machine, Some(2.0));
}

/// Makes an authority, certificates of it for the broker and the gateway, and a file of passwords.
fn make_credentials(rig: &Rig) -> Option<()> {
    let script = format!(
        "new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
         for name in ca stranger; do $new -subj /CN=$name -keyout $name.key -out $name.pem || exit; done
         for name in broker gateway; do
           $new -subj /CN=$name -keyout $name.key -out $name.pem -CA ca.pem -CAkey ca.key \
             -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1 || exit
         done
         mosquitto_passwd -b -c passwords site {PASSWORD}"
    );
    let is_made = succeeds(Command::new("sh").args(["-c", &script]).current_dir(rig.path("")));
    is_made.then_some(()).or_else(|| skip("there is no openssl 3, or no mosquitto_passwd"))
}

fn tls_settings(rig: &Rig) -> String {
    let [ca, certificate, key] = ["ca.pem", "broker.pem", "broker.key"].map(|it| rig.path(it));
    format!(
        "cafile {}\ncertfile {}\nkeyfile {}\n",
        ca.display(),
        certificate.display(),
        key.display()
    )
}

#[test]
fn tls_and_a_password_are_both_checked_and_the_password_is_never_shown() {
    let Some(rig) = Rig::start().filter(|rig| make_credentials(rig).is_some()) else { return };
    let settings =
        format!("{}password_file {}", tls_settings(&rig), rig.path("passwords").display());
    let Some(broker) = Broker::start(&rig, &settings) else { return };
    let ca = rig.path("ca.pem");
    let Some(mut controller) =
        broker.controller(&["--user", "site", "--ca-file", ca.to_str().unwrap()])
    else {
        return;
    };
    let file = broker.file().replace("mqtt://", "mqtts://") + "user = 'site'\n";
    for (ca, password, error) in
        [("stranger", PASSWORD, "UnknownIssuer"), ("ca", "HUSH-wrong", "NotAuthorized")]
    {
        rig.write_file(&format!("{file}ca_file = '{ca}.pem'\npassword_env = 'SECRET'"));
        let checked = finish(rig.vppflow("gateway check gateway.toml").env("SECRET", password), "");
        assert!(checked.stdout.contains(error) && checked.code == Some(1), "{checked:?}");
        assert!(!format!("{checked:?}").contains("HUSH"));
    }

    let _gateway = rig.gateway(&format!("{file}ca_file = 'ca.pem'\npassword = '{PASSWORD}'"));
    rig.command(LONG, &[("r", "1")]);
    assert_eq!(controller.read_line(), "r: 1 MW");
    assert!(rig.run("gateway check gateway.toml").success().contains("delivers 1 MW"));
    assert!(rig.log().contains("connected to the broker") && !rig.log().contains("HUSH"));
}

#[test]
fn a_broker_that_asks_for_a_certificate_is_given_one() {
    let Some(rig) = Rig::start().filter(|rig| make_credentials(rig).is_some()) else { return };
    let settings = tls_settings(&rig) + "require_certificate true\nuse_identity_as_username true";
    let Some(broker) = Broker::start(&rig, &settings) else { return };
    let file = broker.file().replace("mqtt://", "mqtts://").replace("['r']", "[]")
        + "ca_file = 'ca.pem'\n";
    rig.write_file(&file);
    assert_eq!(rig.run("gateway check gateway.toml").code, Some(1));
    rig.write_file(&(file + "cert_file = 'gateway.pem'\nkey_file = 'gateway.key'"));
    rig.run("gateway check gateway.toml").success();
}
