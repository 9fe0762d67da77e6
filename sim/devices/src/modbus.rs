//! A machine as a Modbus TCP server.

use std::future::{Ready, ready};
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_modbus::server::Service;
use tokio_modbus::server::tcp::Server;
use tokio_modbus::{ExceptionCode, Request, Response};

use crate::machine::{Fault, Machine};
use crate::maker::Maker;
use crate::registers::{Control, Firmware, Registers};
use crate::sunspec::SunSpec;

/// The most that Modbus allows in one read.
const WORDS_IN_A_READ: u16 = 125;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    SunSpec,
    /// [`MAKER_MAP`](crate::MAKER_MAP) describes it.
    Maker,
}

#[derive(Debug)]
pub struct ModbusServer {
    pub address: SocketAddr,
    device: Arc<Device>,
    _serving: JoinSet<io::Result<()>>,
}

#[derive(Debug)]
struct Device {
    machine: Machine,
    firmware: Box<dyn Firmware>,
    memory: Mutex<Memory>,
}

#[derive(Debug, Default)]
struct Memory {
    registers: Registers,
    expires_at: Option<Instant>,
    writes: u64,
    polls: u64,
    polled_at: Option<Instant>,
    longest_pause: Duration,
}

impl ModbusServer {
    /// Listens on a free port of loopback, and answers to every device id.
    pub async fn start(machine: Machine, layout: Layout) -> io::Result<Self> {
        let mut memory = Memory::default();
        let firmware: Box<dyn Firmware> = match layout {
            Layout::SunSpec => Box::new(SunSpec::new(&machine, &mut memory.registers)),
            Layout::Maker => Box::new(Maker::new(&mut memory.registers)),
        };
        let device = Arc::new(Device { machine, firmware, memory: Mutex::new(memory) });
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, served) = (listener.local_addr()?, Arc::clone(&device));
        let serving = async move {
            let accept = |socket, _| ready(Ok(Some((Arc::clone(&served), socket))));
            Server::new(listener).serve(&accept, drop).await
        };
        Ok(Self { address, device, _serving: JoinSet::from_iter([serving]) })
    }

    /// How many writes it has been sent.
    pub fn writes(&self) -> u64 {
        self.device.memory().writes
    }

    /// How often its power has been read.
    pub fn polls(&self) -> u64 {
        self.device.memory().polls
    }

    /// The longest that its power has gone unread since the last call. `None` if it was never read.
    pub fn take_longest_pause(&self) -> Option<Duration> {
        let mut memory = self.device.memory();
        Some(std::mem::take(&mut memory.longest_pause).max(memory.polled_at?.elapsed()))
    }
}

impl Service for Device {
    type Request = Request<'static>;
    type Response = Option<Response>;
    type Exception = ExceptionCode;
    type Future = Ready<Result<Option<Response>, ExceptionCode>>;

    fn call(&self, request: Request<'static>) -> Self::Future {
        if self.machine.fault() == Some(Fault::Hang) {
            return ready(Ok(None));
        }
        let memory = &mut *self.memory();
        if memory.expires_at.take_if(|at| *at <= Instant::now()).is_some() {
            self.firmware.expire(&mut memory.registers);
        }
        let response = match request {
            Request::ReadHoldingRegisters(at, count) => {
                self.read(memory, at, count).map(Response::ReadHoldingRegisters)
            }
            Request::ReadInputRegisters(at, count) => {
                self.read(memory, at, count).map(Response::ReadInputRegisters)
            }
            Request::WriteMultipleRegisters(at, words) => self
                .write(memory, at, &words)
                .map(|()| Response::WriteMultipleRegisters(at, words.len() as u16)),
            Request::WriteSingleRegister(at, word) => {
                self.write(memory, at, &[word]).map(|()| Response::WriteSingleRegister(at, word))
            }
            _ => Err(ExceptionCode::IllegalFunction),
        };
        ready(response.map(Some))
    }
}

impl Device {
    fn read(
        &self,
        memory: &mut Memory,
        address: u16,
        count: u16,
    ) -> Result<Vec<u16>, ExceptionCode> {
        if count > WORDS_IN_A_READ {
            return Err(ExceptionCode::IllegalDataValue);
        }
        if (address..address.saturating_add(count)).contains(&self.firmware.power_address()) {
            memory.polls += 1;
            let before = memory.polled_at.replace(Instant::now());
            memory.longest_pause =
                memory.longest_pause.max(before.map_or(Duration::ZERO, |it| it.elapsed()));
            if self.machine.fault() == Some(Fault::Undo) {
                self.firmware.leave_remote_control(&mut memory.registers);
                self.obey(memory, false);
            }
        }
        self.firmware.show(&self.machine, &mut memory.registers);
        memory.registers.read(address, count).ok_or(ExceptionCode::IllegalDataAddress)
    }

    fn write(&self, memory: &mut Memory, address: u16, words: &[u16]) -> Result<(), ExceptionCode> {
        memory.writes += 1;
        let writable = self.firmware.writable();
        if !writable.contains(&address) || usize::from(writable.end - address) < words.len() {
            return Err(ExceptionCode::IllegalDataAddress);
        }
        let taken = match self.machine.fault() {
            Some(Fault::Refuse) if self.firmware.is_setpoint(address) => {
                return Err(ExceptionCode::IllegalDataValue);
            }
            Some(Fault::HalfWrite) => words.get(..1).unwrap_or_default(),
            _ => words,
        };
        memory.registers.set(address, taken);
        self.obey(memory, self.firmware.feeds_watchdog(address));
        Ok(())
    }

    fn obey(&self, memory: &mut Memory, is_fed: bool) {
        let Control { setpoint, watchdog } = self.firmware.control(&memory.registers);
        let watchdog = watchdog.filter(|_| self.machine.fault() != Some(Fault::DeadWatchdog));
        let expiry = watchdog.and_then(|(time, then)| {
            Some((if is_fed { Instant::now() + time } else { memory.expires_at? }, then))
        });
        memory.expires_at = expiry.map(|(at, _)| at);
        self.machine.command(setpoint, expiry);
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().expect("nothing here panics")
    }
}
