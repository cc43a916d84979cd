//! Bounds on values, by numbers and by each other.

/// A value within this share of its bound sits on it.
const TOUCHING: f64 = 1e-9;

/// Moves each value into its range, and each pair of `orders`, the lower first, into that order.
pub fn keep_within(values: &mut [f64], range: impl Fn(usize) -> [f64; 2], orders: &[[usize; 2]]) {
    let within = |index: usize, value: f64| value.max(range(index)[0]).min(range(index)[1]);
    values.iter_mut().enumerate().for_each(|(index, value)| *value = within(index, *value));
    // Raising one value may pass the next in a chain, and a value that cannot rise far enough pushes back.
    for (moved, other) in [(1, 0), (0, 1)] {
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            for pair in orders {
                let wanted = within(pair[moved], values[pair[other]]);
                if values[pair[0]] > values[pair[1]] && wanted != values[pair[moved]] {
                    (values[pair[moved]], has_moved) = (wanted, true);
                }
            }
        }
    }
}

/// Whether each value sits on an end of its range, or on the value that it is ordered with. One whose range is a
/// single number is given, and does not count.
pub fn on_limits(values: &[f64], range: impl Fn(usize) -> [f64; 2], orders: &[[usize; 2]]) -> Vec<bool> {
    let touches = |value: f64, bound: f64| (value - bound).abs() <= TOUCHING * bound.abs();
    let is_on = |(index, &value): (usize, &f64)| {
        let [low, high] = range(index);
        low < high && (touches(value, low) || touches(value, high))
    };
    let mut flags: Vec<bool> = values.iter().enumerate().map(is_on).collect();
    for &[lower, upper] in orders.iter().filter(|pair| touches(values[pair[0]], values[pair[1]])) {
        (flags[lower], flags[upper]) = (true, true);
    }
    flags
}
