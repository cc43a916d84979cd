//! The reader of format 1, which is the raw state of eqsift 0.1 in `postcard`.
//!
//! These types are frozen copies of that release's, so nothing here may use the engine's. `postcard` writes a struct
//! as it does a tuple, and an enum without fields as a `u32`. Parts that are only skipped are given in that form.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

/// The built-in operators, by their position after the leaves and the user's own. `A` and `B` are the arguments.
const OPERATORS: [&str; 23] = [
    "(A + B)",
    "(A - B)",
    "(A*B)",
    "(A/B)",
    "(A**B)",
    "(-A)",
    "(A**2)",
    "sqrt(A)",
    "exp(A)",
    "log(A)",
    "sin(A)",
    "cos(A)",
    "tan(A)",
    "tanh(A)",
    "abs(A)",
    "asin(A)",
    "acos(A)",
    "atan(A)",
    "min(A, B)",
    "max(A, B)",
    "step(A)",
    "erf(A)",
    "logistic(A)",
];
/// The inverse of each link.
const LINKS: [&str; 7] = ["A", "exp(A)", "1/A", "sqrt(A)", "1/sqrt(A)", "asin(A)", "acos(A)"];
const MAX_NODES: usize = 10_000;

/// An operator, an input and a value.
type Node = (u32, u32, f64);
type Rng = [u64; 4];
/// A formula, its complexity, its loss, its RMSE and its R².
type Member = (Vec<Node>, u32, f64, f64, f64);
/// A formula, its complexity, its losses and risks, and whether it is exact.
type Entry = (Vec<Node>, u32, [f64; 5], bool);
/// The predictors, their trainers and their schedule, and last their point evaluations.
type Predictors = (Vec<(Vec<u32>, f64)>, Vec<(Vec<f32>, f64, Vec<u32>, f64)>, Rng, f64, u32, u64);
/// Its first and last node, what the search knew of it, and its weight.
type Term = (u16, u16, (bool, u8, u16, Option<u8>), f64);
/// The nodes, and the constants that its parameters point at.
type PresetTree = (Vec<Node>, Vec<f64>);

#[derive(Deserialize)]
struct Snapshot {
    table: u64,
    seed: u64,
    options: String,
    seconds: f64,
    history: Vec<(f64, u64, Member)>,
    _improvements_and_end: (u64, Option<u64>),
    predictor_rows: BTreeMap<u32, u32>,
    state: State,
}

#[derive(Deserialize)]
enum State {
    Tuned(Search<Model>, Vec<Entry>),
    Guided(Search<Model>, Vec<Entry>, Guide),
    /// With the best tree, the point evaluations of convergence tests, and the champion.
    Preset(Search<PresetTree>, Option<(PresetTree, f64)>, u64, Entry),
}

#[derive(Deserialize)]
struct Guide {
    _front: Vec<Entry>,
    members: Vec<Member>,
    _anchor: Vec<Node>,
    round: u64,
    _schedule: (Vec<Vec<Entry>>, Vec<u64>, u64, u64),
}

#[derive(Deserialize)]
struct Search<C> {
    islands: Vec<Island<C>>,
    predictors: Option<Predictors>,
    _epoch: (u64, Vec<u32>, Rng),
}

#[derive(Deserialize)]
struct Island<C> {
    solutions: Vec<(C, Option<f64>, bool, u32)>,
    _breeding: (Rng, Vec<u32>, u64),
    evaluations: u64,
    children: u64,
    _generations: u64,
}

#[derive(Deserialize)]
struct Model {
    nodes: Vec<Node>,
    prefactor: Vec<Node>,
    terms: Vec<Term>,
    intercept: f64,
    link: u32,
    _style_and_change: (u32, f64, u32, u32),
}

impl<C> Search<C> {
    /// The point evaluations, the children scored, and the candidates that can be written.
    fn summary(&self, text: impl Fn(&C) -> Option<String>) -> (u64, u64, Vec<String>) {
        let (islands, predictors) = (self.islands.iter(), self.predictors.as_ref().map_or(0, |all| all.5));
        (
            islands.clone().map(|island| island.evaluations).fold(predictors, u64::saturating_add),
            islands.clone().map(|island| island.children).fold(0, u64::saturating_add),
            islands.flat_map(|island| &island.solutions).filter_map(|solution| text(&solution.0)).collect(),
        )
    }
}

/// Writes trees as text. It holds the names of the user's operators of one argument, and of two.
struct Printer<'a>([Vec<&'a str>; 2]);

impl<'a> Printer<'a> {
    fn new(operators: Option<&'a Value>) -> Self {
        let mut names = [Vec::new(), Vec::new()];
        let texts = operators.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        for (name, arguments) in texts.filter_map(|text| text.split_once('=')?.0.split_once('(')) {
            names[usize::from(arguments.contains(','))].push(name.trim());
        }
        Self(names)
    }

