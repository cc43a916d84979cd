//! Waves in the residual, found by periodograms: along one argument, over two, or among short sums of products.

use std::f64::consts::TAU;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::atoms::Atoms;
use super::trees::{plus, with_offset};
use super::{Grower, Proposal, Step};
use crate::formula::{Interval, Node, Op, grid_step, tree};
use crate::regression::data::statistics::quantile;
use crate::simd::{Buffer, vectors};

/// Frequencies lie this many to a period over the argument's range.
const OVERSAMPLING: f64 = 4.0;
/// The most periods along each of two arguments.
const PLANE_CYCLES: f64 = 14.0;
const MOST_SUMS: usize = 1_500;
const MOST_ROWS: usize = 512;
const PEAKS: usize = 3;

/// An angle, as a sum of weighted trees.
type Angle = Vec<(f64, Vec<Node>)>;

/// Some angles, each with a column of cosines and one of sines.
#[derive(Default)]
struct Phasors {
    angles: Vec<Angle>,
    columns: Buffer<f64>,
}

/// A peak of a periodogram.
struct Peak {
    /// The share of the residual that it explains.
    share: f64,
    angle: Angle,
    phase: f64,
}

impl Phasors {
    fn column(&self, index: usize, stride: usize) -> (&[f64], &[f64]) {
        self.columns[2 * index * stride..][..2 * stride].split_at(stride)
    }

    fn push(
        &mut self,
        angle: Angle,
        cosines: impl Iterator<Item = f64>,
        sines: impl Iterator<Item = f64>,
        stride: usize,
    ) {
        let start = self.columns.len();
        self.columns.set_len(start + 2 * stride);
        self.columns[start..].fill(0.0);
        self.columns[start..].iter_mut().zip(cosines).for_each(|(slot, value)| *slot = value);
        self.columns[start + stride..].iter_mut().zip(sines).for_each(|(slot, value)| *slot = value);
        self.angles.push(angle);
    }

    /// Adds the sum of two angles, or their difference.
    fn push_sum(&mut self, [(first, a), (second, b)]: [(&Self, usize); 2], sign: f64, stride: usize) {
        let ((ca, sa), (cb, sb)) = (first.column(a, stride), second.column(b, stride));
        let rows = || ca.iter().zip(sa).zip(cb.iter().zip(sb));
        let cosines = rows().map(|((ca, sa), (cb, sb))| ca * cb - sign * sa * sb);
        let sines = rows().map(|((ca, sa), (cb, sb))| sa * cb + sign * ca * sb);
        self.push(summed(&first.angles[a], &second.angles[b], sign), cosines, sines, stride);
    }
}

fn summed(first: &Angle, second: &Angle, sign: f64) -> Angle {
    let mut angle = first.clone();
    for (weight, nodes) in second {
        match angle.iter_mut().find(|(_, other)| other == nodes) {
            Some((sum, _)) => *sum += sign * weight,
            None => angle.push((sign * weight, nodes.clone())),
        }
    }
    angle
}

