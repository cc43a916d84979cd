//! Inputs far from zero, such as years, measured from a round origin beside their range.
//!
//! `exp(-k*t)` overflows in Julian days, and a cubic in years loses its digits. So the search also gets each such
//! column less its origin, and that difference is written out only when a formula is shown.

use super::Table;
use crate::formula::{Interval, Node, Op, tree};

/// A column is far from zero if zero lies this many times its range away.
const FAR: f64 = 2.0;
const MOST_CENTRED: usize = 16;

/// A column less an origin.
#[derive(Debug, Clone, Copy)]
pub struct Centred {
    pub source: usize,
    pub origin: f64,
}

/// The roundest number that lies at most a quarter of the range below it.
fn round_origin(Interval { low, high }: Interval) -> f64 {
    let coarsest = low.abs().log10().floor() as i32;
    let rounded = |power: i32| match power {
        0.. => (low / 10f64.powi(power)).floor() * 10f64.powi(power),
        _ => (low * 10f64.powi(-power)).floor() / 10f64.powi(-power),
    };
    let mut origins = (coarsest - 16..=coarsest).rev().map(rounded);
    origins.find(|origin| (0.0..=(high - low) / 4.0).contains(&(low - origin))).unwrap_or(low)
}

impl Table {
    /// The columns that lie far from zero, each with its origin.
    pub(crate) fn far_columns(&self) -> Vec<Centred> {
        let is_far = |(_, Interval { low, high }): &(usize, Interval)| {
            low < high && low.max(-high) > FAR * (high - low)
        };
        let far = self.ranges().into_iter().enumerate().filter(is_far).take(MOST_CENTRED);
        far.map(|(source, range)| Centred { source, origin: round_origin(range) }).collect()
    }

    /// Adds these as the last columns.
    pub(crate) fn add_centred(&mut self, columns: &[Centred]) {
        for &Centred { source, origin } in columns {
            let range = Interval { low: self.lowest[source] - origin, high: self.highest[source] - origin };
            self.push(String::new(), self.columns[source].iter().map(|x| x - origin).collect(), range);
        }
        self.centred = columns.to_vec();
    }

    /// The position of the first centred column.
    pub(crate) fn first_centred(&self) -> usize {
        self.columns.len() - self.centred.len()
    }

    /// A tree with each centred column written out.
    pub(crate) fn uncentred(&self, nodes: &[Node]) -> Vec<Node> {
        let written = |&Centred { source, origin }: &Centred| {
            let op = if origin > 0.0 { Op::Sub } else { Op::Add };
            [Node::input(source), Node::constant(origin.abs()), op.into()]
        };
        let trees: Vec<[Node; 3]> = self.centred.iter().map(written).collect();
        tree::substitute(nodes, |input| Some(&trees[input.checked_sub(self.first_centred())?]))
    }

    /// A tree in which a far column less a number reads the centred column.
    pub(crate) fn recentred(&self, nodes: &[Node]) -> Vec<Node> {
        let mut out: Vec<Node> = Vec::with_capacity(nodes.len());
        for &node in nodes {
            out.push(node);
            if let [.., input, number, Node { op: op @ (Op::Sub | Op::Add), .. }] = &mut out[..]
                && number.is_number()
                && let Some(index) = self.centred.iter().position(|far| *input == Node::input(far.source))
            {
                let origin = self.centred[index].origin;
                *input = Node::input(self.first_centred() + index);
                *number = Node::number(number.value + if *op == Op::Sub { -origin } else { origin });
            }
        }
        out
    }
}

#[test]
fn an_origin_is_round_and_close_below_the_range() {
    for (low, high, origin) in [
        (1958.3, 2020.0, 1950.0),
        (57300.0, 57316.0, 57300.0),
        (632.37, 633.3, 632.3),
        (-312.0, -280.0, -320.0),
    ] {
        assert_eq!(round_origin(Interval { low, high }), origin);
    }
}
