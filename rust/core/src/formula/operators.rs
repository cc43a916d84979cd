//! The one table of operators: name, cost, unit rule, kernel, derivatives and spellings.

use fearless_simd::prelude::*;
use serde::{Deserialize, Serialize};

use crate::simd::Real;

/// What an operator asks of the units of its arguments, and gives in return.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum UnitRule {
    /// All arguments and the result share one unit.
    Same,
    /// The units multiply.
    Product,
    /// The units divide.
    Quotient,
    /// The unit is raised to this power.
    Raised(f64),
    /// The unit is raised to the second argument, which must then be a number.
    Power,
    /// Arguments and result have no unit.
    Dimensionless,
    /// The argument has any unit, and the result none.
    Sign,
}

/// One row of the table. In a spelling, `{0}` and `{1}` stand for the arguments, which the exporters put in
/// brackets where the signs next to them call for it.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Operator {
    /// Its code in a tree.
    pub op: Op,
    /// Its name in `operators=` and, for a function, in text.
    pub name: &'static str,
    /// Other names that text and options may use.
    pub aliases: &'static [&'static str],
    /// How many arguments it takes.
    pub arity: usize,
    /// What it adds to a formula's complexity.
    pub cost: u32,
    /// Its rule for units.
    pub units: UnitRule,
    /// In Python, with `xp` an array namespace and `special` its module of special functions.
    pub python: &'static str,
    /// In C99.
    pub c: &'static str,
    /// In a spreadsheet.
    pub excel: &'static str,
    /// In SymPy.
    pub sympy: &'static str,
}

macro_rules! operators {
    (
        ($simd:ident, $T:ident, $a:ident, $b:ident, $v:ident, $number:ident)
        $($op:ident $name:literal $aliases:expr, cost $cost:literal, units $units:expr,
          value $value:expr, slopes [$($slope:expr),+],
          python $python:literal, c $c:literal, excel $excel:literal, sympy $sympy:literal;)*
    ) => {
        /// The kind of a node: a leaf or an operator.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Op {
            /// A column of the table.
            Input,
            /// A number that fitting leaves alone.
            Constant,
            /// A number to fit.
            Parameter,
            // The user's own operators, which `Definitions` writes out.
            #[doc(hidden)] Unary1,
            #[doc(hidden)] Unary2,
            #[doc(hidden)] Unary3,
            #[doc(hidden)] Unary4,
            #[doc(hidden)] Unary5,
            #[doc(hidden)] Unary6,
            #[doc(hidden)] Binary1,
            #[doc(hidden)] Binary2,
            #[doc(hidden)] Binary3,
            #[doc(hidden)] Binary4,
            $(#[doc = concat!("`", $name, "`")] $op,)*
        }

        /// Every operator, in the order of [`Op`].
        pub const OPERATORS: &[Operator] = {
            use UnitRule::*;
            &[$(Operator {
                op: Op::$op, name: $name, aliases: &$aliases, arity: [$(stringify!($slope)),+].len(), cost: $cost,
                units: $units, python: $python, c: $c, excel: $excel, sympy: $sympy,
            },)*]
        };

        impl Op {
            /// The operator's value on one vector. A unary one ignores the second.
            #[inline(always)]
            #[allow(unused_variables)]
            pub fn on_lanes<S: Simd, $T: Real>(self, $simd: S, $a: $T::Native<S>, $b: $T::Native<S>) -> $T::Native<S> {
                macro_rules! $number { ($x:expr) => { <$T::Native<S>>::splat($simd, $T::of($x)) } }
                match self {
                    $(Op::$op => $value,)*
                    _ => $number!(f64::NAN),
                }
            }
        }

        /// Applies an operator to whole vectors. A unary one ignores `second`.
        #[inline(always)]
        #[allow(unused_variables)]
        pub(super) fn apply<S: Simd, $T: Real>($simd: S, op: Op, first: &[$T], second: &[$T], out: &mut [$T]) {
            macro_rules! $number { ($x:expr) => { <$T::Native<S>>::splat($simd, $T::of($x)) } }
            match op {
                $(Op::$op => kernel::<S, { Op::$op.is_long() }>($simd, #[inline(always)] move || {
                    let lanes = <$T::Native<S>>::LEN;
                    let arguments = first.chunks_exact(lanes).zip(second.chunks_exact(lanes));
                    for (out, (first, second)) in out.chunks_exact_mut(lanes).zip(arguments) {
                        let $a = <$T::Native<S>>::from_slice($simd, first);
                        let $b = <$T::Native<S>>::from_slice($simd, second);
                        $value.store_slice(out);
                    }
                }),)*
                _ => out.fill($T::of(f64::NAN)),
            }
        }

        /// Writes `adjoint` times the operator's slope in one argument, given its arguments and its value.
        #[inline(always)]
        #[allow(unused_variables, unused_assignments)]
        pub(super) fn chain<S: Simd, $T: Real>(
            $simd: S, op: Op, argument: usize, [first, second, value, adjoint]: [&[$T]; 4], out: &mut [$T],
        ) {
            macro_rules! $number { ($x:expr) => { <$T::Native<S>>::splat($simd, $T::of($x)) } }
            match op {
                $(Op::$op => kernel::<S, { Op::$op.is_long() }>($simd, #[inline(always)] move || {
                    let lanes = <$T::Native<S>>::LEN;
                    let arguments = first.chunks_exact(lanes).zip(second.chunks_exact(lanes));
                    let results = value.chunks_exact(lanes).zip(adjoint.chunks_exact(lanes));
                    let rows = out.chunks_exact_mut(lanes).zip(arguments.zip(results));
                    let mut position = 0;
                    $(
                        if position == argument {
                            for (out, ((first, second), (value, adjoint))) in rows {
                                let $a = <$T::Native<S>>::from_slice($simd, first);
                                let $b = <$T::Native<S>>::from_slice($simd, second);
                                let $v = <$T::Native<S>>::from_slice($simd, value);
                                (<$T::Native<S>>::from_slice($simd, adjoint) * $slope).store_slice(out);
                            }
                            return;
                        }
                        position += 1;
                    )+
                }),)*
                _ => unreachable!("only an operator of the table has a slope"),
            }
        }
    };
}