    fn tree(&self, nodes: &[Node]) -> Option<String> {
        let mut stack: Vec<String> = Vec::new();
        for &(op, input, value) in (nodes.len() <= MAX_NODES).then_some(nodes)? {
            let text = match op as usize {
                0 => format!("x{input}"),
                1 | 2 => value.is_finite().then(|| format!("({value:e})"))?,
                op @ 3..9 => format!("{}({})", self.0[0].get(op - 3)?, stack.pop()?),
                op @ 9..13 => format!("{}({2}, {1})", self.0[1].get(op - 9)?, stack.pop()?, stack.pop()?),
                op => {
                    let (head, tail) = OPERATORS.get(op - 13)?.split_once('A')?;
                    let tail =
                        if tail.contains('B') { tail.replace('B', &stack.pop()?) } else { tail.into() };
                    format!("{head}{}{tail}", stack.pop()?)
                }
            };
            stack.push(text);
        }
        stack.pop().filter(|_| stack.is_empty())
    }

    fn model(&self, model: &Model) -> Option<String> {
        let mut sum = self.tree(&[(2, 0, model.intercept)])?;
        for &(start, end, _, weight) in model.terms.iter().take(20) {
            let term = self.tree(model.nodes.get(start.into()..end.into())?)?;
            sum += &format!(" + {term}*{}", self.tree(&[(2, 0, weight)])?);
        }
        let prefactor = self.tree(&model.prefactor).map_or_else(String::new, |text| format!("*{text}"));
        Some(LINKS.get(model.link as usize)?.replace('A', &format!("(({sum}){prefactor})")))
    }

    /// In the preset, `log` means `log|x|`.
    fn preset_tree(&self, (nodes, constants): &PresetTree) -> Option<String> {
        let (log, abs, mut plain) = (22, 27, Vec::new());
        for &(op, input, value) in nodes {
            plain.extend((op == log).then_some((abs, 0, 0.0)));
            plain.push((op, input, if op == 2 { *constants.get(input as usize)? } else { value }));
        }
        self.tree(&plain)
    }
}

/// The body of a format 1 file as the record of format 2, unless it is damaged.
pub fn record(body: &[u8]) -> Option<Value> {
    let snapshot: Snapshot = postcard::from_bytes(body).ok()?;
    let options: Map<String, Value> = serde_json::from_str(&snapshot.options).ok()?;
    let printer = Printer::new(options.get("operators"));
    let models = |search: &Search<Model>| search.summary(|model| printer.model(model));
    let ((evaluations, candidates, population), front, round, tests): (_, Vec<_>, _, _) = match &snapshot
        .state
    {
        State::Tuned(search, front) => (models(search), front.iter().map(|entry| &entry.0).collect(), 0, 0),
        State::Guided(search, _, guide) => {
            (models(search), guide.members.iter().map(|member| &member.0).collect(), guide.round, 0)
        }
        State::Preset(search, _best, tests, champion) => {
            (search.summary(|tree| printer.preset_tree(tree)), vec![&champion.0], 0, *tests)
        }
    };
    let working_front: Vec<String> = match &snapshot.state {
        State::Guided(_, entries, _) => entries.iter().filter_map(|entry| printer.tree(&entry.0)).collect(),
        _ => Vec::new(),
    };
    let step = |(seconds, evaluations, (nodes, complexity, loss, rmse, r2)): &(f64, u64, Member)| {
        Some(json!({
            "seconds": seconds, "evaluations": evaluations, "formula": printer.tree(nodes)?,
            "complexity": complexity, "errors": [loss, rmse, r2],
        }))
    };
    // That release stored every option, with these defaults filled in. All others were null.
    let defaults = json!({
        "seed": 0, "max_complexity": 100, "fitness": "coevolved", "preset_settings": {}, "bounds": {}, "guesses": [],
        "constants": {}, "known_errors": false,
        "structure": {"costs": {}, "nesting": {}, "argument_size": {}, "required": [], "numbers": "real"},
    });
    let (unset, set): (Map<_, _>, Map<_, _>) =
        options.clone().into_iter().partition(|(name, value)| defaults[name] == *value);
    let loss = options.get("loss").and_then(Value::as_str).unwrap_or("squared");
    Some(json!({
        "table": snapshot.table, "seed": snapshot.seed, "settings": {"set": set, "unset": unset, "loss": loss},
        "seconds": snapshot.seconds, "evaluations": evaluations.saturating_add(tests), "candidates": candidates,
        "history": snapshot.history.iter().map(step).collect::<Option<Vec<_>>>()?,
        "predictor_rows": snapshot.predictor_rows,
        "front": front.into_iter().map(|nodes| printer.tree(nodes)).collect::<Option<Vec<_>>>()?,
        "population": population, "working_front": working_front, "round": round,
    }))
}
