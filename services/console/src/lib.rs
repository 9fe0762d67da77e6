//! The operator's console: pages rendered from the pipeline's views, and inputs that people sign.
//!
//! It keeps nothing on disk but a file that it is reading, holds nobody's key, and changes state only by publishing inputs.

mod acts;
mod backtests;
mod chart;
mod downloads;
mod drafts;
mod error;
mod error_page;
mod figure;
mod filled;
mod form;
mod frame;
mod guard;
mod halts;
mod language;
mod live;
mod pager;
mod pages;
mod pools;
mod readiness;
mod routes;
mod services;
mod sessions;
mod sign_in;
mod table_options;
mod visit;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::sync::Semaphore;
use vppflow_client::Client;

use crate::backtests::Backtests;
pub use crate::guard::PublicUrl;
use crate::guard::Reach;
use crate::halts::Halts;
use crate::live::ChangeFeed;
use crate::pages::workers::Surveys;
use crate::pools::Pools;
use crate::services::Services;
use crate::sessions::Sessions;

const FILES_AT_ONCE: usize = 2;

/// Gives what `vppflow status --json` prints, or why it cannot. That is the runtime's to work out.
pub type Survey = Box<dyn Fn() -> BoxFuture<'static, Result<String, String>> + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the console cannot listen on {address}: {cause}. Give another address with --listen.")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("the console stopped: {0}")]
    Stopped(#[from] io::Error),
}

/// A console that has its port, and does not answer yet.
#[derive(Debug)]
pub struct Console {
    listener: TcpListener,
    address: SocketAddr,
    public_url: Option<PublicUrl>,
}

/// What every request shares.
struct App {
    reach: Reach,
    sessions: Sessions,
    pools: Pools,
    halts: Halts,
    changes: ChangeFeed,
    surveys: Surveys,
    services: Services,
    backtests: Backtests,
    /// A turn to take in and read a file. It bounds the memory and the cores that files can take.
    reading: Arc<Semaphore>,
}

impl Console {
    pub fn bind(address: SocketAddr, public_url: Option<PublicUrl>) -> Result<Self, Error> {
        let bound = TcpListener::bind(address).and_then(|listener| {
            listener.set_nonblocking(true)?;
            Ok(Self { address: listener.local_addr()?, listener, public_url })
        });
        bound.map_err(|cause| Error::Listen { address, cause })
    }

    /// Where a browser finds it.
    pub fn url(&self) -> String {
        let mut local = self.address;
        match local {
            _ if !local.ip().is_unspecified() => {}
            SocketAddr::V4(_) => local.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) => local.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        self.public_url.as_ref().map_or(format!("http://{local}"), PublicUrl::to_string)
    }

    /// Answers until it is dropped. It outlasts any fault of NATS or of the workers. `program` is
    /// `vppflow` itself, which runs the backtests.
    pub async fn serve(
        self,
        client: Client,
        survey: Survey,
        program: PathBuf,
    ) -> Result<(), Error> {
        let is_local = self.address.ip().is_loopback();
        if !is_local && self.public_url.is_none() {
            tracing::warn!("with no --public-url, the console answers only to loopback's names");
        }
        let app = Arc::new(App {
            reach: Reach { is_local, public_url: self.public_url },
            sessions: Sessions::new(),
            pools: Pools::new(client),
            halts: Halts::default(),
            changes: ChangeFeed::new(),
            surveys: Surveys::new(survey),
            services: Services::default(),
            backtests: Backtests::new(program),
            reading: Semaphore::new(FILES_AT_ONCE).into(),
        });
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        tokio::select! {
            served = axum::serve(listener, routes::router(&app)).into_future() => Ok(served?),
            never = app.changes.beat(&app.pools) => match never {},
            never = app.services.watch(&app.pools) => match never {},
        }
    }
}
