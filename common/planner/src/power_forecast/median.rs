//! The weighted median of readings, of which some are only lower bounds.

/// Their mean stands for the median: of a few dozen readings it is much steadier than the middle one.
const QUANTILES: [f64; 5] = [0.25, 0.375, 0.5, 0.625, 0.75];

/// Weight that is left above the largest sample is spread up to this many times that sample.
const HEADROOM: f64 = 1.3;

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub value: f64,
    pub weight: f64,
    /// The true value was this or more.
    pub is_lower_bound: bool,
}

/// By Kaplan and Meier's estimate: a lower bound passes its weight on to the samples above it.
pub fn median(samples: &mut [Sample]) -> Option<f64> {
    samples
        .sort_by(|a, b| a.value.total_cmp(&b.value).then(a.is_lower_bound.cmp(&b.is_lower_bound)));
    let largest = samples.last()?.value;
    let mut weight_left: f64 = samples.iter().map(|it| it.weight).sum();
    let (mut share_above, mut sum, mut wanted) = (1.0, 0.0, QUANTILES.iter().peekable());
    for sample in samples {
        if !sample.is_lower_bound {
            share_above *= 1.0 - sample.weight / weight_left;
            while wanted.next_if(|&quantile| share_above <= 1.0 - quantile).is_some() {
                sum += sample.value;
            }
        }
        weight_left -= sample.weight;
    }
    let beyond = |quantile: &f64| 1.0 + (HEADROOM - 1.0) * (1.0 - (1.0 - quantile) / share_above);
    Some((sum + largest * wanted.map(beyond).sum::<f64>()) / QUANTILES.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(exact: &[f64], lower_bounds: &[f64]) -> f64 {
        let samples = |values: &[f64], is_lower_bound| {
            Vec::from_iter(values.iter().map(|&value| Sample {
                value,
                weight: 1.0,
                is_lower_bound,
            }))
        };
        let found = median(&mut [samples(exact, false), samples(lower_bounds, true)].concat());
        (found.unwrap() * 1e6).round() / 1e6
    }

    #[test]
    fn an_outlier_does_not_move_it() {
        assert_eq!(of(&[1.0, 4.0, 5.0, 6.0, 900.0], &[]), 5.0);
    }

    #[test]
    fn lower_bounds_never_pull_it_down() {
        assert_eq!(of(&[8.0], &[1.0, 1.0, 2.0]), 8.0);
        // Anything from 10 to 13.
        assert_eq!(of(&[], &[10.0, 10.0]), 11.5);
    }
}