impl Grower<'_> {
    /// Waves to add to a tree, whose residual is in the solver.
    pub(super) fn waves(&mut self, nodes: &[Node], atoms: &mut Atoms) -> Vec<Proposal> {
        let operators = self.task.prior.operators;
        let Some(op) = [Op::Sin, Op::Cos].into_iter().find(|&op| operators.has(op)) else {
            return Vec::new();
        };
        let (amplitude, signal) = self.envelope(atoms);
        let table = &self.task.data.table;
        let is_superseded = |input: usize| table.centred.iter().any(|far| far.source == input);
        let plain: Vec<usize> = (0..atoms.inputs)
            .filter(|&index| !is_superseded(atoms.factors[index].nodes[0].input as usize))
            .collect();
        let pairs =
            (0..atoms.inputs).flat_map(|first| (first..atoms.plain).map(move |second| vec![first, second]));
        let singles = (0..atoms.factors.len()).filter(|&index| {
            atoms.factors[index]
                .nodes
                .last()
                .is_some_and(|last| matches!(last.op, Op::Input | Op::Sqrt | Op::Log))
        });
        let products: Vec<Vec<Node>> =
            singles.map(|index| vec![index]).chain(pairs).map(|factors| atoms.tree(&factors)).collect();
        let products: Vec<Vec<Node>> = products
            .into_iter()
            .filter(|nodes| !matches!(&nodes[..], [a, b, Node { op: Op::Div, .. }] if a == b))
            .collect();
        let inputs: Vec<Vec<Node>> = plain.iter().map(|&index| atoms.tree(&[index])).collect();
        let mut peaks = Vec::new();
        let others: Vec<&Vec<Node>> =
            products.sample(&mut self.rng, if inputs.len() > 1 { 12 } else { 2 }).collect();
        for u in inputs.iter().chain(others) {
            let cycles =
                self.most_cycles(u).min(if u.len() > 1 || inputs.len() > 1 { 150.0 } else { 4_000.0 });
            let side = (OVERSAMPLING * cycles / 2.0).sqrt().ceil();
            let (fine, coarse) =
                (self.multiples(u, 1.0, side), self.multiples(u, 2.0 * side - 1.0, side + 1.0));
            self.periodogram(&signal, &coarse, &fine, &mut peaks);
        }
        // On many rows these scans are slow, and the noise that calls for many rows would hide what they find.
        if self.rows.count() <= MOST_ROWS && peaks.first().is_none_or(|peak| peak.share < 0.5) {
            let squares = inputs.iter().map(|u| [&u[..], &[Op::Square.into()]].concat());
            let axes: Vec<Vec<Node>> =
                inputs.iter().cloned().chain(squares.filter(|_| inputs.len() == 1)).collect();
            let planes: Vec<Phasors> =
                axes.iter().map(|u| self.multiples(u, 1.3, PLANE_CYCLES * OVERSAMPLING / 1.3)).collect();
            for (index, first) in planes.iter().enumerate() {
                planes[..index]
                    .iter()
                    .for_each(|second| self.periodogram(&signal, first, second, &mut peaks));
            }
            self.whole_sums(&signal, &products, &mut peaks);
        }
        let proposal = |Peak { share, angle, phase }: Peak| {
            let start = [Node::parameter(if op == Op::Sin { TAU / 4.0 - phase } else { -phase })];
            let angle = angle
                .iter()
                .filter(|(weight, _)| *weight != 0.0)
                .fold(start.to_vec(), |sum, (weight, u)| plus(&sum, *weight, u));
            let mut part = [&angle[..], &[op.into()]].concat();
            part.extend(amplitude.iter().copied().chain((!amplitude.is_empty()).then_some(Op::Mul.into())));
            let promise = (self.solver.error * (1.0 - share).max(0.01)).ln() - 1.0
                + self.plan.price * f64::from(tree::complexity(&part));
            Proposal {
                nodes: with_offset(plus(nodes, 1e-3 * self.rows.size, &part)),
                promise,
                step: Step::Part,
            }
        };
        peaks.into_iter().map(proposal).collect()
    }

    /// The product whose size the residual follows, and the residual over it, with its largest values cut down.
    fn envelope(&mut self, atoms: &Atoms) -> (Vec<Node>, Buffer<f64>) {
        let (count, scales) = (self.rows.count(), &self.rows.scales);
        let errors = self.solver.residual()[..count].iter().zip(scales.iter());
        let mut signal: Vec<f64> =
            errors.map(|(error, &scale)| if scale > 0.0 { error / scale } else { 0.0 }).collect();
        // The variance of the logarithm is least where the sizes are most alike.
        let unevenness = |values: &mut dyn Iterator<Item = f64>| {
            let logs: Vec<f64> =
                values.filter(|value| value.is_normal()).map(|value| value.abs().ln()).collect();
            let mean = logs.iter().sum::<f64>() / logs.len() as f64;
            logs.iter().map(|log| (log - mean).abs()).sum::<f64>() / logs.len() as f64
        };
        let (mut factors, mut least) = (Vec::new(), unevenness(&mut signal.iter().copied()));
        while factors.len() < 3 && self.rng.random_ratio(7, 8) {
            let over = |index: usize| {
                (
                    unevenness(
                        &mut signal.iter().zip(atoms.factors[index].values.iter()).map(|(r, a)| r / a),
                    ),
                    index,
                )
            };
            self.work += (2 * atoms.factors.len() * count) as f64;
            let Some((next, index)) = (0..atoms.factors.len())
                .map(over)
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .filter(|best| best.0 < 0.93 * least)
            else {
                break;
            };
            signal
                .iter_mut()
                .zip(atoms.factors[index].values.iter())
                .for_each(|(r, a)| *r = if *a == 0.0 { 0.0 } else { *r / a });
            (least, _) = (next, factors.push(index));
        }
        let limit = quantile(&signal.iter().map(|r| r.abs()).collect::<Vec<_>>(), 0.9).max(1e-300);
        let mean = signal.iter().map(|r| (r / limit).clamp(-1.0, 1.0)).sum::<f64>() / count as f64;
        (
            atoms.tree(&factors),
            Buffer::padded_from(signal.iter().map(|r| (r / limit).clamp(-1.0, 1.0) - mean)),
        )
    }

    /// The most periods over an argument's range that the rows can show. On a grid, higher ones only repeat them.
    fn most_cycles(&mut self, u: &[Node]) -> f64 {
        let values = self.optimizer.values(u, &self.rows.inputs);
        let (step, rows) = (grid_step(values), self.task.data.searched_rows.len() as f64);
        if step > 0.0 {
            (Interval::spanning(values.iter().copied()).width() / step / 2.0).min(4.0 * rows)
        } else {
            3.0 * rows
        }
    }

    /// Zero and the next multiples of an argument, `spacing` frequencies apart.
    fn multiples(&mut self, u: &[Node], spacing: f64, count: f64) -> Phasors {
        let values = self.optimizer.values(u, &self.rows.inputs);
        // A few far values would make the frequencies needlessly close.
        let width = Interval::spanning(values.iter().copied())
            .width()
            .min(3.0 * (quantile(values, 0.9) - quantile(values, 0.1)));
        let (stride, unit) = (
            self.rows.inputs.stride(),
            self.phasors([vec![(spacing * TAU / OVERSAMPLING / width, u.to_vec())]]),
        );
        let mut all = Phasors::default();
        all.push(Vec::new(), std::iter::repeat_n(1.0, stride), std::iter::empty(), stride);
        for index in 1..if unit.angles.is_empty() { 0 } else { count as usize } {
            let mut next = Phasors::default();
            next.push_sum([(&all, index - 1), (&unit, 0)], 1.0, stride);
            let (cosines, sines) = next.column(0, stride);
            all.push(next.angles[0].clone(), cosines.iter().copied(), sines.iter().copied(), stride);
        }
        self.work += count * stride as f64 / 2.0;
        all
    }

    /// Those of some angles of one term that are finite.
    fn phasors(&mut self, angles: impl IntoIterator<Item = Angle>) -> Phasors {
        let mut phasors = Phasors::default();
        for angle in angles {
            let scaled = [&angle[0].1[..], &[Node::constant(angle[0].0), Op::Mul.into()]].concat();
            let [cosines, sines] = [Op::Cos, Op::Sin].map(|op| {
                self.optimizer.values(&[&scaled[..], &[op.into()]].concat(), &self.rows.inputs).to_vec()
            });
            self.work += 2.0 * cosines.len() as f64;
            if cosines.iter().all(|value| value.is_finite()) {
                phasors.push(angle, cosines.into_iter(), sines.into_iter(), self.rows.inputs.stride());
            }
        }
        phasors
    }

    /// Tries sums of up to three products with weights of one or two. A phase that a law writes without constants
    /// goes through too many periods for a grid of frequencies, and is invisible until all its terms are there.
    fn whole_sums(&mut self, signal: &[f64], products: &[Vec<Node>], peaks: &mut Vec<Peak>) {
        let doubled =
            products.iter().filter(|u| u.len() == 1 || u[0].is_number()).map(|u| vec![(2.0, u.clone())]);
        let singles =
            self.phasors(products.iter().map(|u| vec![(1.0, u.clone())]).chain(doubled).collect::<Vec<_>>());
        let (count, stride, mut sums) = (singles.angles.len(), self.rows.inputs.stride(), Phasors::default());
        sums.push(Vec::new(), std::iter::repeat_n(1.0, stride), std::iter::empty(), stride);
        self.periodogram(signal, &sums, &singles, peaks);
        self.periodogram(signal, &singles, &singles, peaks);
        let is_input =
            |index: &usize| singles.angles[*index][0].1.len() == 1 && singles.angles[*index][0].0 == 1.0;
        let pairs: Vec<_> = (0..count)
            .filter(is_input)
            .flat_map(|a| (a + 1..count).flat_map(move |b| [(a, b, 1.0), (a, b, -1.0)]))
            .collect();
        for &(a, b, sign) in pairs.sample(&mut self.rng, MOST_SUMS) {
            sums.push_sum([(&singles, a), (&singles, b)], sign, stride);
        }
        self.work += (sums.angles.len() * stride) as f64 / 3.0;
        self.periodogram(signal, &sums, &singles, peaks);
    }

    /// Keeps in `peaks` the strongest of all sums and differences of an angle of `first` and one of `second`.
    fn periodogram(&mut self, signal: &[f64], first: &Phasors, second: &Phasors, peaks: &mut Vec<Peak>) {
        let (stride, count) = (signal.len(), second.angles.len());
        let total = signal.iter().map(|r| r * r).sum::<f64>() * self.rows.count() as f64 / 2.0;
        let (mut turned, mut dots) =
            (Buffer::zeros(2 * stride), [vec![0.0; 2 * count], vec![0.0; 2 * count]]);
        for (a, angle) in first.angles.iter().enumerate().filter(|_| count > 0) {
            turned.copy_from_slice(&first.columns[2 * a * stride..][..2 * stride]);
            vectors::scale_rows(&mut turned, signal);
            turned
                .chunks(stride)
                .zip(&mut dots)
                .for_each(|(half, dots)| vectors::dots(&second.columns, half, dots));
            for (b, sign) in (0..count).flat_map(|b| [(b, 1.0), (b, -1.0)]) {
                let ([cc, cs], [sc, ss]) =
                    ([dots[0][2 * b], dots[0][2 * b + 1]], [dots[1][2 * b], dots[1][2 * b + 1]]);
                let (real, imaginary) = (cc - sign * ss, sc + sign * cs);
                let share = (real * real + imaginary * imaginary) / total;
                if peaks.len() < PEAKS || share > peaks[PEAKS - 1].share {
                    let angle = summed(angle, &second.angles[b], sign);
                    // Chance favours the angles that there are most of.
                    let share = share - 3.0 * angle.len().saturating_sub(1) as f64 / self.rows.count() as f64;
                    let is_like = |other: &Peak| (other.share - share).abs() < 1e-9;
                    if angle.iter().any(|(weight, _)| *weight != 0.0)
                        && !peaks.iter().any(is_like)
                        && share.is_finite()
                    {
                        let place = peaks.partition_point(|other| other.share > share);
                        peaks.insert(place, Peak { share, angle, phase: imaginary.atan2(real) });
                        peaks.truncate(PEAKS);
                    }
                }
            }
        }
        self.tried += (2 * count * first.angles.len()) as u64;
        self.work += (count * first.angles.len()) as f64 * (stride as f64 / 40.0 + 1.0);
    }
}
