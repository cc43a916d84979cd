//! The doubt that simplifying hides: a snapped number might differ a little, and a dropped offset might not be zero.

use super::Reporter;
use super::uncertainty::Linearisation;
use crate::formula::numbers::Simple;
use crate::formula::{Node, Op, tree};
use crate::regression::Relaxed;
use crate::regression::optimize::{Optimizer, Unknowns};

impl Reporter<'_> {
    /// The position of each simple number that the search put in, and its standard error if it were fitted too.
    pub(super) fn snapped(&self, fit: &Linearisation, optimizer: &mut Optimizer) -> Vec<(usize, f64)> {
        let (template, nodes) = (&self.yardstick.task.prior.template, fit.nodes);
        let freed = |position: usize| {
            let Node { op, value, .. } = nodes[position];
            (op == Op::Constant && Simple::exactly(value).is_some()).then_some(())?;
            let freed = template.replaced(nodes, position, &[Node::parameter(value)])?;
            let slot = Unknowns::of(&freed).slots[tree::parameter_count(&freed[..position])];
            Some((position, fit.usual_covariance(&freed, optimizer).errors()[slot]))
                .filter(|(_, error)| error.is_normal())
        };
        (0..nodes.len()).filter_map(freed).collect()
    }

    /// The tree with its `snapped` numbers free and, unless a template gives its form, with a free factor and offset.
    /// `None` if that frees nothing which other constants do not stand in for.
    pub(super) fn relaxed(
        &self,
        fit: &Linearisation,
        snapped: &[(usize, f64)],
        optimizer: &mut Optimizer,
    ) -> Option<Relaxed> {
        let mut nodes = fit.nodes.to_vec();
        for &(position, _) in snapped {
            nodes[position] = Node::parameter(nodes[position].value);
        }
        if !self.yardstick.task.prior.template.has_form() {
            for (neutral, op) in [(1.0, Op::Mul), (0.0, Op::Add)] {
                let wider =
                    [&nodes[..], &[Node::parameter(neutral), Node { op, input: 0, value: 0.0 }]].concat();
                if fit
                    .usual_covariance(&wider, optimizer)
                    .errors()
                    .last()
                    .is_some_and(|error| error.is_normal())
                {
                    nodes = wider;
                }
            }
        }
        let relaxed = Linearisation { nodes: &nodes, ..*fit };
        (nodes != fit.nodes && relaxed.degrees_of_freedom() > 0).then_some(())?;
        let covariance = relaxed.uncertainty(optimizer).0;
        let constants = self.constants(&nodes, covariance.errors());
        let [_, expanded] = self.forms(&nodes, &constants);
        let covariance = covariance.matrix.as_slice().to_vec();
        covariance.iter().all(|value| value.is_finite()).then(|| Relaxed {
            expanded,
            constants: constants.into_iter().map(|constant| (constant.name, constant.value)).collect(),
            covariance,
        })
    }
}
