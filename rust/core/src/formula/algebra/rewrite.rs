//! Equal forms of a sum, and a descent through them to the shortest.

use super::{Algebra, Atom, Factor, Op, Sum, Term, is_whole};
use crate::formula::numbers::Simple;
use crate::formula::tree;

/// Multiplying out stops at this many terms.
const MOST_TERMS: usize = 12;
/// A descent stops after this many forms, so that a huge formula cannot hold up a search.
const MOST_FORMS: usize = 600;
/// Fitted numbers this close, as a share, may well turn out to be equal.
const NEAR: f64 = 0.03;

type Offer<'a> = &'a mut dyn FnMut(Sum);

/// Opens the first bracket of a term that stands to the power one, or two.
fn opened(term: &Term, opens_squares: bool) -> Option<Sum> {
    term.factors.iter().enumerate().find_map(|(index, factor)| match factor {
        (Atom::Group(inner), 1.0) => Some(inner.times(&term.without(index))),
        (Atom::Group(inner), 2.0) if opens_squares => {
            Some(inner.times_sum(inner).times(&term.without(index)))
        }
        _ => None,
    })
}

pub(super) fn expanded(sum: &Sum, opens_squares: bool) -> Sum {
    let mut sum = sum.clone();
    while let Some((index, terms)) =
        sum.0.iter().enumerate().find_map(|(index, term)| Some((index, opened(term, opens_squares)?)))
    {
        if sum.0.len() + terms.0.len() > MOST_TERMS {
            break;
        }
        sum = sum.replacing(&[index], terms);
    }
    sum
}

impl Sum {
    fn times_sum(&self, other: &Self) -> Self {
        Self::new(other.0.iter().flat_map(|part| self.times(part).0))
    }
}

