//! The written form: of equal formulas, the one whose numbers mean something.
//!
//! Each rule makes an amplitude, a shift or a scale explicit. The rules are tried in order on every sum in the
//! formula, and a new form is taken if the whole has no more parts and no more numbers than before.

mod amplitudes;
mod kinks;
mod polynomials;
mod scales;
mod sigmoids;
mod waves;

pub use waves::grid_step;

use super::{Algebra, Atom, Node, Op, Sum, Term, is_fitted};
use crate::formula::Interval;

/// Numbers this close, as a share, are one number that was fitted twice.
const SAME: f64 = 1e-9;
/// The most times that one rule is applied.
const MOST_STEPS: usize = 64;

/// Where a sum stands.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    Root,
    /// In brackets, to this power.
    Bracket(f64),
    Argument(Op),
}

/// What a rule may add to a formula.
#[derive(Debug, Clone, Copy, PartialEq)]
enum MayAdd {
    Nothing,
    Parts,
    PartsAndNumbers,
}

/// Gives forms that equal a sum.
type Rule = fn(&Presenter, &Sum, Place) -> Vec<Sum>;

/// Those that change the structure come first, as the last ones write parts that no rule can read.
const RULES: &[(Rule, MayAdd)] = &[
    (polynomials::complete_square, MayAdd::Nothing),
    (kinks::root_of_square, MayAdd::Nothing),
    (kinks::folded_wave, MayAdd::PartsAndNumbers),
    (amplitudes::multiply_out, MayAdd::Nothing),
    (amplitudes::split_fractions, MayAdd::Parts),
    (sigmoids::as_logistic, MayAdd::Nothing),
    (sigmoids::divide_through, MayAdd::Nothing),
    (amplitudes::multiply_out, MayAdd::Nothing),
    (sigmoids::from_baseline, MayAdd::Nothing),
    (sigmoids::saturation, MayAdd::Parts),
    (kinks::hinge, MayAdd::Nothing),
    (waves::lowest_frequency, MayAdd::PartsAndNumbers),
    (waves::merge, MayAdd::Nothing),
    (amplitudes::share_equal, MayAdd::Nothing),
    (polynomials::open_nested, MayAdd::Parts),
    (polynomials::about_origin, MayAdd::Nothing),
    (waves::principal_phase, MayAdd::Nothing),
    (scales::bracket, MayAdd::Nothing),
    (polynomials::exponential_about_origin, MayAdd::Nothing),
    (scales::argument, MayAdd::Nothing),
    (scales::typical_values, MayAdd::PartsAndNumbers),
    (amplitudes::into_denominator, MayAdd::Nothing),
    (polynomials::in_falling_order, MayAdd::Nothing),
];

impl Algebra<'_> {
    /// The form to show, for inputs within `ranges`. It has the same values there, and no redundant parameter.
    ///
    /// ```
    /// use eqsift_core::formula::{Algebra, Formula, Interval, OpSet};
    ///
    /// let names = ["c".to_string()];
    /// let found = Formula::parse("509.5/(c**1.3 + 5.479)", &names)?;
    /// let algebra = Algebra { lowest: &[], operators: OpSet::ALL };
    /// let shown = algebra.present(found.nodes(), &[Interval { low: 0.1, high: 50.0 }]);
    /// assert_eq!(Formula::try_from(shown)?.rounded(&names, 3), "93/(1 + (c/3.7)**1.3)");
    /// # Ok::<(), eqsift_core::Error>(())
    /// ```
    pub fn present(&self, nodes: &[Node], ranges: &[Interval]) -> Vec<Node> {
        self.present_on_grids(nodes, ranges, &[])
    }

    /// As [`Self::present`], where each input takes only its lowest value plus multiples of its [`grid_step`].
    ///
    /// A wave gets the lowest frequency that has the same values on the grid. A step of zero means no grid.
    pub fn present_on_grids(&self, nodes: &[Node], ranges: &[Interval], steps: &[f64]) -> Vec<Node> {
        let lowest: Vec<f64> = ranges.iter().map(|range| range.low).collect();
        Presenter { algebra: Algebra { lowest: &lowest, ..*self }, ranges, steps }.present(nodes)
    }
}

