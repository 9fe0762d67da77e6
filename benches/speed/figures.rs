//! What was measured, beside its target.

use std::fmt;
use std::time::Duration;

use comfy_table::presets::ASCII_MARKDOWN;

#[derive(Clone, Copy, Debug)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    /// The figure is there to be compared with its neighbours.
    None,
}

#[derive(Debug, Default)]
pub struct Table {
    rows: Vec<[String; 5]>,
    left_out: Vec<String>,
}

impl Table {
    /// Adds a figure with its unit. `basis` gives the measurements that it comes from.
    pub fn add(
        &mut self,
        what: impl fmt::Display,
        (figure, unit): (f64, &str),
        target: Target,
        basis: impl fmt::Display,
    ) {
        let verdict = |is_met| if is_met { "met" } else { "MISSED" };
        let (target, verdict) = match target {
            Target::AtLeast(least) => (format!("≥ {least}{unit}"), verdict(figure >= least)),
            Target::AtMost(most) => (format!("≤ {most}{unit}"), verdict(figure <= most)),
            Target::None => (String::new(), ""),
        };
        let figure = format!("{}{unit}", significant(figure));
        eprintln!("  {what}: {figure} ({basis})");
        self.rows.push([what.to_string(), figure, target, verdict.into(), basis.to_string()]);
    }

    /// Adds the most memory that a running process has had.
    pub fn add_memory(&mut self, what: &str, process: u32, megabytes_most: f64) {
        match peak_megabytes(process) {
            Some(peak) => {
                self.add(what, (peak, " MB"), Target::AtMost(megabytes_most), "peak resident")
            }
            None => self.leave_out(what, "only Linux reports it"),
        }
    }

    pub fn leave_out(&mut self, what: &str, why: impl fmt::Display) {
        self.left_out.push(format!("LEFT OUT: {what}, because {why}."));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table.load_style(ASCII_MARKDOWN).set_header(["What", "Figure", "Target", "Result", "From"]);
        write!(formatter, "{}", table.add_rows(&self.rows))?;
        self.left_out.iter().try_for_each(|line| write!(formatter, "\n{line}"))
    }
}

/// Three digits, which is more than most of these figures repeat to.
fn significant(figure: f64) -> String {
    let places = (2.0 - figure.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{figure:.places$}")
}

/// The time that this share of the samples stay within.
pub fn percentile(samples: &[Duration], percent: usize) -> Duration {
    let mut sorted = samples.to_vec();
    sorted.sort();
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

/// The most memory that a running process has had, in MB. Only Linux tells.
pub fn peak_megabytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<f64>().ok()? * 1024.0 / 1e6)
}
