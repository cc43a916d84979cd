//! The tuned search: evolve structure, and solve for the numbers.

mod convert;
mod edits;

mod least_squares;
mod link;
mod model;
mod solver;

use std::cell::RefCell;

use rand::RngExt;
use rand::seq::IndexedRandom;

pub use self::link::Batch;
pub use self::model::Model;

use self::{
    edits::Editor, edits::Vocabulary, link::Link, model::Change, model::Style, solver::Scoring,
    solver::Solver,
};
use super::Options;
use super::constants::Fitter;
use super::front::Front;
use super::rows::{Data, Weighting};
use crate::evolution::{self, LayerSettings, PredictorSettings, Problem, Rng, Score, Settings};
use crate::formula::{Node, Op, OpSet, tree};
use crate::knob;

/// How many of the rows where the best formula is most wrong are offered as centres of peaks.
const WORST_ROWS: usize = 8;
/// The most nodes in a part of a formula that is offered to other models.
const PART_NODES: usize = 13;

/// The engine's settings for the tuned search.
pub fn settings(options: &Options, islands: usize) -> Settings {
    let layers = LayerSettings {
        growth: knob!("growth", 4.0) as usize,
        doubt: knob!("doubt", 0.0),
        certainty: knob!("certainty", 14.0),
        ..LayerSettings::default()
    };
    Settings {
        fitness: options.fitness,
        subset_size: knob!("subset", 64.0) as usize,
        predictors: PredictorSettings {
            effort: knob!("effort", 0.05),
            mutation: 1.0,
            trainer_interval: knob!("interval", 8.0) as u32,
            scoring: evolution::Scoring::Rank,
            seek_failures: knob!("seek", 1.0) > 0.0,
            charge_lookups: false,
            ..PredictorSettings::default()
        },
        layers: options.has_layers().then_some(layers),
        islands,
        population: knob!("population", 2.0) as usize,
        crossover: knob!("crossover", 0.02),
        mutation: 1.0,
        brood: knob!("brood", 1000.0) as usize,
        patience: Some(knob!("patience", 800.0) as u32),
        epoch_evaluations: knob!("epoch", 200_000.0) as u64,
        ..Settings::default()
    }
}

/// What stays the same through a search.
#[derive(Debug)]
pub struct Space {
    operators: OpSet,
    max_cost: u32,
    vocabulary: Vocabulary,
    links: Vec<Link>,
    scoring: Scoring,
    has_layers: bool,
}

impl Space {
    /// The models that may be tried on this table.
    pub fn new(data: &Data, operators: OpSet, max_complexity: u32, settings: &Settings) -> Self {
        let table = &data.table;
        let varies = |&input: &u32| table.lowest[input as usize] < table.highest[input as usize];
        let floor = data.precision.relative.max(1e-9).powi(2);
        Self {
            operators,
            max_cost: max_complexity + 6,
            vocabulary: Vocabulary::new(operators, (0..table.columns.len() as u32).filter(varies).collect()),
            links: Link::usable(data, operators),
            scoring: Scoring {
                floor,
                certainty: settings.layers.as_ref().map_or(0.0, |layers| layers.certainty),
            },
            has_layers: settings.layers.is_some(),
        }
    }
}

/// The search for one epoch, in which the front stands still.
pub struct Terms<'a> {
    data: &'a Data,
    space: &'a Space,
    front: &'a Front,
    pick: usize,
    slope: f64,
    worst_rows: Vec<u32>,
    /// The small subtrees of the front's formulas.
    parts: Vec<&'a [Node]>,
}

thread_local! {
    /// The tree being edited, and a part of it.
    static TREES: RefCell<[Vec<Node>; 2]> = RefCell::default();
}