struct Presenter<'a> {
    algebra: Algebra<'a>,
    ranges: &'a [Interval],
    steps: &'a [f64],
}

/// What a reader has to take in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Length {
    /// Operators that are not allowed, and numbers that have overflowed.
    faults: usize,
    /// Occurrences of inputs, calls and powers.
    parts: usize,
    /// Numbers other than zero, one, simple exponents and chosen origins.
    numbers: usize,
}

impl Length {
    fn is_within(self, old: Self, may_add: MayAdd) -> bool {
        self.faults <= old.faults
            && (self.parts <= old.parts || may_add != MayAdd::Nothing)
            && (self.numbers <= old.numbers || may_add == MayAdd::PartsAndNumbers)
    }
}

impl Presenter<'_> {
    fn present(&self, given: &[Node]) -> Vec<Node> {
        let mut sum = self.algebra.read(&with_equal_numbers_tied(given));
        let mut nodes = self.algebra.write(&sum);
        let (collected, mut is_rewritten, mut may_add) = (self.length(&nodes), false, MayAdd::Parts);
        for &(rule, allowance) in RULES {
            for _ in 0..MOST_STEPS {
                let length = self.length(&nodes);
                let forms = self.anywhere(rule, &sum, Place::Root);
                let mut written = forms.into_iter().map(|form| (self.algebra.write(&form), form));
                let is_better =
                    |new: &[Node]| !is_same(new, &nodes) && self.length(new).is_within(length, allowance);
                let Some(better) = written.find(|(new, _)| is_better(new)) else { break };
                (nodes, sum) = better;
                is_rewritten = true;
                if allowance == MayAdd::PartsAndNumbers {
                    may_add = allowance;
                }
            }
        }
        let length = self.length(&nodes);
        let is_gain = match (fitted_count(given), fitted_count(&nodes)) {
            // A law with only simple numbers is already as its readers know it.
            (0, after) => {
                after == 0 && (length.parts < collected.parts || may_add == MayAdd::PartsAndNumbers)
            }
            (1, after) => is_rewritten || after <= 1,
            _ => true,
        };
        let is_sound = nodes.iter().all(|node| node.value.is_finite());
        if is_gain && is_sound && length.is_within(self.length(given), may_add) {
            nodes
        } else {
            given.to_vec()
        }
    }

    fn length(&self, nodes: &[Node]) -> Length {
        let mut length = Length { faults: 0, parts: 0, numbers: 0 };
        for (index, node) in nodes.iter().enumerate() {
            let next = nodes.get(index + 1).map(|next| next.op);
            let is_origin = || {
                let before = nodes[..index].last().filter(|before| before.op == Op::Input);
                let origin = if next == Some(Op::Add) { -node.value } else { node.value };
                before.is_some_and(|before| self.origin(before.input) == origin)
            };
            length.faults += usize::from(!self.algebra.operators.has(node.op) || !node.value.is_finite());
            match node.op {
                Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Neg => {}
                Op::Constant if is_fitted(node.value) || [0.0, 1.0].contains(&node.value.abs()) => {}
                Op::Constant if next == Some(Op::Pow) || is_origin() => {}
                Op::Constant | Op::Parameter => length.numbers += 1,
                _ => length.parts += 1,
            }
        }
        length
    }

    /// The forms that a rule gives for the sums inside this one, and then for itself.
    fn anywhere(&self, rule: Rule, sum: &Sum, place: Place) -> Vec<Sum> {
        let algebra = &self.algebra;
        let mut forms = for_factors(sum, |rest, atom, power| match atom {
            Atom::Group(inner) => {
                let forms = self.anywhere(rule, inner, Place::Bracket(power)).into_iter();
                forms.map(|form| rest.times(&algebra.raise_term(form.normalised(), power))).collect()
            }
            Atom::Call(op, arguments) => (0..arguments.len())
                .flat_map(|position| {
                    let forms = self.anywhere(rule, &arguments[position], Place::Argument(*op));
                    forms.into_iter().map(move |form| {
                        let mut changed = arguments.to_vec();
                        changed[position] = form;
                        times_call(rest, *op, changed, power)
                    })
                })
                .collect(),
            _ => Vec::new(),
        });
        forms.extend(rule(self, sum, place));
        forms
    }

    fn range(&self, input: u32) -> Interval {
        self.ranges.get(input as usize).copied().unwrap_or(Interval::ALL)
    }

    fn has_fitted(&self, sum: &Sum) -> bool {
        fitted_count(&self.algebra.write(sum)) > 0
    }
}

