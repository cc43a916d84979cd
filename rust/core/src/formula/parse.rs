//! Python syntax to trees, by recursive descent. `^` also means a power, and `factorial(u)` is `gamma(u + 1)`.

use std::f64::consts::PI;

use super::numbers::Simple;
use super::{Definitions, Node, OPERATORS, Op};
use crate::{Error, Result, error::suggest};

/// The most nodes in a formula.
pub const MAX_NODES: usize = 10_000;
/// The most levels in a formula's tree. A sum of n terms has n levels.
pub const MAX_DEPTH: usize = 1_000;
/// The most brackets, calls, signs and powers inside each other. Python's own limit is 200 brackets.
const MAX_NESTING: usize = 200;

/// The names that mean something in the text of a formula, and so cannot name an input there.
pub fn reserved_names() -> Vec<&'static str> {
    function_names().filter(|name| Op::named(name).is_some_and(is_reserved)).chain(["pi"]).collect()
}

/// Later rows of the table are functions only before a bracket, so `gamma` can still name a column or a parameter.
pub(super) fn is_reserved(op: Op) -> bool {
    op <= Op::Logistic
}

fn function_names() -> impl Iterator<Item = &'static str> {
    OPERATORS.iter().map(|row| row.name).filter(|name| name.starts_with(char::is_alphabetic))
}

/// What becomes of a name that is not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    /// It is an error.
    Refused,
    /// It is one more input.
    Names,
    /// So is a call of an unknown function on names, which is named as in `f(x, z)`.
    NamesAndCalls,
}

