//! The forms that the simplifier reaches.

use eqsift_core::formula::{Algebra, Formula, OpSet};

/// `a`, `b` and `c` are positive, and `x` and `y` have either sign.
fn simplified(text: &str, operators: OpSet) -> String {
    let names = ["a", "b", "c", "x", "y"].map(String::from);
    let nodes =
        Algebra { lowest: &[0.5; 3], operators }.simplify(Formula::parse(text, &names).unwrap().nodes());
    Formula::try_from(nodes).unwrap().text(&names)
}

#[test]
fn known_forms_get_shorter() {
    for (text, expected) in [
        ("x*y/x + 0*a", "y"),
        ("(((exp(x))**2)**2)**2", "exp(8*x)"),
        ("exp(2*log(a) + x)", "a**2*exp(x)"),
        ("a*x + a*y", "a*(x + y)"),
        ("7.31*a + 7.31*b", "7.31*(a + b)"),
        ("a**2*b**2/c**2", "(a*b/c)**2"),
        ("x**2 - 2*x*y + y**2", "(x - y)**2"),
        ("(a - b)*(a + b)", "a**2 - b**2"),
        ("(x - y)**2 + (x + y)**2", "2*(x**2 + y**2)"),
        ("log(a) - log(b)", "log(a/b)"),
        ("log((a/b)**0.37)", "0.37*log(a/b)"),
        ("sqrt(exp(x)**y)", "exp(x*y/2)"),
        ("sin(x + pi/2)", "cos(x)"),
        ("sin(-x)*cos(-y)", "-sin(x)*cos(y)"),
        ("a*(1/(4*pi))/b", "a/(4*pi*b)"),
        ("sqrt(a**2*b)", "a*sqrt(b)"),
        ("max(0, 2.6*x - 1.3)", "2.6*max(x - 0.5, 0)"),
        ("min(min(x, 3), 2)", "min(x, 2)"),
        ("max(a, 0) + min(x, x + 1)", "a + x"),
        ("abs(max(x, 0))", "max(x, 0)"),
        ("step(3.7*a*x) + step(a)", "step(x) + 1"),
        ("1.7*mod(2*x, 6)", "3.4*mod(x, 3)"),
        ("cosh(-x)*sinh(-y)", "-sinh(y)*cosh(x)"),
    ] {
        assert_eq!(simplified(text, OpSet::ALL), expected, "from {text}");
    }
}

#[test]
fn a_root_keeps_the_sign_that_it_may_need() {
    for text in ["sqrt(x**2)", "sqrt(x*y)", "log(x**2)"] {
        assert_eq!(simplified(text, OpSet::ALL), text);
    }
}

#[test]
fn powers_are_written_with_the_operators_allowed() {
    let arithmetic = OpSet::named(&["+", "-", "*", "/"]).unwrap();
    assert_eq!(simplified("x**3/y**2", arithmetic), "x*x*x/(y*y)");
    assert_eq!(simplified("a**1.5", OpSet::named(&["*", "sqrt"]).unwrap()), "a*sqrt(a)");
}
