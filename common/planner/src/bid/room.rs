//! The room on a cluster's connections, as its stores claim it one after another.
//!
//! Each member starts with a claim on its part of the best joint schedule. A store may give that
//! up or take free room, but never so that another member's claim would overload a connection.

use crate::schedule::cluster::Cluster;
use crate::schedule::merit_order::Span;
use crate::whole::Kw;

#[derive(Debug)]
pub struct Room<'a> {
    cluster: &'a Cluster,
    /// For each node and interval: how much lower the sum below it may go, and how much higher.
    free: Vec<Vec<(Kw, Kw)>>,
    claims: Vec<Vec<Span>>,
}

impl<'a> Room<'a> {
    /// `planned` has each member's set-points.
    pub fn new<'p>(cluster: &'a Cluster, planned: impl Iterator<Item = &'p [Kw]>) -> Self {
        let unused = |limits: &[Span]| limits.iter().map(|&(least, most)| (-least, most)).collect();
        let mut free: Vec<Vec<(Kw, Kw)>> =
            cluster.nodes.iter().map(|it| unused(&it.limits)).collect();
        let mut claims = Vec::new();
        for (member, setpoints) in planned.enumerate() {
            for node in cluster.upward(member) {
                free[node]
                    .iter_mut()
                    .zip(setpoints)
                    .for_each(|(it, kw)| *it = (it.0 + kw, it.1 - kw));
            }
            claims.push(setpoints.iter().map(|&kw| (kw, kw)).collect());
        }
        // An overload that the schedule could not relieve may stay, but not grow.
        free.iter_mut().flatten().for_each(|it| *it = (it.0.max(0), it.1.max(0)));
        Self { cluster, free, claims }
    }

    pub const fn members(&self) -> usize {
        self.claims.len()
    }

    /// What a member may do in an interval, if its own power allows.
    pub fn span(&self, member: usize, interval: usize) -> Span {
        let free = self.cluster.upward(member).map(|node| self.free[node][interval]);
        let (down, up) =
            free.fold((Kw::MAX, Kw::MAX), |all, it| (all.0.min(it.0), all.1.min(it.1)));
        let (least, most) = self.claims[member][interval];
        (least - down, most + up)
    }

    /// Replaces a member's claim, as far as there is room.
    pub fn claim(&mut self, member: usize, wanted: &[Span]) {
        for (interval, &(least, most)) in wanted.iter().enumerate() {
            let allowed = self.span(member, interval);
            let new = (least.max(allowed.0), most.min(allowed.1));
            let old = std::mem::replace(&mut self.claims[member][interval], new);
            for node in self.cluster.upward(member) {
                let (down, up) = &mut self.free[node][interval];
                (*down, *up) = (*down + new.0 - old.0, *up - new.1 + old.1);
            }
        }
    }
}
