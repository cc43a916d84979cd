//! Mutation and crossover.

use eqsift_core::evolution::Rng;
use eqsift_core::formula::variation::{Mutation, Parts, cross, grow};
use eqsift_core::formula::{Node, Op, OpSet, tree};
use proptest::prelude::*;
use proptest::sample::subsequence;
use rand::{RngExt, SeedableRng};

const INPUTS: usize = 3;

#[derive(Debug)]
struct Allowed(Vec<Op>);

impl Parts for Allowed {
    fn operators(&self) -> &[Op] {
        &self.0
    }

    fn leaf(&self, rng: &mut impl rand::Rng) -> Node {
        if rng.random() { Node::input(rng.random_range(0..INPUTS)) } else { Node::parameter(rng.random()) }
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn variation_keeps_trees_valid_and_within_the_rules(
        operators in subsequence(OpSet::ALL.iter().collect::<Vec<_>>(), 0..6),
        seed: u64,
    ) {
        let (parts, rng) = (Allowed(operators), &mut Rng::seed_from_u64(seed));
        let mut pair = [Vec::new(), Vec::new()];
        pair.iter_mut().for_each(|nodes| grow(nodes, 4, 0.3, &parts, rng));
        for mutation in Mutation::ALL.repeat(25) {
            let [first, second] = &mut pair;
            mutation.apply(first, &parts, rng);
            let (total, limit) = (first.len() + second.len(), first.len().max(second.len()) + 2);
            cross(first, second, limit, rng);
            prop_assert_eq!(first.len() + second.len(), total);
            for nodes in &pair {
                prop_assert!(tree::depth(nodes).is_some() && nodes.len() <= limit);
                prop_assert!(nodes.iter().all(|node| node.op.arity() == 0 || parts.0.contains(&node.op)));
                prop_assert!(nodes.iter().all(|node| (node.input as usize) < INPUTS));
            }
            pair.reverse();
        }
    }
}
