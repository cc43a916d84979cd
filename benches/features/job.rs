//! The Rust column of `python benches/features`: it prints the seconds that the job in its argument takes.

use std::hint::black_box;
use std::time::Instant;

use eqsift_core::evolution::{Budget, Strategy, Threads, evolve};
use eqsift_core::formula::{Formula, Layout};
use eqsift_core::regression::{Fit, Options, Table};
use eqsift_core::rules::RuleProblem;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Job {
    /// A file of float64 columns: the inputs, the target, and maybe the weights.
    Fit {
        file: String,
        rows: usize,
        names: Vec<String>,
        options: Box<Options>,
    },
    Predict {
        file: String,
        rows: usize,
        names: Vec<String>,
        formula: String,
    },
    Multiplexer {
        address_bits: u32,
        budget: Budget,
    },
}

fn columns(file: &str, rows: usize) -> std::io::Result<Vec<Vec<f64>>> {
    let bytes = std::fs::read(file)?;
    let values: Vec<f64> = bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect();
    Ok(values.chunks(rows).map(<[f64]>::to_vec).collect())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(job) = std::env::args().nth(1).filter(|job| job.starts_with('{')) else { return Ok(()) };
    let began = match serde_json::from_str(&job)? {
        Job::Fit { file, rows, names, options } => {
            let mut inputs = columns(&file, rows)?;
            let mut others = inputs.split_off(names.len()).into_iter();
            let began = Instant::now();
            let table = Table::new(inputs, others.next().unwrap_or_default(), others.next(), names)?;
            black_box(Fit::new(table, *options)?.run());
            began
        }
        Job::Predict { file, rows, names, formula } => {
            let (columns, formula) = (columns(&file, rows)?, Formula::parse(&formula, &names)?);
            let inputs: Vec<&[f64]> = columns[..names.len()].iter().map(Vec::as_slice).collect();
            let began = Instant::now();
            black_box(
                formula.evaluate_table(Layout::Columns(&inputs), true, 1, &mut vec![0.0; rows]).is_ok(),
            );
            began
        }
        Job::Multiplexer { address_bits, budget } => {
            let problem = RuleProblem::multiplexer(address_bits, Default::default())?;
            let (strategy, began) = (Strategy::new(None, None, &Default::default())?, Instant::now());
            let found = evolve(&problem, &strategy, budget, 0, &Threads::new(1)?, &|| false)?;
            black_box(found.best.map(|(mut rules, _)| problem.prune(&mut rules)));
            began
        }
    };
    println!("{}", began.elapsed().as_secs_f64());
    Ok(())
}
