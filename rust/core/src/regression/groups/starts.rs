//! Starting values for every group: a few groups are searched thoroughly, and the others start from what those found.

use rand::SeedableRng;

use super::Grouped;
use super::descent::{Fitted, Patience};
use super::design::{Cell, Design};
use crate::evolution::Rng;
use crate::formula::Node;
use crate::regression::data::Rows;
use crate::regression::data::statistics::quantile;
use crate::regression::optimize::{Effort, Objective, Optimizer, starts};

/// The groups that are searched thoroughly, and the most rows of each that starts are compared on.
const SCOUTS: usize = 5;
const START_ROWS: usize = 200;
/// With no more groups than this, each gets new starts however well it fits.
const FEW_GROUPS: usize = 40;
/// Starts for each pair of constants that enter nonlinearly.
const STARTS: usize = 8;
const MOST_STARTS: usize = 200;
/// A group whose mean loss is this many times the scouts' may be at a false minimum.
const SUSPICIOUS: f64 = 3.0;
/// A start must lower the loss by this share to replace another, so that groups keep to the same of two like minima.
const LEAST_GAIN: f64 = 1e-4;
const EFFORT: Effort = Effort { passes: 40, tolerance: 1e-9, ..Effort::FROM_AFAR };

/// A tree, and its mean loss on some rows.
type Minimum = (Vec<Node>, f64);

