//! How a copy of a model becomes its child: it gains a term, beside the others or in place of one.

use std::cell::RefCell;

use rand::RngExt;

use super::Terms;
use super::edits::Editor;
use super::link::Link;
use super::model::{Change, Model};
use crate::evolution::Rng;
use crate::formula::{Node, Op, tree, variation};

/// The chance that a new term is an edit of one of the model's.
const FROM_OLD_TERM: f64 = 0.65;
/// The chance that a term from nothing is a function of a product.
const FUNCTION_OF_PRODUCT: f64 = 0.15;
/// The chance of a further edit and that it takes the whole tree: first for a term from nothing, then for any.
const FIRST_EDIT: (f64, f64) = (0.6, 0.6);
const NEXT_EDIT: (f64, f64) = (0.25, 0.2);
/// The chance that a child with a fit of its own drops its other compound terms.
const CLEARING: f64 = 0.2;

thread_local! {
    /// Two trees to work on, so that a child costs no allocation.
    static TREES: RefCell<[Vec<Node>; 2]> = RefCell::default();
}

impl Terms<'_> {
    pub(super) fn change(&self, child: &mut Model, rng: &mut Rng) {
        if !child.terms.is_empty() && rng.random_ratio(1, 100) {
            child.remove(rng.random_range(0..child.terms.len()));
            child.change = Change::Other;
            return;
        }
        TREES.with_borrow_mut(|[tree, part]| {
            let source = self.propose(child, tree, part, rng);
            let keeps_role = source.filter(|_| rng.random_ratio(7, 8));
            let is_factor =
                keeps_role.map_or_else(|| self.is_factor(child, rng), |term| child.terms[term].is_factor);
            // A tree without parameters is tried beside the others, where it can displace any for free.
            let replaces =
                |&term: &usize| tree::parameter_count(tree) > 0 && rng.random_bool(replacing(child, term));
            self.place(child, tree, is_factor, source.filter(replaces));
        });
        // The other terms may only be imitating the one that has just been found.
        if child.change == Change::Other && rng.random_bool(CLEARING) {
            for term in (0..child.terms.len().saturating_sub(1)).rev() {
                if child.body(term).len() > 1 && rng.random_ratio(5, 6) {
                    child.remove(term);
                }
            }
        }
    }

    /// Offers each model a term of the other's, half of the time after crossing the two.
    pub(super) fn exchange(&self, first: &mut Model, second: &mut Model, rng: &mut Rng) {
        TREES.with_borrow_mut(|[given, taken]| {
            for (tree, model) in [(&mut *given, &*first), (&mut *taken, &*second)] {
                model.body(rng.random_range(0..model.terms.len())).clone_into(tree);
            }
            if rng.random() {
                variation::cross(given, taken, usize::MAX, rng);
            }
            for (tree, model) in [(&*taken, first), (&*given, second)] {
                self.place(model, tree, self.is_factor(model, rng), None);
            }
        });
    }

    /// Draws a new tree into `tree`, and returns the term that it was made from.
    fn propose(
        &self,
        model: &Model,
        tree: &mut Vec<Node>,
        part: &mut Vec<Node>,
        rng: &mut Rng,
    ) -> Option<usize> {
        let (vocabulary, rows) = (&self.space.vocabulary, self.task.data.quick());
        let editor =
            Editor { vocabulary, rows, worst_rows: &self.layout.worst_rows, parts: &self.parts, model };
        let count = model.terms.len();
        let source = (count > 0 && rng.random_bool(FROM_OLD_TERM)).then(|| rng.random_range(0..count));
        tree.clear();
        match source {
            Some(term) => {
                tree.extend_from_slice(model.body(term));
                editor.edit(tree, part, NEXT_EDIT.1, rng);
            }
            None if rng.random_bool(FUNCTION_OF_PRODUCT) => editor.function_of_product(tree, rng),
            None => editor.operand(tree, rng),
        }
        let mut next = if source.is_some() { NEXT_EDIT } else { FIRST_EDIT };
        while rng.random_bool(next.0) {
            editor.edit(tree, part, next.1, rng);
            next = NEXT_EDIT;
        }
        source
    }

    /// In a product, a new tree is mostly a factor and otherwise a term of the exponent.
    fn is_factor(&self, model: &Model, rng: &mut Rng) -> bool {
        model.style.link == Link::Log && (!self.space.operators.has(Op::Exp) || rng.random_ratio(3, 4))
    }

    /// Adds a tree to a child in place of a term, or beside the others, and notes how it must be scored.
    fn place(&self, child: &mut Model, tree: &[Node], is_factor: bool, replaced: Option<usize>) {
        if let Some(term) = replaced {
            if child.body(term) == tree && child.terms[term].is_factor == is_factor {
                return;
            }
            child.remove(term);
        }
        let before = child.terms.len();
        let fits = self.allows(tree) && child.add(tree, is_factor);
        child.reprice(before, &self.task.prior.rules);
        child.change = match &child.terms[before..] {
            _ if !fits => Change::None,
            // It may be over the limit for now, as it may displace another.
            [term] if term.parameters == 0 && replaced.is_none() => Change::Added,
            [] if replaced.is_none() => Change::None,
            _ if child.cost() > child.style.max_cost => Change::None,
            _ => Change::Other,
        };
    }

    /// Squares, sums and differences can be written in other ways if they are not allowed.
    pub(super) fn allows(&self, tree: &[Node]) -> bool {
        let is_allowed = |op| self.space.operators.has(op) || matches!(op, Op::Square | Op::Add | Op::Sub);
        tree.iter().all(|node| is_allowed(node.op)) && self.task.prior.rules.allows_term(tree)
    }
}

/// The chance that an edit with parameters takes the place of the term that it came from.
fn replacing(model: &Model, term: usize) -> f64 {
    match model.body(term) {
        _ if model.terms[term].parameters > 0 => 0.85,
        [_] if model.style.link == Link::Log => 0.2,
        _ => 0.6,
    }
}
