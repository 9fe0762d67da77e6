//! A unit whose resources are Modbus TCP devices. They hold one set-point, so the gateway plays
//! their schedules.

mod check;
pub(crate) mod connections;
mod driver;
mod group;
mod link;
mod map;
pub(crate) mod map_file;
mod register;
mod schedule;
mod session;
pub(crate) mod settings;
mod sunspec;

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use tokio::sync::{mpsc, oneshot};
use vppflow_domain::event::DispatchCommand;
use vppflow_domain::id::{Id, Token};

use self::connections::Connections;
use self::driver::{Ask, Driver, Outcome};
use self::group::{Group, Phase, Seat};
use self::schedule::{Step, millisecond};
use self::settings::Settings;
use crate::finding::Finding;
use crate::metrics::Metrics;
use crate::order::Order;
use crate::readings::{Readings, decimal};
use crate::{Device, Pending, Task, Undelivered, now};

/// The deliveries that may wait for one device: a day each.
const ASKS_MOST: usize = 8;
/// A plan is rounded to this, and may pass a rating by as much.
const ROUNDING_MW: f64 = 1e-3;

#[derive(Debug, Default)]
pub(crate) struct ModbusUnit(BTreeMap<Id, Handle>);

#[derive(Debug)]
struct Handle {
    settings: Arc<Settings>,
    seat: Seat,
    asks: mpsc::Sender<Ask>,
}

/// The units that those devices make up, and a task for each device.
pub(crate) fn assemble(
    devices: Vec<(Token, Settings)>,
    connections: &Connections,
    readings: &Arc<Readings>,
    metrics: &Arc<Metrics>,
) -> Result<(BTreeMap<Token, ModbusUnit>, Vec<Task>), String> {
    let (count, mut groups) = (devices.len(), BTreeMap::<_, (Vec<_>, Vec<_>)>::new());
    for (unit, device) in devices {
        let top = connections.top(&device)?.cloned().ok_or_else(|| device.resource.clone());
        let (units, members) = groups.entry(top).or_default();
        units.push(unit);
        members.push(Arc::new(device));
    }
    let (mut all, mut tasks) = (BTreeMap::<_, ModbusUnit>::new(), Vec::<Task>::new());
    for (units, members) in groups.into_values() {
        let limits = connections.limits(&Vec::from_iter(members.iter().map(Arc::as_ref)))?;
        for ((seat, settings), unit) in Group::seats(&members, limits).zip(members).zip(units) {
            let (asks, asked) = mpsc::channel(ASKS_MOST);
            let (readings, metrics) = (Arc::clone(readings), Arc::clone(metrics));
            let driver = Driver::new(Arc::clone(&settings), seat.clone(), asked, readings, metrics);
            tasks.push(Box::pin(driver.run((tasks.len() + 1) as f64 / count as f64)));
            let resource = settings.resource.clone();
            all.entry(unit).or_default().0.insert(resource, Handle { settings, seat, asks });
        }
    }
    Ok((all, tasks))
}

impl ModbusUnit {
    /// Each device's steps, unless the command asks for something that the file rules out.
    fn steps(&self, order: &Order) -> Result<Vec<Vec<Step>>, String> {
        if order.is_halt() {
            return Ok(vec![Vec::new(); self.0.len()]);
        }
        let (command, now): (DispatchCommand, _) = (order.command(), millisecond(now()));
        let ahead = |resource| {
            let mut steps = schedule::steps(&command, resource);
            steps.retain(|it| now < it.time.end);
            steps
        };
        for resource in command.setpoints.iter().map(|it| &it.resource_id) {
            let rating = self.0.get(resource).map(|it| it.settings.rating_mw.clone().into_inner());
            let (least, most) = rating.unwrap_or_default();
            let allowed = least - ROUNDING_MW..=most + ROUNDING_MW;
            let Some(step) = ahead(resource).into_iter().find(|it| !allowed.contains(&it.mw))
            else {
                continue;
            };
            let [mw, least, most] = [step.mw, least, most].map(decimal);
            return Err(match rating {
                Some(_) => format!(
                    "{resource} is to do {mw} MW, but the gateway's file rates it {least} to {most}"
                ),
                None => format!("the gateway's file gives this unit no device {resource}"),
            });
        }
        let within_rating = |(resource, device): (_, &Handle)| {
            let (least, most) = device.settings.rating_mw.clone().into_inner();
            ahead(resource)
                .into_iter()
                .map(|it| Step { mw: it.mw.clamp(least, most), ..it })
                .collect()
        };
        Ok(self.0.iter().map(within_rating).collect())
    }

    /// Waits until each device has been given what is due now.
    async fn bring_up_to_date(&self) -> Outcome {
        let ask = async |(resource, device): (&Id, &Handle)| {
            let (ask, answer) = oneshot::channel();
            drop(device.asks.send(ask).await);
            let stopped = |_| Err(Undelivered::Unreachable("the gateway is stopping".into()));
            answer.await.unwrap_or_else(stopped).map_err(|failure| failure.during(resource))
        };
        let mut asked = Vec::new();
        for device in &self.0 {
            asked.push(ask(device));
        }
        join_all(asked).await.into_iter().collect()
    }

    fn set_phase(&self, phase: Phase) {
        self.0.values().for_each(|device| device.seat.set_phase(phase));
    }
}

impl Device for ModbusUnit {
    /// A command that is refused still ends the one before it.
    fn load(&self, order: &Order) {
        let mut steps = self.steps(order).unwrap_or_default().into_iter();
        self.0
            .values()
            .for_each(|it| it.seat.set_day(order.date, steps.next().unwrap_or_default()));
    }

    fn deliver<'a>(&'a self, _: &'a str, order: &'a Order) -> Pending<'a, Outcome> {
        Box::pin(async move {
            self.steps(order).map_err(Undelivered::Refused)?;
            self.bring_up_to_date().await
        })
    }

    fn play(&self) {
        self.set_phase(Phase::Playing);
    }

    fn stop(&self) -> Pending<'_, Outcome> {
        self.set_phase(Phase::Stopping);
        Box::pin(self.bring_up_to_date())
    }

    fn check(&self) -> Pending<'_, Vec<Finding>> {
        let checks = Vec::from_iter(self.0.values().map(|it| check::check(&it.settings)));
        Box::pin(join_all(checks))
    }
}