impl<'a> Terms<'a> {
    /// The problem as it stands with this front.
    pub fn new(data: &'a Data, space: &'a Space, front: &'a Front) -> Self {
        let (rows, mut worst_rows) = (data.quick(), Vec::new());
        let pick = front.pick(data.table.rows());
        if let Some(pick) = front.entries().get(pick) {
            let mut fitter = Fitter::default();
            let errors = fitter.linearise(pick.formula.nodes(), 0, rows, Weighting::Given);
            worst_rows.extend(0..rows.count() as u32);
            let worse = |a: &u32, b: &u32| errors[*b as usize].abs().total_cmp(&errors[*a as usize].abs());
            worst_rows.select_nth_unstable_by(WORST_ROWS.min(rows.count() - 1), worse);
            worst_rows.truncate(WORST_ROWS);
        }
        let subtrees = front.entries().iter().flat_map(|entry| {
            let nodes = entry.formula.nodes();
            (0..nodes.len()).map(|root| &nodes[tree::subtree(nodes, root)])
        });
        let is_part =
            |nodes: &&[Node]| (3..=PART_NODES).contains(&nodes.len()) && tree::parameter_count(nodes) <= 1;
        let parts = subtrees.filter(is_part).collect();
        Self { data, space, front, pick, slope: front.slope(data.table.rows()), worst_rows, parts }
    }

    /// The formula of a model, with the weights of a fit to the quick rows.
    pub fn tree_of(&self, model: &Model, quick: &Batch, fitter: &mut Fitter) -> Option<Vec<Node>> {
        let (mut model, mut solver) = (model.clone(), Solver::default());
        let score = solver.score_parent(&mut model, quick, &self.space.scoring);
        fitter.evaluations += solver.take_passes() * quick.rows.count() as u64;
        let algebra = self.data.algebra(self.space.operators);
        score.is_finite().then(|| convert::to_tree(&model, &quick.rows, &algebra, fitter))
    }

    /// A style for a model that will look for something new, or for one that will build on the pick.
    fn random_style(&self, refines: bool, rng: &mut Rng) -> Style {
        let entries = self.front.entries();
        let is_clean = entries.last().is_some_and(|best| best.loss < knob!("clean", 3e-5));
        let relative = if is_clean {
            knob!("rel", 0.6)
        } else if refines {
            0.0
        } else {
            knob!("rel0", 0.25)
        };
        let mut octaves = |low: f64, high: f64| rng.random_range(low..high).exp2();
        let (parsimony, max_cost) = if refines {
            let pick = &entries[self.pick];
            let price = pick.price(self.data.table.rows());
            (
                price * octaves(knob!("plow", -1.0), knob!("phigh", 2.0)),
                f64::from(pick.complexity) + octaves(2.0, 5.0),
            )
        } else {
            let slope = if entries.len() > 1 { self.slope.min(knob!("maxslope", 0.6)) } else { 0.3 };
            (
                slope * octaves(knob!("klow", -2.7), knob!("khigh", 0.9)),
                octaves(knob!("caplo", 3.8), knob!("caphi", 5.5)),
            )
        };
        Style {
            link: self.space.links.choose(rng).copied().unwrap_or(Link::Identity),
            weighting: if rng.random_bool(relative) { Weighting::Relative } else { Weighting::Given },
            parsimony: parsimony.max(knob!("minpar", 1.5) / self.data.searched_rows.len() as f64),
            max_cost: self.space.max_cost.min(max_cost as u32),
        }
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
        self.data.table.rules.as_ref().inspect(|rules| child.reprice(before, rules));

        child.change = match &child.terms[before..] {
            _ if !fits => Change::None,
            // It may be over the limit for now, as it may displace another.
            [term] if term.parameters == 0 && replaced.is_none() => Change::Added,
            [] if replaced.is_none() => Change::None,
            _ if child.cost() > child.style.max_cost => Change::None,
            _ => Change::Other,
        };
    }

    /// Multiplies or divides the whole sum by an input.
    fn multiply_all(&self, child: &mut Model, tree: &mut Vec<Node>, rng: &mut Rng) {
        let editor = self.editor(child);
        child.prefactor().clone_into(tree);
        tree.extend(tree.is_empty().then_some(Node::constant(1.0)));
        tree.extend([editor.input(rng), editor.either(Op::Mul, Op::Div, rng)]);
        child.set_prefactor(&self.data.algebra(self.space.operators).collect(tree));
        let fits = self.allows(child.prefactor()) && child.cost() <= child.style.max_cost;
        child.change = if fits { Change::Other } else { Change::None };
    }

