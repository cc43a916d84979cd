//! Trees to Python syntax, with only the brackets that keep the order of operations.

use super::numbers::{Simple, round_to_digits};
use super::{Node, Op, tree};

/// How tightly a piece of text binds, as in Python.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

struct Text(String, Binding);

impl Text {
    fn at_least(self, binding: Binding) -> String {
        if self.1 >= binding { self.0 } else { format!("({})", self.0) }
    }
}

pub(super) fn print(nodes: &[Node], names: &[String], digits: Option<usize>) -> String {
    use Binding::*;
    let mut stack: Vec<Text> = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let mut arguments = stack.split_off(stack.len() - node.op.arity()).into_iter();
        let mut next = |binding| arguments.next().expect("arity was counted").at_least(binding);
        // A call of a user's operator points at its name as an input does.
        let own = || if node.op.is_defined() { names[node.input as usize].as_str() } else { "" };
        let name = node.op.operator().map_or_else(own, |operator| operator.name);
        stack.push(match node.op {
            Op::Input => Text(names[node.input as usize].clone(), Atom),
            Op::Constant | Op::Parameter => number(node.value, digits),
            Op::Add | Op::Sub => {
                let (first, second) = (next(Sum), next(Product));
                // A reader expects `a - 2*b`, which has the very same values as `a + -2*b`. Full text keeps the
                // sign in `a + -b`, which counts towards the complexity.
                let is_of_number = || nodes[tree::subtree(nodes, index - 1).start].value < 0.0;
                match second.strip_prefix('-').filter(|_| digits.is_some() || is_of_number()) {
                    Some(size) => {
                        Text(format!("{first} {} {size}", if node.op == Op::Add { '-' } else { '+' }), Sum)
                    }
                    None => Text(format!("{first} {name} {second}"), Sum),
                }
            }
            Op::Mul | Op::Div => Text(format!("{}{name}{}", next(Product), next(Sign)), Product),
            Op::Neg => Text(format!("-{}", next(Power)), Sign),
            Op::Square => Text(format!("{}**2", next(Atom)), Power),
            Op::Pow => Text(format!("{}**{}", next(Atom), next(Sign)), Power),
            op if op.arity() == 2 => Text(format!("{name}({}, {})", next(Sum), next(Sum)), Atom),
            _ => Text(format!("{name}({})", next(Sum)), Atom),
        });
    }
    stack.pop().map(|text| text.0).unwrap_or_default()
}

fn number(value: f64, digits: Option<usize>) -> Text {
    let size = value.abs();
    let text = match Simple::exactly(size) {
        Some(simple) if simple.pi_power != 0 || !100_u32.is_multiple_of(simple.denominator) => {
            fraction(simple)
        }
        _ => {
            let shown = digits.map_or(size, |digits| round_to_digits(size, digits));
            let is_short = shown == 0.0 || (1e-4..1e7).contains(&shown);
            Text(if is_short { format!("{shown}") } else { format!("{shown:e}") }, Binding::Atom)
        }
    };
    if value >= 0.0 {
        return text;
    }
    Text(format!("-{}", text.0), if text.1 == Binding::Atom { Binding::Sign } else { text.1 })
}

fn fraction(Simple { numerator, denominator, pi_power, .. }: Simple) -> Text {
    let text = match (numerator, denominator, pi_power) {
        (1, 1, 1) => return Text("pi".into(), Binding::Atom),
        (top, 1, 1) => format!("{top}*pi"),
        (1, bottom, 1) => format!("pi/{bottom}"),
        (top, bottom, 1) => format!("{top}*pi/{bottom}"),
        (top, 1, -1) => format!("{top}/pi"),
        (top, bottom, -1) => format!("{top}/({bottom}*pi)"),
        (top, bottom, _) => format!("{top}/{bottom}"),
    };
    Text(text, Binding::Product)
}
