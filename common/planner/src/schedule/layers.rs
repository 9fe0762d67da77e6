//! A concave, piecewise linear function of stored energy, as its pieces from the floor up.

/// A slice of a store, and what each MWh in it is worth. No slice is worth more than a lower one.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub energy: f64,
    pub worth: f64,
}

pub fn insert(layers: &mut Vec<Layer>, new: Layer) {
    if new.energy > 0.0 {
        layers.insert(layers.partition_point(|layer| layer.worth >= new.worth), new);
    }
}

/// Keeps `length` of energy, after skipping the lowest `skip`.
pub fn keep(layers: &mut Vec<Layer>, mut skip: f64, mut length: f64) {
    layers.retain_mut(|layer| {
        let skipped = layer.energy.min(skip);
        skip -= skipped;
        layer.energy = (layer.energy - skipped).min(length);
        length -= layer.energy;
        layer.energy > 0.0
    });
}

/// What the lowest `energy` is worth in all.
pub fn worth_of(layers: &[Layer], mut energy: f64) -> f64 {
    let mut sum = 0.0;
    for layer in layers {
        if energy <= 0.0 {
            break;
        }
        sum += layer.energy.min(energy) * layer.worth;
        energy -= layer.energy;
    }
    sum
}

/// The sum of two functions, as far up as both reach.
pub fn added(one: &[Layer], other: &[Layer]) -> Vec<Layer> {
    let mut sum = Vec::with_capacity(one.len() + other.len());
    let mut others = other.iter().copied();
    let mut beside = others.next();
    for mut layer in one.iter().copied() {
        while layer.energy > 0.0
            && let Some(other) = &mut beside
        {
            let energy = layer.energy.min(other.energy);
            sum.push(Layer { energy, worth: layer.worth + other.worth });
            layer.energy -= energy;
            other.energy -= energy;
            if other.energy <= 0.0 {
                beside = others.next();
            }
        }
    }
    sum
}