    /// Squares, sums and differences can be written in other ways if they are not allowed.
    fn allows(&self, tree: &[Node]) -> bool {
        tree.iter().all(|node| {
            self.space.operators.has(node.op) || matches!(node.op, Op::Square | Op::Add | Op::Sub)
        }) && self.data.table.rules.as_ref().is_none_or(|rules| rules.allows_term(tree))
    }

    fn editor<'m>(&'m self, model: &'m Model) -> Editor<'m> {
        let (vocabulary, rows) = (&self.space.vocabulary, self.data.quick());
        Editor { vocabulary, rows, worst_rows: &self.worst_rows, parts: &self.parts, model }
    }

    /// Draws a new tree into `tree`. Returns whether it is a factor, and the term that it replaces.
    fn propose(
        &self,
        model: &Model,
        tree: &mut Vec<Node>,
        part: &mut Vec<Node>,
        rng: &mut Rng,
    ) -> (bool, Option<usize>) {
        let editor = self.editor(model);
        let (count, is_product) = (model.terms.len(), model.style.link == Link::Log);
        let has_exp = self.space.operators.has(Op::Exp);
        let mut is_factor = is_product && (!has_exp || rng.random_ratio(3, 4));
        let source = (count > 0 && rng.random_bool(knob!("old", 0.7))).then(|| rng.random_range(0..count));
        tree.clear();
        match source {
            Some(term) => {
                tree.extend_from_slice(model.body(term));
                if rng.random_ratio(7, 8) {
                    is_factor = model.terms[term].is_factor;
                }
                editor.edit(tree, part, knob!("root", 0.2), rng);
            }
            None if rng.random_bool(knob!("wave", 0.15)) => editor.function_of_product(tree, rng),
            None => editor.operand(tree, rng),
        }
        let (mut more, whole) = if source.is_some() {
            (knob!("more", 0.25), knob!("root", 0.2))
        } else {
            (knob!("fresh", 0.6), knob!("froot", 0.6))
        };
        while rng.random_bool(more) {
            editor.edit(tree, part, whole, rng);
            more = knob!("more", 0.25);
        }
        let has_parameters = tree.iter().any(|node| node.op == Op::Parameter);
        let replaces = |&term: &usize| {
            let is_input = is_product && model.body(term).len() == 1;
            let chance = if model.terms[term].parameters > 0 {
                0.85
            } else if is_input {
                0.2
            } else {
                0.6
            };
            has_parameters && rng.random_bool(chance)
        };
        (is_factor, source.filter(replaces))
    }
}