// Checkpoints store an operator by its place here, so a new one goes last.
// `a` and `b` are the arguments, `v` is the value, and `n!` makes a vector of one number.
operators! {
    (s, T, a, b, v, n)
    Add "+" ["add"], cost 1, units Same, value a + b, slopes [n!(1.0), n!(1.0)],
        python "{0} + {1}", c "{0} + {1}", excel "{0}+{1}", sympy "{0} + {1}";
    Sub "-" ["sub"], cost 1, units Same, value a - b, slopes [n!(1.0), n!(-1.0)],
        python "{0} - {1}", c "{0} - {1}", excel "{0}-{1}", sympy "{0} - {1}";
    Mul "*" ["mul"], cost 1, units Product, value a * b, slopes [b, a],
        python "{0} * {1}", c "{0} * {1}", excel "{0}*{1}", sympy "{0} * {1}";
    Div "/" ["div"], cost 1, units Quotient, value a / b, slopes [n!(1.0) / b, -v / b],
        python "{0} / {1}", c "{0} / {1}", excel "{0}/{1}", sympy "{0} / {1}";
    Pow "pow" ["**", "^", "power"], cost 1, units Power, value power::<S, T>(s, a, b),
        slopes [unless_zero::<S, T>(s, a, b * v / a), unless_zero::<S, T>(s, a, v * T::log(s, a))],
        python "{0} ** {1}", c "pow({0}, {1})", excel "POWER({0},{1})", sympy "{0} ** {1}";
    Neg "neg" [], cost 1, units Same, value -a, slopes [n!(-1.0)],
        python "-{0}", c "-{0}", excel "-{0}", sympy "-{0}";
    Square "square" [], cost 1, units Raised(2.0), value a * a, slopes [a + a],
        python "{0} ** 2", c "pow({0}, 2)", excel "POWER({0},2)", sympy "{0} ** 2";
    Sqrt "sqrt" [], cost 1, units Raised(0.5), value a.sqrt(), slopes [unless_zero::<S, T>(s, a, n!(0.5) / v)],
        python "xp.sqrt({0})", c "sqrt({0})", excel "SQRT({0})", sympy "sqrt({0})";
    // A finite slope where it overflows gives `1/(1 + exp(u))` the slope 0, not 0 times infinity.
    Exp "exp" [], cost 2, units Dimensionless, value T::exp(s, a),
        slopes [v.simd_gt(n!(f64::MAX)).select(n!(f64::MAX), v)],
        python "xp.exp({0})", c "exp({0})", excel "EXP({0})", sympy "exp({0})";
    Log "log" ["ln"], cost 2, units Dimensionless, value T::log(s, a), slopes [n!(1.0) / a],
        python "xp.log({0})", c "log({0})", excel "LN({0})", sympy "log({0})";
    Sin "sin" [], cost 2, units Dimensionless, value T::sin(s, a), slopes [T::cos(s, a)],
        python "xp.sin({0})", c "sin({0})", excel "SIN({0})", sympy "sin({0})";
    Cos "cos" [], cost 2, units Dimensionless, value T::cos(s, a), slopes [-T::sin(s, a)],
        python "xp.cos({0})", c "cos({0})", excel "COS({0})", sympy "cos({0})";
    Tan "tan" [], cost 3, units Dimensionless, value T::tan(s, a), slopes [n!(1.0) + v * v],
        python "xp.tan({0})", c "tan({0})", excel "TAN({0})", sympy "tan({0})";
    Tanh "tanh" [], cost 3, units Dimensionless, value T::tanh(s, a), slopes [n!(1.0) - v * v],
        python "xp.tanh({0})", c "tanh({0})", excel "TANH({0})", sympy "tanh({0})";
    Abs "abs" [], cost 2, units Same, value a.abs(), slopes [n!(1.0).copysign(a)],
        python "xp.abs({0})", c "fabs({0})", excel "ABS({0})", sympy "Abs({0})";
    Asin "asin" ["arcsin"], cost 3, units Dimensionless, value T::asin(s, a),
        slopes [n!(1.0) / (n!(1.0) - a * a).sqrt()],
        python "xp.asin({0})", c "asin({0})", excel "ASIN({0})", sympy "asin({0})";
    Acos "acos" ["arccos"], cost 3, units Dimensionless, value T::acos(s, a),
        slopes [n!(-1.0) / (n!(1.0) - a * a).sqrt()],
        python "xp.acos({0})", c "acos({0})", excel "ACOS({0})", sympy "acos({0})";
    Atan "atan" ["arctan"], cost 3, units Dimensionless, value T::atan(s, a), slopes [n!(1.0) / (n!(1.0) + a * a)],
        python "xp.atan({0})", c "atan({0})", excel "ATAN({0})", sympy "atan({0})";
    // A comparison with NaN is false, so each of these says what NaN gives; vector min and max can swallow it.
    Min "min" ["minimum"], cost 2, units Same, value (a.simd_le(b) | a.is_nan()).select(a, b),
        slopes [a.simd_le(b).select(n!(1.0), n!(0.0)), a.simd_le(b).select(n!(0.0), n!(1.0))],
        python "xp.minimum({0}, {1})", c "fmin({0}, {1})", excel "MIN({0},{1})", sympy "Min({0}, {1})";
    Max "max" ["maximum"], cost 2, units Same, value (a.simd_ge(b) | a.is_nan()).select(a, b),
        slopes [a.simd_ge(b).select(n!(1.0), n!(0.0)), a.simd_ge(b).select(n!(0.0), n!(1.0))],
        python "xp.maximum({0}, {1})", c "fmax({0}, {1})", excel "MAX({0},{1})", sympy "Max({0}, {1})";
    Step "step" [], cost 3, units Sign, value a.is_nan().select(a, a.simd_gt(n!(0.0)).select(n!(1.0), n!(0.0))),
        slopes [n!(0.0)],
        python "xp.floor((xp.sign({0}) + 1) / 2)", c "({0} > 0 ? 1.0 : 0.0)", excel "IF({0}>0,1,0)",
        sympy "Heaviside({0}, 0)";
    Erf "erf" [], cost 3, units Dimensionless, value T::erf(s, a),
        slopes [n!(std::f64::consts::FRAC_2_SQRT_PI) * T::exp(s, -a * a)],
        python "special.erf({0})", c "erf({0})", excel "ERF({0})", sympy "erf({0})";
    Logistic "logistic" ["sigmoid", "expit"], cost 3, units Dimensionless, value T::logistic(s, a),
        slopes [v * (n!(1.0) - v)],
        python "special.expit({0})", c "1 / (1 + exp(-{0}))", excel "1/(1+EXP(MIN(-{0},709)))",
        sympy "1 / (1 + exp(-{0}))";
    Mod "mod" ["%"], cost 3, units Same, value modulo::<S, T>(s, a, b), slopes [n!(1.0), ((v - a) / b).round_ties_even()],
        python "xp.remainder({0}, {1})", c "floored_mod({0}, {1})", excel "MOD({0},{1})", sympy "Mod({0}, {1})";
    Floor "floor" [], cost 3, units Dimensionless, value a.floor(), slopes [n!(0.0)],
        python "xp.floor({0})", c "floor({0})", excel "INT({0})", sympy "floor({0})";
    Gamma "gamma" ["factorial"], cost 3, units Dimensionless, value each_lane::<S, T>(s, a, libm::tgamma),
        slopes [v * each_lane::<S, T>(s, a, digamma)],
        python "gamma_function({0})", c "tgamma({0})", excel "GAMMA({0})", sympy "gamma({0})";
    Sinh "sinh" [], cost 3, units Dimensionless, value T::sinh(s, a), slopes [T::cosh(s, a)],
        python "xp.sinh({0})", c "sinh({0})", excel "SINH({0})", sympy "sinh({0})";
    Cosh "cosh" [], cost 3, units Dimensionless, value T::cosh(s, a), slopes [T::sinh(s, a)],
        python "xp.cosh({0})", c "cosh({0})", excel "COSH({0})", sympy "cosh({0})";
}

