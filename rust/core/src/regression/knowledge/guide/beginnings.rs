//! Formulas of the right form to begin from.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Guide, GuideState};
use crate::evolution::Rng;
use crate::formula::{Node, Op};
use crate::regression::constants::Landscape;
use crate::regression::front::Front;
use crate::regression::knowledge::{descent::Descent, starts, views::View};
use crate::{Error, Result};

impl Guide {
    /// The guesses, and the simplest formulas of the right form: with a number in each hole or, where the rules
    /// forbid that, with columns.
    pub(super) fn first_front(&self) -> Result<Front> {
        let (knowledge, mut descent, mut rng) = (&self.knowledge, self.descent(), self.rng(0, 0));
        let (template, mut front) = (&knowledge.template, Front::default());
        let mean = knowledge.data.mean();
        let is_plain = !template.has_form() && !knowledge.loss.is_odds;
        let mut is_finite = false;
        for attempt in 0..200_usize {
            let mut nodes = template.skeleton.clone();
            for view in &self.views[..template.holes.len()] {
                let rules = knowledge.working_rules(view);
                let mut filling = vec![Node::parameter(if is_plain { mean } else { 1.0 })];
                if attempt % 2 == 1 && !view.columns.is_empty() {
                    filling = vec![Node::input(rng.random_range(0..view.columns.len()))];
                    let missing: Vec<usize> = rules.missing(&filling).collect();
                    filling
                        .extend(missing.into_iter().flat_map(|column| [Node::input(column), Op::Mul.into()]));
                }
                rules.complete(&mut filling);
                nodes = template.refilled(&nodes, view.hole, &view.lift(&filling));
            }
            if template.has_form() {
                descent.width = 0.1 * knowledge.data.size;
                nodes = starts::restart(&nodes, false, &mut descent, &self.start_rows, &mut rng).0;
            }
            // Before simplifying, which would fix a start that happens to be a simple number.
            knowledge.refine(&mut nodes, &mut descent);
            for hole in 0..template.holes.len() {
                nodes = knowledge.filled(&nodes, hole, template.fillings(&nodes)[hole]);
            }
            descent.width = knowledge.data.size;
            if !descent.loss(&nodes, &knowledge.data).is_finite() {
                continue;
            }
            is_finite = true;
            if let Some(entry) = knowledge.judge(nodes.clone(), &mut descent) {
                front.offer(entry);
                let guesses = knowledge.guesses.iter().map(|guess| template.refilled(&nodes, 0, guess));
                for entry in guesses.filter_map(|nodes| knowledge.judge(nodes, &mut descent)) {
                    front.offer(entry);
                }
                return Ok(front);
            }
        }
        Err(Error::Option(if is_finite {
            "no formula keeps to the operators, max_complexity, structure, units and template together".into()
        } else {
            "no values of the constants were found for which the formula and its loss are finite on every row"
                .into()
        }))
    }

    /// New values for the template's constants, beside a filling from the front or a very simple one. The search
    /// alone would keep to whatever the anchor's constants have left for the hole to explain.
    pub(super) fn fresh_start(
        &self,
        state: &GuideState,
        view: &View,
        descent: &mut Descent,
        rng: &mut Rng,
    ) -> Vec<Node> {
        let (knowledge, anchor) = (&self.knowledge, state.anchor.nodes());
        descent.width = descent.huber_threshold(anchor, &self.start_rows);
        let member = state.front.entries().choose(rng).filter(|_| rng.random() || view.columns.is_empty());
        if let Some(entry) = member {
            return starts::restart(
                entry.formula.nodes(),
                rng.random_ratio(3, 4),
                descent,
                &self.start_rows,
                rng,
            )
            .0;
        }
        let mut filling = vec![Node::parameter(1.0), Node::input(rng.random_range(0..view.columns.len()))];
        let functions: Vec<Op> =
            knowledge.operators.iter().filter(|op| op.arity() == 1 && op.cost() < 3).collect();
        filling.extend(functions.choose(rng).filter(|_| rng.random_ratio(2, 3)).map(|&op| Node::from(op)));
        filling.push(if rng.random_ratio(3, 4) { Op::Mul } else { Op::Div }.into());
        filling.extend(
            rng.random_ratio(1, 3).then_some([Node::parameter(1.0), Op::Add.into()]).into_iter().flatten(),
        );
        let nodes = knowledge.template.refilled(anchor, view.hole, &view.lift(&filling));
        let nodes = starts::restart(&nodes, false, descent, &self.start_rows, rng).0;
        knowledge.filled(&nodes, view.hole, knowledge.template.fillings(&nodes)[view.hole])
    }
}
