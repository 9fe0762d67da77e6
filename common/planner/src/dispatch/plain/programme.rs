//! The linear programme, in kW and kW-intervals, as the interior point method is handed it.

/// One way to move power, at one cost: from nothing up to `limit` in each interval.
#[derive(Clone, Debug)]
pub struct Leg {
    pub limit: Vec<f64>,
    pub cost: f64,
    /// 1 if it delivers, −1 if it absorbs.
    pub sign: f64,
    /// How far one kW lowers its store's level: 1/ηd, or −ηc.
    pub drain: f64,
}

impl Leg {
    pub fn is_usable(&self) -> bool {
        self.limit.iter().any(|&limit| limit > 0.0)
    }
}

/// Legs that share a level, which is counted from where it starts.
#[derive(Debug)]
pub struct Storage {
    pub legs: Vec<Leg>,
    /// The least level after each interval.
    pub lowest: Vec<f64>,
    pub highest: f64,
}

/// Minimise the cost of all legs, such that their signed sum is `target` in each interval.
#[derive(Debug)]
pub struct Programme {
    pub target: Vec<f64>,
    pub stores: Vec<Storage>,
    /// The legs that only their power limits.
    pub free: Vec<Leg>,
    /// What a kW of shortfall costs. It sets the scale of all prices.
    pub penalty: f64,
    /// The least difference in cost that must tell flows apart.
    pub tie_break: f64,
}

/// What one store does in each interval. The programme lets it do both at once.
#[derive(Debug)]
pub struct Flows {
    pub delivered: Vec<f64>,
    pub absorbed: Vec<f64>,
}

impl Flows {
    pub fn net(&self, t: usize) -> f64 {
        self.delivered[t] - self.absorbed[t]
    }
}

#[derive(Debug)]
pub struct Optimum {
    /// One for each store, in order.
    pub flows: Vec<Flows>,
    pub converged: bool,
}