/// Runs a short kernel in place, and a long one as a function of its own, which compiles many times faster.
#[inline(always)]
fn kernel<S: Simd, const IS_LONG: bool>(simd: S, body: impl FnOnce()) {
    #[inline(never)]
    fn apart<S: Simd>(simd: S, body: impl FnOnce()) {
        simd.vectorize(body);
    }
    if IS_LONG { apart(simd, body) } else { body() }
}

/// `exp(b*log|a|)` with the signs and special cases of `pow`. The library's own kernel is slower than scalar code.
#[inline(always)]
fn power<S: Simd, T: Real>(simd: S, a: T::Native<S>, b: T::Native<S>) -> T::Native<S> {
    let (zero, one) = (T::of(0.0), <T::Native<S>>::splat(simd, T::of(1.0)));
    let size = a.abs().simd_eq(one).select(one, T::exp(simd, b * T::log(simd, a.abs())));
    let (whole, half) = (b.trunc().simd_eq(b), b * T::of(0.5));
    let signed = (whole & !half.trunc().simd_eq(half)).select(size.copysign(a), size);
    let real = (a.simd_lt(zero) & a.is_finite() & !whole).select(one * T::of(f64::NAN), signed);
    b.simd_eq(zero).select(one, real)
}

/// The remainder with the sign of `b`, exactly as Python's `%` gives it.
#[inline(always)]
fn modulo<S: Simd, T: Real>(simd: S, a: T::Native<S>, b: T::Native<S>) -> T::Native<S> {
    SimdBase::from_fn(simd, |lane| {
        let (a, b) = (a[lane].widen(), b[lane].widen());
        let rest = a % b;
        T::of(if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest })
    })
}

