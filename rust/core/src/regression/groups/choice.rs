//! The score of a form with groups, and the choice by it of which constants vary, and by which category.

use std::collections::BTreeSet;

use super::Grouped;
use super::descent::{Fitted, Patience};
use super::design::Design;
use crate::regression::clock::has_passed;
use crate::regression::select::Polisher;

/// What it costs to say that a constant varies, and by how much. Chance seldom gains that many nats.
const VARIATION: f64 = 3.0;
/// What a value costs that the rows do not determine.
const UNDETERMINED: f64 = 5.0;

impl Fitted<'_> {
    /// The rows that count, less the unknowns.
    pub fn degrees_of_freedom(&self) -> usize {
        let counted =
            self.weighted.rows.iter().flat_map(|rows| rows.scales.iter()).filter(|&&scale| scale > 0.0);
        counted.count().saturating_sub(self.design.count())
    }
}

impl Grouped<'_> {
    /// The nats that it takes to write the form and its values down. A level's value is given as its distance from
    /// the others', to the precision that the rows fix it to.
    pub fn cost(&self, fit: &Fitted) -> f64 {
        let (design, rows) = (&fit.design, self.all.count());
        let alphabet = Polisher::new(&self.task).alphabet(Some((&fit.noise, design.varying.len(), rows)));
        let least = self.task.data.precision.relative.powi(2);
        let variance = (fit.total / fit.degrees_of_freedom().max(1) as f64).max(least);
        let constant = |slot: usize| {
            let unknowns = design.unknowns_of(slot);
            let (levels, values) =
                (unknowns.len() as f64, unknowns.clone().map(|unknown| fit.values[unknown]));
            let precisions = unknowns.map(|unknown| fit.factorisation.pivot(unknown).powi(2) / variance);
            let mean = values.clone().sum::<f64>() / levels;
            if design.varying[slot].is_none() {
                return alphabet.fitted_number;
            }
            let spread = values.map(|value| (value - mean).powi(2)).sum::<f64>() / (levels - 1.0).max(1.0);
            let distances: f64 =
                precisions.map(|precision| 0.5 + (spread * precision).max(1.0).ln() / 2.0).sum();
            alphabet.fitted_number
                + VARIATION
                + (self.levels.len() as f64).ln()
                + distances * (levels - 1.0) / levels
        };
        let undetermined =
            fit.factorisation.covariance_root().1.into_iter().filter(|is_known| !is_known).count();
        alphabet.structure(self.skeleton())
            + (0..design.varying.len()).map(constant).sum::<f64>()
            + UNDETERMINED * undetermined as f64
    }

    pub fn score(&self, fit: &Fitted) -> f64 {
        self.all.count() as f64 * fit.noise.nats + self.cost(fit)
    }

    /// Another design, fitted from the values of an earlier one, with its score.
    fn varied(&self, from: &Fitted, varying: Vec<Option<usize>>) -> Option<(Fitted<'_>, f64)> {
        // Half the rows must be left to check the form by.
        let design =
            Design::new(self, varying).ok().filter(|design| 2 * design.count() <= self.all.count())?;
        let typical: Vec<f64> =
            (0..design.varying.len()).map(|slot| from.design.typical(slot, &from.values)).collect();
        let mut values = design.values(|slot, level| {
            let own = from.design.unknowns_of(slot).nth(level).map(|unknown| from.values[unknown]);
            own.filter(|_| design.varying[slot] == from.design.varying[slot]).unwrap_or(typical[slot])
        });
        self.fit_cells(&design, &mut values, &[], (0, 0.0));
        let fit = self.settled(design, values, Patience::CHOICE)?;
        let score = self.score(&fit);
        score.is_finite().then_some((fit, score))
    }

    /// The design with the lowest score. From the best of all constants shared and all varying, it changes one
    /// constant at a time for as long as that gains.
    pub fn chosen(&self) -> Option<Fitted<'_>> {
        let (slots, categories, pooled) = (self.unknowns.count(), self.levels.len(), self.pooled());
        let design = Design::new(self, vec![None; slots]).ok()?;
        let values = design.values(|slot, _| self.value_in(&pooled, slot));
        let mut best = self.settled(design, values, Patience::CHOICE)?;
        let (mut lowest, mut tried) = (self.score(&best), BTreeSet::from([best.design.varying.clone()]));
        while !has_passed(self.deadline) {
            let choices = || (0..categories).map(Some).chain([None]);
            let changed = |slot: usize, own| {
                let mut varying = best.design.varying.clone();
                varying[slot] = own;
                varying
            };
            let singles = (0..slots).flat_map(|slot| choices().map(move |own| changed(slot, own)));
            let mut next: Vec<_> = singles.chain(choices().map(|own| vec![own; slots])).collect();
            next.retain(|varying| tried.insert(varying.clone()));
            let fits = self.threads.map(&mut next, |varying| self.varied(&best, varying.clone()));
            match fits.into_iter().flatten().min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((fit, score)) if score < lowest => (best, lowest) = (fit, score),
                _ => break,
            }
        }
        self.settled(best.design, best.values, Patience::FINAL)
    }
}
