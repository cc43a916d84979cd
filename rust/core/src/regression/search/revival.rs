//! Models to formulas and back, for a search that goes on in another revision of the engine.

use super::model::{Model, Style};
use super::{Terms, convert};
use crate::evolution::Rng;
use crate::formula::Node;

impl Model {
    /// Its formula with the weights of its last fit. It may lack the target's sign.
    pub fn tree(&self) -> Vec<Node> {
        convert::unsigned_tree(self)
    }
}

impl Terms<'_> {
    /// The cheapest model that holds a formula's parts, if one does.
    pub fn revived(&self, nodes: &[Node], rng: &mut Rng) -> Option<Model> {
        let (style, mut links) = (self.start(rng).style, self.space.links.clone());
        links.dedup();
        let through = |link| convert::from_tree(nodes, Style { link, ..style }, false, &self.task.algebra());
        let is_allowed = |model: &Model| (0..model.terms.len()).all(|term| self.allows(model.body(term)));
        let mut model = links.into_iter().filter_map(through).filter(is_allowed).min_by_key(Model::cost)?;
        model.reprice(0, &self.task.prior.rules);
        model.style.max_cost = style.max_cost.max(model.cost());
        (model.cost() <= self.space.max_cost).then_some(model)
    }
}