#[inline(always)]
fn each_lane<S: Simd, T: Real>(simd: S, a: T::Native<S>, function: fn(f64) -> f64) -> T::Native<S> {
    SimdBase::from_fn(simd, |lane| T::of(function(a[lane].widen())))
}

/// The slope of `log(gamma(x))`: reflected to positive `x`, raised by recurrence, and then Stirling's series.
pub(super) fn digamma(mut x: f64) -> f64 {
    if x < 0.0 {
        return digamma(1.0 - x) - std::f64::consts::PI / libm::tan(std::f64::consts::PI * x.fract());
    }
    let mut sum = 0.0;
    while x < 12.0 {
        sum -= 1.0 / x;
        x += 1.0;
    }
    let terms = [1.0 / 132.0, -1.0 / 240.0, 1.0 / 252.0, -1.0 / 120.0, 1.0 / 12.0];
    sum + libm::log(x) - 0.5 / x - terms.iter().fold(0.0, |series, term| (series + term) / (x * x))
}

/// A row at zero stays there however the constants move, so its slope is zero and not 0/0.
#[inline(always)]
fn unless_zero<S: Simd, T: Real>(simd: S, base: T::Native<S>, slope: T::Native<S>) -> T::Native<S> {
    let zero = <T::Native<S>>::splat(simd, T::of(0.0));
    base.simd_eq(zero).select(zero, slope)
}

