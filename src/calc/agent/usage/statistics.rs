//! The highest, the lowest and the middle of some measurements.

pub fn highest(values: impl IntoIterator<Item = impl Into<Option<f64>>>) -> Option<f64> {
    values.into_iter().filter_map(Into::into).reduce(f64::max)
}

pub fn lowest(values: impl IntoIterator<Item = impl Into<Option<f64>>>) -> Option<f64> {
    values.into_iter().filter_map(Into::into).reduce(f64::min)
}

/// Of two in the middle, this is the higher.
pub fn median(values: impl IntoIterator<Item = impl Into<Option<f64>>>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().filter_map(Into::into).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
