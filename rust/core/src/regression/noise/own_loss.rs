//! A loss that the user writes. Its slopes are taken by differences.

use std::sync::Arc;

use super::loss::RowLoss;
use crate::formula::{Definitions, Formula, Unknown};
use crate::regression::data::{Data, LossFunction, Table};
use crate::{Error, Result};

impl LossFunction {
    /// Reads `loss(y, p) = abs(y - p)**1.5`. Gives `None` for text that does not begin like that.
    pub(super) fn read(text: &str, definitions: &Definitions) -> Result<Option<Self>> {
        let head = text.split_once('=').and_then(|(head, body)| {
            let (target, prediction) = head.trim().strip_suffix(')')?.split_once('(')?.1.split_once(',')?;
            Some((vec![target.trim().to_string(), prediction.trim().to_string()], body))
        });
        let Some((mut names, body)) = head else { return Ok(None) };
        let nodes = definitions.parse(body, &mut names, Unknown::Refused)?;
        let formula = Formula::try_from(definitions.expand(&nodes).unwrap_or_default())?;
        Ok(Some(Self(Arc::new(move |y, p, out| formula.evaluate(&[y, p], out)))))
    }

    fn of(&self, targets: &[f64], predictions: &[f64]) -> Vec<f64> {
        let mut losses = vec![f64::NAN; targets.len()];
        (self.0)(targets, predictions, &mut losses);
        losses
    }

    /// Refuses it if some other prediction makes it lower than the target itself does.
    pub(super) fn check_minimum(&self, data: &Data) -> Result<()> {
        let targets = data.quick().targets();
        let total = |shift: f64| {
            let shifted: Vec<f64> =
                targets.iter().map(|y| y + shift * y.abs().max(1e-3 * data.size)).collect();
            self.of(targets, &shifted)
        };
        let (least, sides) = (total(0.0), [total(-0.1), total(0.1)]);
        let rises = sides.iter().flat_map(|side| side.iter().zip(&least).map(|(side, least)| side - least));
        if rises.clone().any(|rise| rise < 0.0) || !rises.clone().any(|rise| rise > 0.0) {
            return Err(Error::Option("a loss must be lowest where the prediction equals the target".into()));
        }
        Ok(())
    }

    pub(super) fn baseline(&self, table: &Table) -> f64 {
        let losses = self.of(&table.target, &table.target);
        let weighted = losses.iter().enumerate().map(|(row, &loss)| table.weight(row) * finite_or_zero(loss));
        weighted.sum::<f64>() / (0..table.rows()).map(|row| table.weight(row)).sum::<f64>()
    }

    /// The Hessian is that of the parabola through the target which has the loss's slope.
    /// All four values of each row come from one call, as a call into Python is slow.
    pub(super) fn each(&self, targets: &[f64], predictions: &[f64], width: f64, out: &mut Vec<RowLoss>) {
        const STEP: f64 = 1e-4;
        let rows = targets.iter().copied().zip(predictions.iter().copied());
        let reach = |y: f64, p: f64| (y - p).abs().max(width).max(1e-9 * y.abs()).max(1e-300).copysign(y - p);
        let beside = |share: f64| rows.clone().map(move |(y, p)| y - share * reach(y, p));
        let given = predictions.iter().chain(targets).copied();
        let asked: Vec<f64> = given.chain(beside(1.0 + STEP)).chain(beside(1.0 - STEP)).collect();
        let (losses, count) = (self.of(&targets.repeat(4), &asked), targets.len());
        out.extend(rows.clone().enumerate().map(|(row, (y, p))| {
            let [own, least, farther, nearer] = [0, 1, 2, 3].map(|part| losses[part * count + row]);
            let hessian = finite_or_zero((farther - nearer) / (4.0 * STEP * reach(y, p).powi(2))).max(0.0);
            RowLoss::like_square(own - finite_or_zero(least), y - p, hessian)
        }));
    }
}

fn finite_or_zero(value: f64) -> f64 {
    if value.is_finite() { value } else { 0.0 }
}
