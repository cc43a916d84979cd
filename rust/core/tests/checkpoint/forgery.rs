//! Checkpoints to tamper with, and what must hold of each result. The fuzz target shares it.

use eqsift_core::regression::{Fit, Options, Snapshot, Table};

/// The options of each way to search, and a file of theirs in format 1.
pub const METHODS: [(&str, &[u8]); 3] = [
    (r#"{"islands": 1}"#, include_bytes!("../../../../tests/data/checkpoint-v1-tuned.ckpt")),
    (
        r#"{"islands": 1, "template": "k*a + f(a)", "loss": "huber"}"#,
        include_bytes!("../../../../tests/data/checkpoint-v1-guided.ckpt"),
    ),
    (r#"{"preset": "schmidt-lipson"}"#, include_bytes!("../../../../tests/data/checkpoint-v1-preset.ckpt")),
];

pub fn fit(options: &str, rows: u32, earlier_loss: Option<&str>) -> Fit {
    let a: Vec<f64> = (1..=rows).map(f64::from).collect();
    let target = a.iter().map(|a| a * a + a * 37.0 % 11.0).collect();
    let earlier_loss = earlier_loss.map(String::from);
    let options = Options { threads: Some(1), earlier_loss, ..Options::from_json(options).unwrap() };
    Fit::new(Table::new(vec![a], target, None, vec!["a".into()]).unwrap(), options).unwrap()
}

/// A real checkpoint, without its header.
pub struct Original {
    options: &'static str,
    rows: u32,
    version: u32,
    pub body: Vec<u8>,
}

/// Each method's, in format 1 and in today's. Today's have enough rows for predictors.
pub fn originals() -> Vec<Original> {
    let header = Snapshot::seal(1, &[]).len();
    let both = |(options, old): (&'static str, &[u8])| {
        let mut fit = fit(options, 70, None);
        (0..4).for_each(|_| _ = fit.advance());
        [
            Original { options, rows: 40, version: 1, body: old[header..].to_vec() },
            Original { options, rows: 70, version: 2, body: fit.snapshot().to_bytes().split_off(header) },
        ]
    };
    METHODS.into_iter().flat_map(both).collect()
}

impl Original {
    /// Seals another body and searches on from it. False if it is refused.
    pub fn resumes_with(&self, body: &[u8]) -> bool {
        let Ok(snapshot) = Snapshot::read(&Snapshot::seal(self.version, body)[..]) else { return false };
        let mut fit = fit(self.options, self.rows, (self.version == 1).then_some("squared"));
        if fit.extend(&snapshot).is_err() {
            return false;
        }
        fit.advance();
        let (progress, outcome) = (fit.progress(), fit.finish());
        assert!(progress.pick < progress.front.len() && outcome.front[outcome.pick].rmse.is_finite());
        let members = outcome.front.iter().chain(outcome.history.iter().map(|step| &step.pick));
        members.for_each(|member| assert!(!member.formula.text(&["a".into()]).is_empty()));
        Snapshot::read(&fit.snapshot().to_bytes()[..]).expect("what it writes can be read");
        true
    }
}