pub(super) fn parse(
    text: &str,
    names: &mut Vec<String>,
    unknown: Unknown,
    definitions: Option<&Definitions>,
) -> Result<Vec<Node>> {
    let mut parser = Parser { text, rest: text, names, unknown, definitions, nodes: Vec::new(), nesting: 0 };
    parser.sum()?;
    match parser.rest.trim_start().chars().next() {
        None => Ok(parser.nodes),
        Some(found) => Err(parser.error(format!("expected an operator but found '{found}'"))),
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    names: &'a mut Vec<String>,
    unknown: Unknown,
    definitions: Option<&'a Definitions>,
    nodes: Vec<Node>,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn error(&self, cause: String) -> Error {
        let position = self.text[..self.text.len() - self.rest.trim_start().len()].chars().count() + 1;
        Error::Formula(format!("cannot read the formula at character {position}: {cause}"))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.error(format!("expected '{token}'"))) }
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    /// Appends an operator, folding what prints as one node back into one.
    fn push(&mut self, op: Op) {
        let folded = match (op, self.nodes.as_slice()) {
            (Op::Neg, [.., a]) if a.is_number() => Some((1, Node::number(-a.value))),
            (Op::Pow, [.., b]) if b.is_number() && b.value == 2.0 => Some((1, Op::Square.into())),
            (Op::Mul | Op::Div, [.., a, b]) if a.op == Op::Constant && b.op == Op::Constant => {
                let value = op.of(a.value, b.value);
                Simple::exactly(value).map(|_| (2, Node::constant(value)))
            }
            _ => None,
        };
        let (replaced, node) = folded.unwrap_or((0, op.into()));
        self.nodes.truncate(self.nodes.len() - replaced);
        self.nodes.push(node);
    }

    fn sum(&mut self) -> Result<()> {
        self.chain(&[("+", Op::Add), ("-", Op::Sub)], Self::product)
    }

    fn product(&mut self) -> Result<()> {
        self.chain(&[("*", Op::Mul), ("/", Op::Div), ("%", Op::Mod)], Self::signed)
    }

    fn chain(&mut self, operators: &[(&str, Op)], operand: fn(&mut Self) -> Result<()>) -> Result<()> {
        operand(self)?;
        while let Some(&(_, op)) = operators.iter().find(|(token, _)| self.eat(token)) {
            operand(self)?;
            self.push(op);
        }
        Ok(())
    }

    fn signed(&mut self) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(self.error(format!("it nests deeper than {MAX_NESTING} levels")));
        }
        self.check_size()?;
        if self.eat("-") {
            self.signed()?;
            self.push(Op::Neg);
        } else if self.eat("+") {
            self.signed()?;
        } else {
            self.atom()?;
            if self.eat("**") || self.eat("^") {
                self.signed()?;
                self.push(Op::Pow);
            }
        }
        self.nesting -= 1;
        Ok(())
    }

    fn atom(&mut self) -> Result<()> {
        if self.eat("(") {
            self.sum()?;
            return self.expect(")");
        }
        self.rest = self.rest.trim_start();
        match self.rest.chars().next() {
            Some('0'..='9' | '.') => self.number(),
            Some(first) if first == '_' || unicode_ident::is_xid_start(first) => self.name(),
            Some(found) => Err(self.error(format!("expected a number, a name or '(' but found '{found}'"))),
            None => Err(self.error("it ends too early".into())),
        }
    }

    fn number(&mut self) -> Result<()> {
        let bytes = self.rest.as_bytes();
        let continues = |at: usize| match bytes[at] {
            b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E'),
            byte => matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E'),
        };
        let len = (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len());
        match self.rest[..len].parse::<f64>() {
            Ok(value) if value.is_finite() => self.nodes.push(Node::number(value)),
            _ => return Err(self.error(format!("'{:.40}' is not a finite number", &self.rest[..len]))),
        }
        self.take(len);
        Ok(())
    }

    fn word(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        self.take(self.rest.find(|c| !unicode_ident::is_xid_continue(c)).unwrap_or(self.rest.len()))
    }

    fn name(&mut self) -> Result<()> {
        if self.definitions.is_some() {
            self.eat("np.");
        }
        let name = self.word();
        if self.eat("(") {
            return self.call(name);
        }
        let node = match self.names.iter().position(|known| known == name) {
            Some(input) => Node::input(input),
            None if name == "pi" => Node::constant(PI),
            None if reserved_names().contains(&name) => {
                return Err(self.error(format!("expected '(' after '{name}'")));
            }
            None if self.unknown != Unknown::Refused => {
                self.names.push(name.into());
                Node::input(self.names.len() - 1)
            }
            None => {
                let hint = suggest(name, self.names.iter().map(String::as_str));
                return Err(Error::Formula(format!("unknown name '{name}' in the formula: {hint}")));
            }
        };
        self.nodes.push(node);
        Ok(())
    }

    fn call(&mut self, name: &str) -> Result<()> {
        if let Some(definition) = self.definitions.and_then(|definitions| definitions.named(name)) {
            self.arguments(definition.arity)?;
            match definition.op {
                Some(op) => self.nodes.push(op.into()),
                None => definition.apply(&mut self.nodes),
            }
            return self.check_size();
        }
        if name == "factorial" {
            self.arguments(1)?;
            self.nodes.extend([Node::constant(1.0), Op::Add.into(), Op::Gamma.into()]);
            return Ok(());
        }
        let Some(op) = Op::named(name) else {
            if self.unknown == Unknown::NamesAndCalls {
                return self.unknown_call(name);
            }
            let hint = suggest(name, function_names());
            return Err(Error::Formula(format!("unknown function '{name}' in the formula: {hint}")));
        };
        self.arguments(op.arity())?;
        self.push(op);
        Ok(())
    }

    fn arguments(&mut self, count: usize) -> Result<()> {
        self.sum()?;
        for _ in 1..count {
            self.expect(",")?;
            self.sum()?;
        }
        self.expect(")")
    }

    fn unknown_call(&mut self, name: &str) -> Result<()> {
        let mut arguments = vec![self.word()];
        while self.eat(",") {
            arguments.push(self.word());
        }
        if arguments.contains(&"") || !self.eat(")") {
            return Err(self.error(format!(
                "'{name}' is not a known function, and one to search for takes only columns, as in {name}(x, z)"
            )));
        }
        let call = format!("{name}({})", arguments.join(", "));
        let input = self.names.iter().position(|known| *known == call).unwrap_or_else(|| {
            self.names.push(call);
            self.names.len() - 1
        });
        self.nodes.push(Node::input(input));
        Ok(())
    }

    fn check_size(&self) -> Result<()> {
        if self.nodes.len() > MAX_NODES {
            return Err(self.error(format!("it has more than {MAX_NODES} parts")));
        }
        Ok(())
    }
}