impl Grouped<'_> {
    fn start_count(&self) -> usize {
        let nonlinear =
            self.unknowns.linear(self.skeleton()).into_iter().filter(|is_linear| !is_linear).count();
        (STARTS * nonlinear * nonlinear).min(MOST_STARTS)
    }

    fn rng(&self, job: u32) -> Rng {
        Rng::seed_from_u64(self.seed ^ u64::from(job) << 32)
    }

    fn objective<'a>(&'a self, rows: &'a Rows) -> Objective<'a> {
        Objective { loss: self.first_loss(), rows }
    }

    /// The lowest of a minimum and those from up to `count` new starts, which end once the loss is under `enough`.
    fn improved(
        &self,
        mut best: Minimum,
        rows: &Rows,
        (count, enough): (usize, f64),
        optimizer: &mut Optimizer,
        rng: &mut Rng,
    ) -> Minimum {
        for job in 0..count {
            if best.1 <= enough || (best.1.is_finite() && optimizer.is_late()) {
                break;
            }
            let other = starts::restart(&best.0, job % 3 == 2, optimizer, self.objective(rows), rng);
            best = if other.1 < best.1 * (1.0 - LEAST_GAIN) { other } else { best };
        }
        best
    }

    /// The best tree for some rows as one group, from `first` or else from the template's own start.
    fn searched(&self, members: &[u32], first: Option<&[Node]>, count: usize) -> Minimum {
        let (mut optimizer, rng) = (self.optimizer(), &mut self.rng(members[0]));
        let few = rand::seq::index::sample(rng, members.len(), members.len().min(START_ROWS));
        let rows = self.task.data.gather(&few.into_iter().map(|place| members[place]).collect::<Vec<_>>());
        let (given, objective) = (&self.task.prior.template.start, self.objective(&rows));
        let mut nodes = first.map_or_else(
            || starts::from_given(self.skeleton(), given, &mut optimizer, objective, rng).0,
            <[Node]>::to_vec,
        );
        let loss = optimizer.descend(&mut nodes, objective, EFFORT).loss;
        let count = if loss.is_finite() { count } else { MOST_STARTS };
        let mut best = self.improved((nodes, loss), &rows, (count, 0.0), &mut optimizer, rng);
        starts::prefer_positive(&mut best.0, &mut optimizer, &rows);
        best
    }

    /// The best tree for all rows as one group. A form that comes with all its values is taken to be near it.
    pub fn pooled(&self) -> Vec<Node> {
        let is_started = self.task.prior.template.start.iter().all(Option::is_some);
        self.searched(&self.task.data.searched_rows, None, if is_started { 0 } else { self.start_count() }).0
    }

    pub fn value_in(&self, nodes: &[Node], slot: usize) -> f64 {
        nodes[self.unknowns.positions[slot]].value
    }

    /// One cell's minimum with the shared constants held at their values in `own`. It starts there and, unless the
    /// loss is then under `enough`, from `others` and from up to `count` new starts.
    fn cell_minimum(
        &self,
        design: &Design,
        cell: &Cell,
        own: Vec<Node>,
        others: &[Vec<Node>],
        (count, enough): (usize, f64),
    ) -> Minimum {
        let mut bounds = self.task.prior.template.bounds.clone();
        for (slot, constant) in
            self.constants().enumerate().filter(|&(slot, _)| design.varying[slot].is_none())
        {
            bounds[constant] = [self.value_in(&own, slot); 2];
        }
        let mut optimizer = self.optimizer();
        optimizer.bounds = &bounds;
        let mut best = (own.clone(), f64::INFINITY);
        for start in [&own].into_iter().chain(others) {
            let source = |slot: usize| if design.varying[slot].is_some() { start } else { &own };
            let mut nodes = self.tree(|slot| self.value_in(source(slot), slot));
            let loss = optimizer.descend(&mut nodes, self.objective(&cell.rows), EFFORT).loss;
            best = if loss < best.1 * (1.0 - LEAST_GAIN) { (nodes, loss) } else { best };
            if best.1 <= enough {
                break;
            }
        }
        let rng = &mut self.rng(cell.members[0]);
        best = self.improved(best, &cell.rows, (count, enough), &mut optimizer, rng);
        starts::prefer_positive(&mut best.0, &mut optimizer, &cell.rows);
        best
    }

    /// Moves each cell's own constants to their minimum.
    pub fn fit_cells(&self, design: &Design, values: &mut [f64], others: &[Vec<Node>], effort: (usize, f64)) {
        if !design.has_separate_cells() {
            return;
        }
        let minima = self.threads.map(&mut design.cells.iter().collect::<Vec<_>>(), |cell| {
            self.cell_minimum(design, cell, self.tree(|slot| values[cell.unknowns[slot]]), others, effort).0
        });
        for (cell, nodes) in design.cells.iter().zip(minima) {
            let slots = cell.unknowns.iter().enumerate();
            slots.for_each(|(slot, &unknown)| values[unknown] = self.value_in(&nodes, slot));
        }
    }

    /// Fits a design with nothing to start from but the template's own start, and some slots' `known` values by level.
    pub fn fitted_afresh(&self, design: Design, known: &[Option<&[f64]>]) -> Option<Fitted<'_>> {
        let (pooled, count) = (self.pooled(), self.start_count());
        let mut scouts: Vec<&Cell> =
            design.cells.iter().step_by(design.cells.len().div_ceil(SCOUTS)).collect();
        let found =
            self.threads.map(&mut scouts, |cell| self.searched(&cell.members, Some(&pooled), count).0);
        let candidates: Vec<Vec<Node>> = [pooled].into_iter().chain(found).collect();
        // The shared constants come from the candidate that serves all scouts best.
        let losses = self.threads.map(&mut candidates.iter().collect::<Vec<_>>(), |&mut start| {
            let loss =
                |cell: &&Cell| self.cell_minimum(&design, cell, start.clone(), &candidates, (0, 0.0)).1;
            scouts.iter().map(loss).collect::<Vec<_>>()
        });
        let total = |index: usize| losses[index].iter().sum::<f64>();
        let is_better = |next: usize, best: usize| total(next) < total(best) * (1.0 - LEAST_GAIN);
        let best = (1..losses.len()).fold(0, |best, next| if is_better(next, best) { next } else { best });
        let mut values = design.values(|slot, level| {
            let own = known[slot].and_then(|values| values.get(level).copied());
            own.unwrap_or_else(|| self.value_in(&candidates[best], slot))
        });
        let enough =
            if design.cells.len() > FEW_GROUPS { SUSPICIOUS * quantile(&losses[best], 0.5) } else { 0.0 };
        self.fit_cells(&design, &mut values, &candidates, (count, enough));
        if design.border > 0 && design.has_separate_cells() {
            // The shared constants were only rough, and may have led a group astray.
            values = self.settled(design.clone(), values, Patience::CHOICE)?.values;
            self.fit_cells(&design, &mut values, &candidates, (count, enough));
        }
        self.settled(design, values, Patience::FINAL)
    }
}
