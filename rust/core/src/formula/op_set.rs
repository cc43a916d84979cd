//! Sets of operators.

use super::{OPERATORS, Op};
use crate::{Error, Result, error::suggest};

/// The operators that a search may use. Leaves and negation are always in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OpSet(u64);

impl OpSet {
    /// Every operator of the table.
    pub const ALL: Self =
        Self((((1 << OPERATORS.len()) - 1) << OPERATORS[0].op as u32) | ((1 << Op::Unary1 as u32) - 1));

    /// These operators.
    pub fn of(ops: impl IntoIterator<Item = Op>) -> Self {
        let always = [Op::Input, Op::Constant, Op::Parameter, Op::Neg];
        Self(ops.into_iter().chain(always).fold(0, |bits, op| bits | 1 << op as u32))
    }

    /// The operators with these names.
    pub fn named(names: &[impl AsRef<str>]) -> Result<Self> {
        let find = |name: &str| {
            Op::named(name).ok_or_else(|| {
                let hint = suggest(name, OPERATORS.iter().map(|row| row.name));
                Error::Option(format!("unknown operator '{name}': {hint}"))
            })
        };
        Ok(Self::of(names.iter().map(|name| find(name.as_ref())).collect::<Result<Vec<_>>>()?))
    }

    /// Whether it holds `op`.
    #[inline]
    pub fn has(self, op: Op) -> bool {
        self.0 >> op as u32 & 1 == 1
    }

    /// Its operators other than negation, in table order.
    pub fn iter(self) -> impl Iterator<Item = Op> {
        OPERATORS.iter().map(|row| row.op).chain(Op::DEFINED).filter(move |&op| self.has(op) && op != Op::Neg)
    }
}
