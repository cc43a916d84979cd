//! Functions that are written as formulas: the user's own operators, and those of NumPy's that have no kernel.

use std::sync::LazyLock;

use super::parse::{self, Unknown};
use super::{Node, Op, tree};
use crate::{Error, Result};

/// Calls inside calls multiply a tree's size, so expansion gives up beyond this many nodes.
const MAX_EXPANDED: usize = 4_000;

const NUMPY: [&str; 19] = [
    "arcsinh(u) = log(u + sqrt(u**2 + 1))",
    "arccosh(u) = log(u + sqrt(u**2 - 1))",
    "arctanh(u) = log((1 + u)/(1 - u))/2",
    "asinh(u) = arcsinh(u)",
    "acosh(u) = arccosh(u)",
    "atanh(u) = arctanh(u)",
    "log10(u) = log(u)/log(10)",
    "log2(u) = log(u)/log(2)",
    "log1p(u) = log(1 + u)",
    "expm1(u) = exp(u) - 1",
    "exp2(u) = 2**u",
    "sign(u) = step(u) - step(-u)",
    "cbrt(u) = sign(u)*abs(u)**(1/3)",
    "absolute(u) = abs(u)",
    "fabs(u) = abs(u)",
    "reciprocal(u) = 1/u",
    "hypot(u, v) = sqrt(u**2 + v**2)",
    "deg2rad(u) = u*pi/180",
    "rad2deg(u) = u*180/pi",
];

/// A function whose body reads its arguments as inputs 0, 1, ...
#[derive(Debug, Clone, PartialEq)]
pub struct Definition {
    /// Its name.
    pub name: String,
    /// How many arguments it takes.
    pub arity: usize,
    /// The node that stands for a call of it. Without one, a call is written out as it is read.
    pub op: Option<Op>,
    pub(super) body: Vec<Node>,
}

/// The functions that text may call besides the operator table's.
#[derive(Debug, Clone, PartialEq)]
pub struct Definitions(Vec<Definition>);

impl Definitions {
    /// NumPy's functions, and an operator for each text such as `gauss(u) = exp(-u**2)`.
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        static BUILT_IN: LazyLock<Definitions> = LazyLock::new(|| {
            let mut known = Definitions(Vec::new());
            for text in NUMPY {
                known.0.push(known.read(text).expect("the list is well formed"));
            }
            known
        });
        let mut known = BUILT_IN.clone();
        for text in texts {
            let refuse = |cause: String| Error::Option(format!("cannot define \"{text:.80}\": {cause}"));
            let mut definition = known.read(text).map_err(|cause| refuse(cause.to_string()))?;
            let is_free = |op: &Op| op.arity() == definition.arity && known.of(*op).is_none();
            definition.op = Op::DEFINED.into_iter().find(is_free);
            if definition.op.is_none() {
                return Err(refuse("there is room for six operators of one argument and four of two".into()));
            }
            known.0.retain(|other| other.name != definition.name);
            known.0.push(definition);
        }
        Ok(known)
    }

    fn read(&self, text: &str) -> Result<Definition> {
        let refuse = |cause: &str| Error::Formula(cause.into());
        let parts = text.split_once('=').and_then(|(head, body)| {
            let (name, arguments) = head.trim().strip_suffix(')')?.split_once('(')?;
            Some((name.trim(), arguments.split(',').map(|name| name.trim().to_string()).collect(), body))
        });
        let is_name = |name: &str| !name.is_empty() && name.chars().all(unicode_ident::is_xid_continue);
        let (name, mut arguments, body): (_, Vec<String>, _) = parts
            .filter(|(name, ..)| is_name(name))
            .ok_or_else(|| refuse("write it as in \"gauss(u) = exp(-u**2)\""))?;
        if Op::named(name).is_some_and(parse::is_reserved)
            || self.named(name).is_some_and(|known| known.op.is_some())
        {
            return Err(refuse("that name is taken"));
        }
        let body = self.expand(&self.parse(body, &mut arguments, Unknown::Refused)?);
        let body = body.ok_or_else(|| refuse("it is too large"))?;
        if tree::renumber_inputs(&body).1.len() < arguments.len() {
            return Err(refuse("it must use each of its arguments"));
        }
        let fixed = |node: Node| if node.is_number() { Node::constant(node.value) } else { node };
        let body = body.into_iter().map(fixed).collect();
        Ok(Definition { name: name.into(), arity: arguments.len(), op: None, body })
    }

    /// Reads text that may call these functions.
    pub fn parse(&self, text: &str, names: &mut Vec<String>, unknown: Unknown) -> Result<Vec<Node>> {
        let nodes = parse::parse(text, names, unknown, Some(self))?;
        Ok(super::Formula::try_from(nodes)?.into())
    }

    /// The function with this name.
    pub fn named(&self, name: &str) -> Option<&Definition> {
        self.0.iter().find(|definition| definition.name == name)
    }

    /// The function that a node calls.
    pub fn of(&self, op: Op) -> Option<&Definition> {
        self.0.iter().rev().find(|definition| definition.op == Some(op))
    }

    /// The user's operators.
    pub fn operators(&self) -> impl Iterator<Item = Op> {
        self.0.iter().filter_map(|definition| definition.op)
    }

    /// The tree with every call written out, unless that is too large.
    pub fn expand(&self, nodes: &[Node]) -> Option<Vec<Node>> {
        let mut expanded = Vec::new();
        self.expand_into(nodes.iter().copied(), &mut expanded).then_some(expanded)
    }

    pub(super) fn expand_into(&self, nodes: impl Iterator<Item = Node>, out: &mut Vec<Node>) -> bool {
        out.clear();
        for node in nodes {
            match node.op.is_defined().then(|| self.of(node.op)).flatten() {
                Some(definition) => definition.apply(out),
                None => out.push(node),
            }
            if out.len() > MAX_EXPANDED {
                return false;
            }
        }
        true
    }
}

impl Definition {
    /// Replaces the last trees of `nodes`, its arguments, by its body over them.
    pub(super) fn apply(&self, nodes: &mut Vec<Node>) {
        let (end, last) = (nodes.len(), tree::subtree(nodes, nodes.len() - 1));
        let first = if self.arity == 2 { tree::subtree(nodes, last.start - 1) } else { last.clone() };
        for node in &self.body {
            match (node.op, node.input) {
                _ if nodes.len() > end + 2 * super::MAX_NODES => break,
                (Op::Input, 0) => nodes.extend_from_within(first.clone()),
                (Op::Input, _) => nodes.extend_from_within(last.clone()),
                _ => nodes.push(*node),
            }
        }
        nodes.drain(first.start..end);
    }
}
