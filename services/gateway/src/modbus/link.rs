//! A TCP connection to one Modbus device.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_modbus::client::{Client, Context, tcp};
use tokio_modbus::{ExceptionCode, Request, Response, Slave};

use super::register::{Register, Table};
use super::settings::Settings;
use crate::Undelivered::{self, Refused, Unreachable};

/// The most that Modbus allows in one read.
const WORDS_IN_A_READ: u32 = 125;

/// After an [`Unreachable`] it must be dropped, since a late reply may still come.
pub(crate) struct Link {
    context: Context,
    patience: Duration,
}

/// The words of some registers.
#[derive(Debug, Default)]
pub(crate) struct Words(BTreeMap<(Table, u16), Vec<u16>>);

impl Words {
    /// The register must be one of those that were read.
    pub(crate) fn of(&self, register: &Register) -> &[u16] {
        let read = self.0.range(..=(register.table, register.address)).next_back();
        let ((_, first), words) = read.expect("it was read");
        &words[usize::from(register.address - first)..][..register.of_type.words().into()]
    }

    pub(crate) fn number(&self, register: &Register) -> Result<f64, Undelivered> {
        let none = || {
            Refused(format!("{register} holds no number: the device lacks it, or the map is wrong"))
        };
        register.decode(self.of(register)).ok_or_else(none)
    }

    /// What the scale factor in that register stands for.
    pub(crate) fn power_of_ten(&self, register: &Register) -> Result<f64, Undelivered> {
        match self.number(register)? {
            exponent @ -10.0..=10.0 => Ok(10_f64.powi(exponent as i32)),
            other => {
                Err(Refused(format!("{register} is {other}, but a scale factor is -10 to 10")))
            }
        }
    }
}

impl Link {
    pub(crate) async fn open(settings: &Settings) -> Result<Self, Undelivered> {
        let Settings { address, patience, .. } = settings;
        let failed = |cause: String| Unreachable(format!("cannot connect to {address}: {cause}"));
        let socket = timeout(*patience, TcpStream::connect(address)).await;
        let socket = socket.map_err(|_| failed(format!("no answer within {patience:?}")))?;
        let socket = socket.and_then(|it| it.set_nodelay(true).map(|()| it));
        let socket = socket.map_err(|cause| failed(cause.to_string()))?;
        let context = tcp::attach_slave(socket, Slave(settings.device_id));
        Ok(Self { context, patience: *patience })
    }

    /// Reads them in few requests, and never an address that the device may not have.
    pub(crate) async fn read(
        &mut self,
        mut registers: Vec<&Register>,
    ) -> Result<Words, Undelivered> {
        registers.sort_by_key(|it| (it.table, it.address));
        let (mut read, mut rest) = (Words::default(), &registers[..]);
        while let [first, ..] = rest {
            let mut end = first.end();
            let joins = |it: &&&Register| {
                let is_near =
                    u32::from(it.address) <= end || (it.model.is_some() && it.model == first.model);
                let fits = it.end() - u32::from(first.address).min(it.end()) <= WORDS_IN_A_READ;
                let joins = it.table == first.table && is_near && fits;
                end = if joins { end.max(it.end()) } else { end };
                joins
            };
            let together;
            (together, rest) = rest.split_at(rest.iter().take_while(joins).count());
            let count = (end - u32::from(first.address)) as u16;
            let words = self.read_words(first.table, first.address, count, Named(together)).await?;
            read.0.insert((first.table, first.address), words);
        }
        Ok(read)
    }

    pub(crate) async fn read_words(
        &mut self,
        table: Table,
        address: u16,
        count: u16,
        what: impl fmt::Display,
    ) -> Result<Vec<u16>, Undelivered> {
        let request = match table {
            Table::Holding => Request::ReadHoldingRegisters(address, count),
            Table::Input => Request::ReadInputRegisters(address, count),
        };
        match self.call(request).await {
            Ok(Response::ReadHoldingRegisters(words) | Response::ReadInputRegisters(words))
                if words.len() == usize::from(count) =>
            {
                Ok(words)
            }
            Ok(_) => Err(Refused(format!("reading {what}: the reply does not have {count} words"))),
            Err(failure) => Err(failure.during(format_args!("reading {what}"))),
        }
    }

    /// Writes from that register on, in one request.
    pub(crate) async fn write(
        &mut self,
        first: &Register,
        words: &[u16],
    ) -> Result<(), Undelivered> {
        let several = Request::WriteMultipleRegisters(first.address, words.into());
        let mut reply = self.exchange(several).await;
        // Some devices have only the function for one register.
        if let (Ok(Err(ExceptionCode::IllegalFunction)), [word]) = (&reply, words) {
            reply = self.exchange(Request::WriteSingleRegister(first.address, *word)).await;
        }
        let written = reply.and_then(|reply| reply.map_err(exception));
        written.map(drop).map_err(|failure| failure.during(format_args!("writing {first}")))
    }

    async fn call(&mut self, request: Request<'_>) -> Result<Response, Undelivered> {
        self.exchange(request).await?.map_err(exception)
    }

    async fn exchange(
        &mut self,
        request: Request<'_>,
    ) -> Result<Result<Response, ExceptionCode>, Undelivered> {
        match timeout(self.patience, self.context.call(request)).await {
            Ok(Ok(reply)) => Ok(reply),
            // For a closed connection the library gives whichever error the system had last.
            Ok(Err(tokio_modbus::Error::Transport(error))) if error.raw_os_error().is_some() => {
                Err(Unreachable("the connection was closed".into()))
            }
            Ok(Err(error)) => Err(Unreachable(format!("the reply is not Modbus TCP: {error}"))),
            Err(_) => Err(Unreachable(format!("no answer within {:?}", self.patience))),
        }
    }
}

fn exception(code: ExceptionCode) -> Undelivered {
    let text = format!("exception {}, {}", u8::from(code), code.to_string().to_lowercase());
    match code {
        // A bridge to a serial line says these for a device that is not there.
        ExceptionCode::GatewayPathUnavailable
        | ExceptionCode::GatewayTargetDevice
        | ExceptionCode::ServerDeviceBusy => Unreachable(text),
        _ => Refused(text),
    }
}

/// The registers of one request.
struct Named<'a>(&'a [&'a Register]);

impl fmt::Display for Named<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [first, .., last] => write!(formatter, "{first} to {} ({})", last.address, last.name),
            registers => registers.iter().try_for_each(|it| it.fmt(formatter)),
        }
    }
}