impl Algebra<'_> {
    pub(super) fn shortest(&self, sum: Sum) -> Sum {
        let open = expanded(&sum, false);
        let other = (open != sum).then(|| self.descend(open));
        let direct = self.descend(sum);
        other.filter(|other| other.0 < direct.0).unwrap_or(direct).1
    }

    fn descend(&self, start: Sum) -> (u32, Sum) {
        let mut best = (self.length(&start), start);
        let mut forms = 0;
        loop {
            let (length, current) = best.clone();
            self.neighbours(&current, &mut |form| {
                forms += 1;
                let length = if forms > MOST_FORMS { u32::MAX } else { self.length(&form) };
                if length < best.0 {
                    best = (length, form);
                }
            });
            if best.0 == length || forms > MOST_FORMS {
                return best;
            }
        }
    }

    /// Complexity in eighths, less a hope for each fitted number that looks as if it will snap.
    /// Of two forms as long, the one with fewer fractions reads better.
    fn length(&self, sum: &Sum) -> u32 {
        let nodes = self.write(sum);
        let hope =
            |value: f64| match Simple::near(value, NEAR * value.abs()).map(Simple::surprise).reduce(f64::min)
            {
                Some(0.0) => 7,
                Some(..2.5) => 2,
                _ => 0,
            };
        let hopes: u32 =
            nodes.iter().filter(|node| node.op == Op::Parameter).map(|node| hope(node.value)).sum();
        let divisions = nodes.iter().filter(|node| node.op == Op::Div).count() as u32;
        let is_sound = nodes.iter().all(|node| node.value.is_finite());
        let barred = nodes.iter().filter(|node| !self.operators.has(node.op)).count() as u32;
        if is_sound { 8 * tree::complexity(&nodes) - 2 * hopes + divisions + 200 * barred } else { u32::MAX }
    }

    fn neighbours(&self, sum: &Sum, offer: Offer) {
        self.common_factors(sum, offer);
        self.pairs(sum, offer);
        if let Some(open) = (sum.0.len() > 1)
            .then(|| expanded(sum, true))
            .filter(|open| open.0.len() <= sum.0.len() && open != sum)
        {
            self.common_factors(&open, offer);
            offer(open);
        }
        for (index, term) in sum.0.iter().enumerate() {
            if let Some(terms) = opened(term, false) {
                offer(sum.replacing(&[index], terms));
            }
            let mut offer_term = |term: Term| offer(sum.replacing(&[index], Sum(vec![term])));
            for factor in 0..term.factors.len() {
                self.regroupings(term, factor, &mut offer_term);
                self.inner_neighbours(term, factor, &mut offer_term);
            }
        }
    }

    fn inner_neighbours(&self, term: &Term, factor: usize, offer: &mut dyn FnMut(Term)) {
        let (atom, power) = &term.factors[factor];
        match atom {
            Atom::Leading(_) | Atom::Input(_) | Atom::Shifted(_) | Atom::Written(_) => {}
            Atom::Group(inner) => self.neighbours(inner, &mut |form| {
                offer(term.without(factor).times(&self.raise_term(form.grouped(), *power)));
            }),
            Atom::Call(op, arguments) => (0..arguments.len()).for_each(|position| {
                self.neighbours(&arguments[position], &mut |form| {
                    let mut changed = arguments.to_vec();
                    changed[position] = form;
                    offer(
                        term.without(factor)
                            .times(&Term::new(1.0, [(Atom::Call(*op, changed.into()), *power)])),
                    );
                });
            }),
        }
    }

    /// `a*b + a*c` to `a*(b + c)`, for the terms that share each atom, and for all terms.
    fn common_factors(&self, sum: &Sum, offer: Offer) {
        let mut subsets = vec![(0..sum.0.len()).collect::<Vec<_>>()];
        for factor in sum.0.iter().flat_map(|term| &term.factors) {
            subsets.push(
                (0..sum.0.len()).filter(|&index| shared_power(factor, &sum.0[index]).is_some()).collect(),
            );
        }
        subsets.retain(|subset| subset.len() > 1);
        subsets.sort_unstable();
        subsets.dedup();
        subsets.iter().for_each(|subset| factor_out(sum, subset, offer));
    }

    /// What two terms allow: one coefficient for both, one logarithm for both, or the completion of a square.
    fn pairs(&self, sum: &Sum, offer: Offer) {
        for (i, j) in (0..sum.0.len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
            let (a, b) = (&sum.0[i], &sum.0[j]);
            let ratio = b.coefficient / a.coefficient;
            if sum.0.len() > 2 && (ratio.abs() - 1.0).abs() < NEAR && a.coefficient.abs() != 1.0 {
                factor_out(sum, &[i, j], offer);
            }
            if let (Some(u), Some(v), true) =
                (a.argument_of(Op::Log), b.argument_of(Op::Log), is_whole(2.0 * ratio))
            {
                let product = self.multiply(u.clone(), self.raise(v.clone(), ratio));
                offer(sum.replacing(&[i, j], self.call(Op::Log, product).scaled(a.coefficient)));
            }
            let is_square = |term: &Term| term.factors.iter().all(|factor| factor.1 % 2.0 == 0.0);
            if ratio > 0.0 && is_square(a) && is_square(b) {
                let root = |term: &Term, coefficient| Term { coefficient, ..term.clone() }.raised(0.5);
                let (u, v) = (root(a, 1.0), root(b, ratio));
                let cross = u.times(&v);
                let Some(k) = sum.0.iter().position(|term| term.factors == cross.factors) else { continue };
                let sign = sum.0[k].coefficient / (2.0 * a.coefficient * cross.coefficient);
                if (sign.abs() - 1.0).abs() < 1e-13 {
                    let square = Sum::new([u, v.times(&Term::number(sign.signum()))]).grouped().raised(2.0);
                    offer(sum.replacing(&[i, j, k], Sum(vec![square]).scaled(a.coefficient)));
                }
            }
        }
    }

    /// Moves a number or a power across the brackets of a group, or multiplies two groups of one power together.
    fn regroupings(&self, term: &Term, factor: usize, offer: &mut dyn FnMut(Term)) {
        let (Atom::Group(inner), power) = &term.factors[factor] else { return };
        let rest = term.without(factor);
        let mut take_out = |moved: Term| {
            let keeps_sign =
                moved.coefficient > 0.0 && moved.factors.iter().all(|f| self.is_at_least_zero(&f.0));
            let has_no_zero =
                moved.factors.iter().all(|(atom, exponent)| *exponent < 0.0 || self.is_positive(atom));
            if (is_whole(*power) || keeps_sign) && has_no_zero && moved != Term::number(1.0) {
                let group = self.raise_term(inner.times(&moved.raised(-1.0)).grouped(), *power);
                offer(rest.times(&moved.raised(*power)).times(&group));
            }
        };
        take_out(Term::number(-1.0));
        take_out(Term::number(rest.coefficient.abs().powf(-1.0 / power)));
        for part in &inner.0 {
            take_out(Term::number(part.coefficient.abs()));
            for other in inner.0.iter().take(3) {
                take_out(Term { coefficient: other.coefficient.abs(), ..part.clone() });
            }
            if part.factors.len() > 1 {
                part.factors.iter().for_each(|factor| take_out(Term::new(1.0, [factor.clone()])));
            }
        }
        for (atom, exponent) in rest.factors.iter().filter(|factor| self.is_positive(&factor.0)) {
            take_out(Term::new(1.0, [(atom.clone(), -exponent / power)]));
        }
        for (index, other) in rest.factors.iter().enumerate().skip(factor) {
            if let (Atom::Group(other), true) = (&other.0, other.1 == *power) {
                let product = inner.times_sum(other);
                offer(rest.without(index).times(&self.raise_term(product.grouped(), *power)));
            }
        }
    }
}

/// The power of a factor's atom that it has in common with a term.
fn shared_power((atom, power): &Factor, term: &Term) -> Option<f64> {
    let (_, other) = term.factors.iter().find(|other| other.0 == *atom && other.1 * power > 0.0)?;
    Some(if other.abs() < power.abs() { *other } else { *power })
}

/// Brackets some terms behind what they have in common, with each of their first coefficients in turn.
fn factor_out(sum: &Sum, subset: &[usize], offer: Offer) {
    let terms = Sum(subset.iter().map(|&index| sum.0[index].clone()).collect());
    let shared = |factor: &Factor| {
        terms
            .0
            .iter()
            .try_fold(factor.clone(), |factor, term| Some((factor.0.clone(), shared_power(&factor, term)?)))
    };
    let common = Term::new(1.0, terms.0[0].factors.iter().filter_map(shared));
    let plain = (!common.factors.is_empty()).then_some(1.0);
    for coefficient in plain.into_iter().chain(terms.0.iter().take(3).map(|term| term.coefficient)) {
        let outside = Term { coefficient, ..common.clone() };
        let inside = terms.times(&outside.raised(-1.0)).grouped();
        offer(sum.replacing(subset, Sum(vec![outside.times(&inside)])));
    }
}