const FIRST_ROW: usize = OPERATORS[0].op as usize;
const KINDS: usize = FIRST_ROW + OPERATORS.len();

/// Arity and cost by code, packed so that the search's inner loops touch one cache line.
const ARITY_AND_COST: [(u8, u8); KINDS] = {
    let mut table = [(0, 1); KINDS];
    table[Op::Parameter as usize].1 = 2;
    let mut code = Op::Unary1 as usize;
    while code < KINDS {
        table[code] = match code.checked_sub(FIRST_ROW) {
            Some(row) => (OPERATORS[row].arity as u8, OPERATORS[row].cost as u8),
            None => (if code < Op::Binary1 as usize { 1 } else { 2 }, 2),
        };
        code += 1;
    }
    table
};

impl Op {
    /// The codes for operators that the user defines.
    pub const DEFINED: [Self; 10] = [
        Self::Unary1,
        Self::Unary2,
        Self::Unary3,
        Self::Unary4,
        Self::Unary5,
        Self::Unary6,
        Self::Binary1,
        Self::Binary2,
        Self::Binary3,
        Self::Binary4,
    ];

    /// Whether it is one of [`Self::DEFINED`].
    #[inline]
    pub fn is_defined(self) -> bool {
        (Self::Unary1..=Self::Binary4).contains(&self)
    }

    /// Its row of the table. Leaves and the user's operators have none.
    pub fn operator(self) -> Option<&'static Operator> {
        (self as usize).checked_sub(FIRST_ROW).and_then(|row| OPERATORS.get(row))
    }

    const fn is_long(self) -> bool {
        matches!(self, Self::Pow) || ARITY_AND_COST[self as usize].1 > 1
    }

    /// The operator with this name or alias.
    pub fn named(name: &str) -> Option<Self> {
        OPERATORS.iter().find(|row| row.name == name || row.aliases.contains(&name)).map(|row| row.op)
    }

    /// How many arguments it takes.
    #[inline]
    pub fn arity(self) -> usize {
        ARITY_AND_COST[self as usize].0.into()
    }

    /// What it adds to a formula's complexity. A fitted number costs more than a simple one.
    #[inline]
    pub fn cost(self) -> u32 {
        ARITY_AND_COST[self as usize].1.into()
    }
}
