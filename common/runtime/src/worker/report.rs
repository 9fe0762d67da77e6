//! What a worker shows of its state with each heartbeat: gauges, readiness and warnings of lag.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use vppflow_client::wire::Link;
use vppflow_domain::kind::Role;

use crate::engine::Engine;
use crate::journal::Mark;
use crate::metrics::{Metrics, set};
use crate::status::NextInput;

const WARNING_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct Reporter {
    metrics: Arc<Metrics>,
    marks: watch::Sender<Vec<Mark>>,
    warned: Option<Instant>,
}

impl Reporter {
    pub(super) const fn new(metrics: Arc<Metrics>, marks: watch::Sender<Vec<Mark>>) -> Self {
        Self { metrics, marks, warned: None }
    }

    pub(super) fn report(&mut self, engine: &Engine, link: &Link) {
        let (metrics, members) = (&self.metrics, engine.members());
        self.marks.send_replace(engine.views().map(|shard| shard.position.mark.clone()).collect());
        metrics.workers.set(members.me.peers as i64 + 1);
        metrics.archive_failing.set(members.me.archive_fault.is_some().into());
        for role in Role::ALL {
            set(&metrics.unstaffed, ("role", role), members.unstaffed().contains(&role).into());
        }
        let may_warn = self.warned.is_none_or(|warned| warned.elapsed() >= WARNING_INTERVAL);
        let mut joining = 0;
        for shard in engine.views() {
            let (label, duty) = (("shard", shard.id), members.duty(shard.id));
            let next = shard.next.map(NextInput::from);
            set(&metrics.shard_ready, label, shard.is_ready.into());
            set(&metrics.shard_owned, label, (shard.is_ready && !duty.owns.is_empty()).into());
            set(&metrics.shard_waiting, label, shard.waiting);
            set(&metrics.shard_lag, label, next.as_ref().map_or(0, |next| next.waited_seconds));
            joining += usize::from(duty.follows && !shard.is_ready);
            if let Some(warning) = next.and_then(|next| next.lagging(shard.id)).filter(|_| may_warn)
            {
                tracing::warn!(waiting = shard.waiting, "{warning}");
                self.warned = Some(Instant::now());
            }
        }
        metrics.report(if !link.is_connected() {
            Some("not connected to NATS".into())
        } else if members.me.leaving {
            Some("stopping".into())
        } else {
            let catching_up = (joining > 0).then(|| format!("catching up with {joining} shards"));
            members.me.refusal.clone().or(catching_up)
        });
    }
}