impl Problem for Terms<'_> {
    type Candidate = Model;
    type Batch = Batch;
    type Scratch = Solver;

    const SCORES_FROM_PARENT: bool = true;

    fn sample_count(&self) -> usize {
        self.data.searched_rows.len()
    }

    fn batch(&self, samples: &[u32]) -> Batch {
        Batch::new(self.data, samples, !self.space.has_layers || samples.len() == self.sample_count())
    }

    /// Starts from nothing, or from a formula of the front seen through any link.
    fn random(&self, rng: &mut Rng) -> Model {
        // Where complexity buys little, the error is mostly noise and small gains are all that there is to find.
        let refines = rng.random_bool(
            (knob!("refine", 0.02) / self.slope).clamp(knob!("reflo", 0.02), knob!("refhi", 0.5)),
        );
        let style = self.random_style(refines, rng);
        let algebra = self.data.algebra(self.space.operators);
        let entries = self.front.entries();
        let within = entries.partition_point(|entry| entry.complexity <= style.max_cost);
        if !refines && style.link.power().is_some() && rng.random_bool(knob!("prefactor", 0.4)) {
            let entry = entries.choose(rng).map(|entry| entry.formula.nodes());
            if let Some(model) = entry
                .and_then(|nodes| convert::from_whole_powers(nodes, style, &algebra, rng))
                .filter(|model| self.allows(model.prefactor()))
            {
                return model;
            }
        }
        let entry = match refines {
            true => entries[self.pick.saturating_sub(2).min(within)..within]
                .choose(rng)
                .filter(|_| rng.random_bool(knob!("rseed", 0.8))),
            false => entries[..within].choose(rng).filter(|_| rng.random_bool(knob!("seeded", 0.5))),
        };
        let guess = self.data.table.rules.as_ref().and_then(|rules| rules.guesses.choose(rng));
        let start = guess.filter(|_| rng.random_ratio(1, 5)).map(Vec::as_slice);
        let start = start.or(entry.map(|entry| entry.formula.nodes()));
        let seed = start.and_then(|nodes| convert::from_tree(nodes, style, rng.random(), &algebra));
        let mut model = seed.unwrap_or_else(|| Model::new(style));
        self.data.table.rules.as_ref().inspect(|rules| model.reprice(0, rules));
        while !model.terms.is_empty()
            && (model.cost() > style.max_cost || rng.random_bool(knob!("kick", 0.3)))
        {
            model.remove(rng.random_range(0..model.terms.len()));
        }
        model
    }

    fn mutate(&self, child: &mut Model, rng: &mut Rng) {
        if child.change != Change::None || self.space.vocabulary.inputs.is_empty() {
            return;
        }
        if !child.terms.is_empty() && rng.random_ratio(1, 100) {
            child.remove(rng.random_range(0..child.terms.len()));
            child.change = Change::Other;
            return;
        }
        TREES.with_borrow_mut(|[tree, part]| {
            if child.style.link.power().is_some() && rng.random_bool(knob!("all", 0.01)) {
                return self.multiply_all(child, tree, rng);
            }
            let (is_factor, replaced) = self.propose(child, tree, part, rng);
            self.place(child, tree, is_factor, replaced);
            // The other terms may only be imitating the one that has just been found.
            if child.change == Change::Other && rng.random_bool(knob!("clear", 0.2)) {
                for term in (0..child.terms.len().saturating_sub(1)).rev() {
                    if child.body(term).len() > 1 && rng.random_ratio(5, 6) {
                        child.remove(term);
                    }
                }
            }
        });
    }

    /// Crosses a term of each, and offers each model the other's.
    fn cross(&self, first: &mut Model, second: &mut Model, rng: &mut Rng) {
        if first.terms.is_empty() || second.terms.is_empty() {
            return;
        }
        TREES.with_borrow_mut(|[given, taken]| {
            for (tree, model) in [(&mut *given, &*first), (&mut *taken, &*second)] {
                model.body(rng.random_range(0..model.terms.len())).clone_into(tree);
            }
            if rng.random() {
                crate::formula::variation::cross(given, taken, usize::MAX, rng);
            }
            for (tree, model) in [(&*taken, first), (&*given, second)] {
                let is_factor = model.style.link == Link::Log && rng.random_ratio(3, 4);
                self.place(model, tree, is_factor, None);
            }
        });
    }

    fn score(&self, model: &mut Model, batch: &Batch, solver: &mut Solver) -> Score {
        let loss = solver.score_parent(model, batch, &self.space.scoring);
        Score { loss, evaluations: solver.take_passes() * batch.rows.count() as u64 }
    }

    fn score_child(&self, child: &mut Model, parent_loss: f64, batch: &Batch, solver: &mut Solver) -> Score {
        let loss = solver.score_child(child, parent_loss, batch, &self.space.scoring);
        Score { loss, evaluations: solver.take_passes() * batch.rows.count() as u64 }
    }

    fn fewest_samples(&self, model: &Model) -> usize {
        (knob!("fewest", 2.5) * model.unknowns() as f64) as usize
    }

    fn sample_losses(&self, model: &Model, batch: &Batch, _: &mut Solver, losses: &mut [f64]) {
        let mut fitter = Fitter::default();
        let values = fitter.values(&convert::unsigned_tree(model), &batch.rows);
        let rows = values.iter().zip(batch.rows.target.iter().zip(batch.rows.scales(Weighting::Given)));
        for (loss, (value, (&y, scale))) in losses.iter_mut().zip(rows) {
            *loss = ((value - if model.style.link.loses_sign() { y.abs() } else { y }) * scale).powi(2);
        }
    }
}
