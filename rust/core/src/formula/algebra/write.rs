//! Sums back to trees, laid out as a person would write them.

use super::{Algebra, Atom, Factor, Node, Op, Sum, Term, is_fitted, is_whole};
use crate::formula::numbers::{Simple, clean};

impl Algebra<'_> {
    pub(super) fn write(&self, sum: &Sum) -> Vec<Node> {
        let mut nodes = Vec::with_capacity(64);
        self.write_sum(sum, &mut nodes);
        nodes
    }

    /// A positive term first, so that no sign is spent, and otherwise the number last.
    fn write_sum(&self, sum: &Sum, out: &mut Vec<Node>) {
        let Some(lowest) = sum.0.first() else { return out.push(Node::constant(0.0)) };
        if lowest.factors.is_empty()
            && is_fitted(lowest.coefficient)
            && let Some(fixed) = sum.with_fixed_origins()
        {
            return self.write_sum(&fixed, out);
        }
        let (number, others) = sum.0.split_at(usize::from(lowest.factors.is_empty()));
        let terms = others.iter().chain(number).enumerate();
        let positive = terms.clone().find(|(_, term)| term.coefficient > 0.0);
        let (leading, first) = positive.unwrap_or((0, others.first().unwrap_or(lowest)));
        self.write_terms(first, terms.filter(|(index, _)| *index != leading).map(|(_, term)| term), out);
    }

    /// Writes the sum of terms in this order.
    pub(super) fn write_terms<'t>(
        &self,
        first: &Term,
        others: impl Iterator<Item = &'t Term>,
        out: &mut Vec<Node>,
    ) {
        self.write_term(first.coefficient, first, out);
        for term in others {
            let subtracts =
                term.coefficient < 0.0 && self.operators.has(Op::Sub) || !self.operators.has(Op::Add);
            self.write_term(if subtracts { -term.coefficient } else { term.coefficient }, term, out);
            out.push(if subtracts { Op::Sub } else { Op::Add }.into());
        }
    }

    fn write_term(&self, coefficient: f64, term: &Term, out: &mut Vec<Node>) {
        let divides = self.operators.has(Op::Div);
        // Factors with the same power share it: (a*b/c)**2.
        let shares = |a: &Factor, b: &Factor| if divides { a.1.abs() == b.1.abs() } else { a.1 == b.1 };
        let is_above = |factor: &Factor| {
            let has_partner = factor.1 != -1.0 && term.factors.iter().any(|other| other.1 == -factor.1);
            !divides || factor.1 > 0.0 || has_partner
        };
        let has_top = term.factors.iter().any(is_above);
        let size = coefficient.abs();
        let is_reciprocal =
            || Simple::exactly(size).is_some_and(|simple| simple.numerator == 1 && simple.pi_power <= 0);
        let divisor = (divides && has_top && size < 1.0 && is_reciprocal()).then(|| clean(1.0 / size));
        let shows_coefficient = !has_top || (size != 1.0 && divisor.is_none());
        let mut negates = coefficient < 0.0 && !shows_coefficient;

        for above in [true, false] {
            let number = if above { shows_coefficient.then_some(coefficient) } else { divisor };
            out.extend(number.map(Node::number));
            let mut parts = usize::from(number.is_some());
            for (index, factor) in
                term.factors.iter().enumerate().filter(|(_, factor)| is_above(factor) == above)
            {
                if factor.1.abs() == 1.0 && (divides || factor.1 > 0.0) {
                    match &factor.0 {
                        Atom::Shifted(shift) => shift.write(std::mem::take(&mut negates), out),
                        // An origin in the exponent would only repeat a fitted amplitude.
                        Atom::Call(Op::Exp, exponent) if is_fitted(size) => {
                            self.write_sum(
                                exponent[0].with_fixed_origins().as_ref().unwrap_or(&exponent[0]),
                                out,
                            );
                            out.push(Op::Exp.into());
                        }
                        atom => self.write_atom(atom, out),
                    }
                } else if !term.factors[..index].iter().any(|other| shares(factor, other)) {
                    let power = if divides { factor.1.abs() } else { factor.1 };
                    let members = term.factors.iter().filter(|other| shares(factor, other));
                    self.write_power(members, if above { power } else { -power }, power, out);
                } else {
                    continue;
                }
                out.extend(std::mem::take(&mut negates).then_some(Node::from(Op::Neg)));
                parts += 1;
                out.extend((parts > 1).then_some(Node::from(Op::Mul)));
            }
            out.extend((!above && parts > 0).then_some(Node::from(Op::Div)));
        }
    }

    /// Writes the product of the members whose exponent is `upright`, over that of the others, to a power.
    fn write_power<'f>(
        &self,
        members: impl Iterator<Item = &'f Factor> + Clone,
        upright: f64,
        power: f64,
        out: &mut Vec<Node>,
    ) {
        let start = out.len();
        for above in [true, false] {
            let mut parts = 0;
            for (atom, _) in members.clone().filter(|member| (member.1 == upright) == above) {
                self.write_atom(atom, out);
                parts += 1;
                out.extend((parts > 1).then_some(Node::from(Op::Mul)));
            }
            out.extend((!above && parts > 0).then_some(Node::from(Op::Div)));
        }
        let base = start..out.len();
        let has = |op| self.operators.has(op);
        if power == 2.0 && has(Op::Square) {
            out.push(Op::Square.into());
        } else if power == 0.5 && has(Op::Sqrt) {
            out.push(Op::Sqrt.into());
        } else if !has(Op::Pow)
            && (1.0..=8.0).contains(&power)
            && is_whole(if has(Op::Sqrt) { 2.0 * power } else { power })
        {
            for step in 1..power.ceil() as usize {
                out.extend_from_within(base.clone());
                out.extend((step == power as usize).then_some(Node::from(Op::Sqrt)));
                out.push(Op::Mul.into());
            }
        } else {
            out.extend([Node::number(power), Op::Pow.into()]);
        }
    }

    fn write_atom(&self, atom: &Atom, out: &mut Vec<Node>) {
        match atom {
            Atom::Input(input) => out.push(Node::input(*input as usize)),
            Atom::Leading(number) => out.push(Node::number(*number)),
            Atom::Shifted(shift) => shift.write(false, out),
            Atom::Written(nodes) => out.extend_from_slice(nodes),
            Atom::Group(sum) => self.write_sum(sum, out),
            Atom::Call(op, arguments) => {
                arguments.iter().for_each(|argument| self.write_sum(argument, out));
                out.push((*op).into());
            }
        }
    }
}
