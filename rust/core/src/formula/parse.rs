//! Python syntax to trees, by recursive descent. `^` also means a power.

use std::f64::consts::PI;

use super::numbers::Simple;
use super::{Node, OPERATORS, Op};
use crate::{Error, Result, error::suggest};

/// The most nodes in a formula.
pub const MAX_NODES: usize = 10_000;
/// The most levels in a formula's tree. A sum of n terms has n levels.
pub const MAX_DEPTH: usize = 1_000;
/// The most brackets, calls, signs and powers inside each other. Python's own limit is 200 brackets.
const MAX_NESTING: usize = 200;

/// The names that mean something in the text of a formula, and so cannot name an input there.
pub fn reserved_names() -> Vec<&'static str> {
    let is_word = |name: &&str| name.starts_with(char::is_alphabetic);
    OPERATORS.iter().map(|row| row.name).filter(is_word).chain(["pi"]).collect()
}

pub(super) fn parse(text: &str, names: &mut Vec<String>, adds_names: bool) -> Result<Vec<Node>> {
    let mut parser = Parser { text, rest: text, names, adds_names, nodes: Vec::new(), nesting: 0 };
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
    adds_names: bool,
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
        self.chain([("+", Op::Add), ("-", Op::Sub)], Self::product)
    }

    fn product(&mut self) -> Result<()> {
        self.chain([("*", Op::Mul), ("/", Op::Div)], Self::signed)
    }

    fn chain(&mut self, operators: [(&str, Op); 2], operand: fn(&mut Self) -> Result<()>) -> Result<()> {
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
        if self.nodes.len() > MAX_NODES {
            return Err(self.error(format!("it has more than {MAX_NODES} parts")));
        }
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

    fn name(&mut self) -> Result<()> {
        let name =
            self.take(self.rest.find(|c| !unicode_ident::is_xid_continue(c)).unwrap_or(self.rest.len()));
        if self.eat("(") {
            return self.call(name);
        }
        let node = match self.names.iter().position(|known| known == name) {
            Some(input) => Node::input(input),
            None if name == "pi" => Node::constant(PI),
            None if reserved_names().contains(&name) => {
                return Err(self.error(format!("expected '(' after '{name}'")));
            }
            None if self.adds_names => {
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
        let Some(op) = Op::named(name) else {
            let hint = suggest(name, reserved_names().into_iter().filter(|name| *name != "pi"));
            return Err(Error::Formula(format!("unknown function '{name}' in the formula: {hint}")));
        };
        self.sum()?;
        for _ in 1..op.arity() {
            self.expect(",")?;
            self.sum()?;
        }
        self.push(op);
        self.expect(")")
    }
}