/// Each factor of each term: the term's index, the rest of the term, and the factor's atom and power.
fn factors(sum: &Sum) -> impl Iterator<Item = (usize, Term, &Atom, f64)> {
    sum.0.iter().enumerate().flat_map(|(index, term)| {
        let factors = term.factors.iter().enumerate();
        factors.map(move |(place, (atom, power))| (index, term.without(place), atom, *power))
    })
}

/// The sum with one term replaced, for each term that `change` makes of a factor and the rest of its term.
fn for_factors<'s, Terms: IntoIterator<Item = Term>>(
    sum: &'s Sum,
    change: impl Fn(&Term, &'s Atom, f64) -> Terms,
) -> Vec<Sum> {
    let mut forms = Vec::new();
    for (index, rest, atom, power) in factors(sum) {
        let terms = change(&rest, atom, power).into_iter();
        forms.extend(terms.map(|term| sum.replacing(&[index], Sum(vec![term]))));
    }
    forms
}

/// A term times a call. An exponent's number joins the amplitude, even if neither would fit a float alone.
fn times_call(rest: &Term, op: Op, mut arguments: Vec<Sum>, power: f64) -> Term {
    const LARGEST_LOGARITHM: f64 = 230.0;
    let mut rest = rest.clone();
    let (number, others) = arguments[0].split_number();
    let logarithm = rest.coefficient.abs().ln() + power * number;
    if op == Op::Exp && number != 0.0 && logarithm.abs() < LARGEST_LOGARITHM {
        (rest.coefficient, arguments[0]) = (logarithm.exp().copysign(rest.coefficient), others);
    }
    rest.times(&Term::new(1.0, [(Atom::Call(op, arguments.into()), power)]))
}

fn fitted_count(nodes: &[Node]) -> usize {
    nodes.iter().filter(|node| node.is_number() && is_fitted(node.value)).count()
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= SAME * a.abs()
}

/// `a + b`, or zero if they cancel as far as a fit can tell.
fn add_fitted(a: f64, b: f64) -> f64 {
    if is_close(a, -b) { 0.0 } else { a + b }
}

/// Whether two trees differ only by rounding.
fn is_same(a: &[Node], b: &[Node]) -> bool {
    let agree = |(a, b): (&Node, &Node)| {
        (a.op, a.input) == (b.op, b.input) && (a.value - b.value).abs() <= 1e-13 * a.value.abs()
    };
    a.len() == b.len() && a.iter().zip(b).all(agree)
}

/// Gives one value to rates, powers and frequencies that a fit found twice, so that their parts can be collected.
fn with_equal_numbers_tied(nodes: &[Node]) -> Vec<Node> {
    let mut tied = nodes.to_vec();
    for index in 0..nodes.len() {
        // Two shifts far from zero can agree in nine digits and still be far apart.
        let is_added =
            |at: usize| nodes.get(index + at).is_some_and(|node| matches!(node.op, Op::Add | Op::Sub));
        let is_shift = is_added(1) || (is_added(2) && nodes[index + 1].op == Op::Input);
        let value = nodes[index].value;
        if nodes[index].op == Op::Parameter
            && !is_shift
            && let Some(earlier) =
                tied[..index].iter().find(|earlier| is_close(earlier.value.abs(), value.abs()))
        {
            tied[index].value = earlier.value.copysign(value);
        }
    }
    tied
}
