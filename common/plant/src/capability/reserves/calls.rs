//! The grid operator calls reserve without the pool, so a device may be off its set-point by that.

use vppflow_domain::event::DispatchCommand;
use vppflow_domain::id::Id;
use vppflow_domain::reserve::{HeldReserve, Room};
use vppflow_domain::units::Mw;

use crate::FleetCapability;

impl FleetCapability {
    /// What a unit delivered in an interval, less what a call of its reserve can explain.
    pub fn unit_without_calls(
        &self,
        command: &DispatchCommand,
        interval: usize,
        (asked, delivered): (Mw, Mw),
    ) -> Mw {
        self.without(command.reserves.iter(), interval, asked, delivered)
    }

    /// The same for one resource.
    pub fn without_calls(&self, id: &Id, interval: usize, delivered: Mw) -> Mw {
        let Some(command) = self.command_of(id).filter(|it| !it.reserves.is_empty()) else {
            return delivered;
        };
        let own = command.reserves.iter().filter(|it| it.resource_id == *id);
        self.without(own, interval, self.mean_setpoint_in(id, interval), delivered)
    }

    fn without<'a>(
        &self,
        held: impl Iterator<Item = &'a HeldReserve>,
        interval: usize,
        asked: Mw,
        delivered: Mw,
    ) -> Mw {
        let room = |it: &HeldReserve| {
            let sold = self.known.sold.iter().find(|sold| sold.product == it.product)?;
            Some(sold.rules.room(it.mw.values[interval]))
        };
        let Room { up_mw, down_mw, .. } = held.filter_map(room).sum();
        delivered - (delivered - asked).clamp(-down_mw, up_mw)
    }
}
