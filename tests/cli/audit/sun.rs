//! The pool's own forecast of the sun, which an audit takes from the record.

use super::*;

#[test]
fn a_day_that_rests_on_the_pools_own_forecast_passes() {
    let Some(server) = Server::start() else { return };
    let _worker = server.worker("w", &["--shards", "1"]);
    let mut setup = Setup::default();
    let park = json!({"kind": "PV", "latitude": "30.6", "longitude": "114.3"});
    setup.resources.as_array_mut().unwrap().push(with(generator("park", UNIT, 10, 0), park));
    for (kind, body) in setup.inputs() {
        send(&server, POOL, kind, body.to_string());
    }
    let request = json!({"market_date": DAY});
    for (id, kind, body) in [
        ("1", "bid_request", request.clone()),
        ("2", "bid_request", request),
        ("3", "award", award(DAY, "3")),
    ] {
        send(&server, POOL, kind, with(body, json!({"id": id})).to_string());
    }
    finish(server.vppflow().args(["audit", POOL, "--export", "export"]), "").success();
    // The second bid and the plan find the forecast as it stands.
    let export = std::fs::read_to_string(server.path("export")).unwrap();
    assert_eq!(export.matches("power_forecast_made").count(), 1);
}
