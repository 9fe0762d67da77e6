//! The linear programme as it is stated: minimise the columns' cost, such that each row adds up.

/// How many intervals' worth of a band a dense block costs to factor, for each interval.
const DENSE_SHARE: f64 = 0.6;

/// Rows, and the columns that enter them.
#[derive(Debug)]
pub struct Block<L> {
    /// What each row adds up to.
    pub rows: Vec<Vec<f64>>,
    pub columns: Vec<Column<L>>,
    /// Their columns enter this block's row, which is then its only one.
    pub children: Vec<Block<L>>,
}

#[derive(Debug)]
pub struct Column<L> {
    /// What its values come back with.
    pub label: L,
    pub least: Vec<f64>,
    pub most: Vec<f64>,
    pub cost: Vec<f64>,
    /// At most one for each row and lag.
    pub entries: Vec<Entry>,
    /// Its factor in the parent's row.
    pub upward: f64,
}

/// A column's member for interval t enters the row's member for interval t + `lag`, if there is one.
#[derive(Clone, Debug)]
pub struct Entry {
    pub row: usize,
    pub lag: usize,
    pub factor: f64,
    /// A further factor for each t.
    pub profile: Option<Vec<f64>>,
}

/// A column at the optimum.
#[derive(Debug)]
pub struct Solved<L> {
    pub label: L,
    pub values: Vec<f64>,
    /// Of all its values.
    pub cost: f64,
}

impl Entry {
    pub fn new(row: usize, lag: usize, factor: f64) -> Self {
        Self { row, lag, factor, profile: None }
    }
}

impl<L> Block<L> {
    pub fn empty() -> Self {
        Self { rows: Vec::new(), columns: Vec::new(), children: Vec::new() }
    }

    /// Returns the new row's place.
    pub fn add_row(&mut self, sums: Vec<f64>) -> usize {
        self.rows.push(sums);
        self.rows.len() - 1
    }

    /// Leaves out a column that is always zero.
    pub fn add(&mut self, column: Column<L>) {
        if column.least.iter().chain(&column.most).any(|&bound| bound != 0.0) {
            self.columns.push(column);
        }
    }

    /// The block whose last row is the one that `parts` enter, and adds up to `sums`. It takes
    /// their rows in as one band, or has them as children, whichever is less work.
    pub fn joining(parts: Vec<Self>, sums: Vec<f64>) -> Self {
        let sizes = Vec::from_iter(parts.iter().map(|part| (part.rows.len(), part.span())));
        let (rows, span) = sizes.iter().fold((1, 1), |sum, size| (sum.0 + size.0, sum.1 + size.1));
        let apart: usize = sizes.iter().map(|(rows, span)| rows * span).sum();
        let is_banded = parts.iter().all(|part| part.children.is_empty())
            && (rows * span - apart) as f64 <= 1.0 + DENSE_SHARE * sums.len() as f64;
        let own_row = if is_banded { rows - 1 } else { 0 };

        let mut joined = Self::empty();
        for part in parts {
            if !is_banded && !part.rows.is_empty() {
                joined.children.push(part);
                continue;
            }
            for mut column in part.columns {
                column.entries.iter_mut().for_each(|entry| entry.row += joined.rows.len());
                if column.upward != 0.0 {
                    column.entries.push(Entry::new(own_row, 0, column.upward));
                }
                joined.columns.push(Column { upward: 0.0, ..column });
            }
            joined.rows.extend(part.rows);
        }
        joined.add_row(sums);
        joined
    }

    /// With those of the blocks below it.
    pub fn count_columns(&self) -> usize {
        self.columns.len() + self.children.iter().map(Self::count_columns).sum::<usize>()
    }

    /// How many intervals its rows reach back, added up.
    fn span(&self) -> usize {
        let mut lags = vec![1; self.rows.len()];
        for entry in self.columns.iter().flat_map(|column| &column.entries) {
            lags[entry.row] = lags[entry.row].max(entry.lag);
        }
        lags.iter().sum()
    }
}
