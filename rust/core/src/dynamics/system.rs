//! The formulas that may be a state's rate, and the constants of a whole system.

use crate::formula::{Formula, Node, Op, tree};
use crate::regression::optimize::{Unknowns, named_constant};

/// A constant that formulas hold by name. Those that hold the same one share its value.
#[derive(Debug, Clone, Copy)]
pub struct Named {
    /// Its number among the system's named constants.
    pub index: usize,
    /// Its value as found so far.
    pub value: f64,
    /// Whether it is fitted, and not given.
    pub is_fitted: bool,
}

/// The formulas that were found for the rate of one state.
#[derive(Debug, Clone, Default)]
pub struct Candidates {
    pub(super) trees: Vec<Vec<Node>>,
    pub(super) pick: usize,
    pub(super) is_open: bool,
}

impl Candidates {
    /// Formulas that may be edited term by term, and of which `pick` is the likeliest.
    pub fn open(formulas: &[Formula], pick: usize) -> Self {
        Self { trees: formulas.iter().map(|formula| formula.nodes().to_vec()).collect(), pick, is_open: true }
    }

    /// Formulas that must keep their form. The inputs of each from `width` on are its constants.
    pub fn closed(forms: &[(Formula, Vec<Named>)], width: usize, pick: usize) -> Self {
        let tree = |(form, constants): &(Formula, Vec<Named>)| {
            let node = |node: &Node| match (node.op, (node.input as usize).checked_sub(width)) {
                (Op::Input, Some(own)) => {
                    let Named { index, value, is_fitted } = constants[own];
                    Node {
                        op: if is_fitted { Op::Parameter } else { Op::Constant },
                        input: index as u32 + 1,
                        value,
                    }
                }
                (Op::Parameter, _) => Node::constant(node.value),
                _ => *node,
            };
            form.nodes().iter().map(node).collect()
        };
        Self { trees: forms.iter().map(tree).collect(), pick, is_open: false }
    }
}

/// The rate of each state.
pub type System = Vec<Vec<Node>>;

/// The numbers to fit in a system.
pub struct Constants {
    pub unknowns: Unknowns,
    /// All equations, one after the other.
    pub nodes: Vec<Node>,
}

impl Constants {
    pub fn of(system: &System) -> Self {
        let nodes = system.concat();
        Self { unknowns: Unknowns::of(&nodes), nodes }
    }

    pub fn count(&self) -> usize {
        self.unknowns.count()
    }

    pub fn node(&self, slot: usize) -> &Node {
        &self.nodes[self.unknowns.positions[slot]]
    }

    /// The lowest and highest value of one, given those of the named constants.
    pub fn range(&self, slot: usize, bounds: &[[f64; 2]]) -> [f64; 2] {
        named_constant(self.node(slot))
            .and_then(|index| bounds.get(index).copied())
            .unwrap_or([f64::MIN, f64::MAX])
    }

    /// The system with `change(slot, its first node)` in place of each node of an unknown.
    pub fn replaced(&self, system: &System, change: impl Fn(usize, &Node) -> Node) -> System {
        let (mut changed, slots) = (system.clone(), &self.unknowns.slots);
        let parameters = changed.iter_mut().flatten().filter(|node| node.op == Op::Parameter);
        parameters.zip(slots).for_each(|(node, &slot)| *node = change(slot, self.node(slot)));
        changed
    }
}

/// The system with another rate for one state. Constants that the other equations hold keep their values.
pub fn with_rate(system: &System, state: usize, mut rate: Vec<Node>) -> System {
    let others = system.iter().enumerate().filter(|(other, _)| *other != state).flat_map(|(_, nodes)| nodes);
    for known in others.filter(|node| named_constant(node).is_some()) {
        rate.iter_mut()
            .filter(|node| named_constant(node) == named_constant(known))
            .for_each(|node| *node = *known);
    }
    let mut changed = system.clone();
    changed[state] = rate;
    changed
}

/// The same for all systems that differ only in their constants' values.
pub fn outline(system: &System) -> Vec<u64> {
    system.iter().map(|nodes| tree::shape_hash(nodes)).collect()
}
