//! The one final refit: from a front to the members that the user gets, fitted and measured on every row.

use std::time::{Duration, Instant};

use crate::evolution::Threads;
use crate::formula::Node;
use crate::regression::clock::has_passed;
use crate::regression::data::Data;
use crate::regression::noise::{Family, Smoothness};
use crate::regression::optimize::{Effort, Objective, Optimizer, Unknowns, starts};
use crate::regression::select::{Entry, Front, Polisher};
use crate::regression::summary::{self, Reporter};
use crate::regression::task::Task;
use crate::regression::{Alternative, Member, Summary};

/// A longer formula is shown only if it lowers the loss by this share.
const VISIBLE_GAIN: f64 = 1e-3;
/// A template's constants are the result itself, and may be compared with certified values.
const CURVE_FIT: Effort = Effort { passes: 300, tolerance: 1e-17, ..Effort::FROM_AFAR };
const SMALL_TABLE: Effort = Effort { passes: 60, tolerance: 1e-13, projects: false, stages: [0, 6] };
/// The searched rows have brought a formula close, and each pass is slow.
const LARGE_TABLE: Effort = Effort { passes: 8, tolerance: 1e-9, projects: false, stages: [1, 1] };
/// An isolated row is no blunder if fitting it too costs the others fewer nats than this.
const ISOLATED_ROW_NATS: f64 = 10.0;

/// What the user gets of a front.
#[derive(Debug, Default)]
pub struct Results {
    pub members: Vec<Member>,
    pub summaries: Vec<Summary>,
    pub pick: usize,
    pub alternatives: Vec<Alternative>,
    pub outliers: Vec<u32>,
}

/// The seconds that one node of a formula takes on one row, in a pass of a fit.
pub fn pace(task: &Task, entry: &Entry) -> f64 {
    let (nodes, rows, mut optimizer) = (entry.formula.nodes(), task.data.quick(), task.optimizer());
    let timed = |_| {
        let began = Instant::now();
        optimizer.measure(nodes, &Unknowns::of(nodes), Objective { loss: &task.likelihood.loss, rows });
        began.elapsed().as_secs_f64()
    };
    (0..2).map(timed).fold(f64::MAX, f64::min) / ((nodes.len() + 4) * rows.count()) as f64
}

/// About how many nodes on how many rows [`results`] takes.
pub fn node_rows(task: &Task, front: &Front) -> f64 {
    let passes = if task.likelihood.loss.smoothness == Smoothness::Quadratic { 4 } else { 16 };
    let nodes: usize = front.all().map(|entry| entry.formula.nodes().len() + 4).sum();
    (nodes * (passes * task.data.table.rows() + 30 * task.data.quick().count())) as f64
}

/// Refits and measures a front on every row, the pick first. After the deadline formulas keep the constants of the
/// searched rows, and those farthest from the pick are left out.
pub fn results(task: &Task, front: &Front, threads: &Threads, deadline: Option<Instant>) -> Results {
    let mut entries: Vec<&Entry> = front.contenders().iter().collect();
    let contenders = entries.len();
    entries.extend(front.entries().iter().filter(|entry| !front.contenders().contains(entry)));
    entries[contenders..].sort_by(|a, b| a.score.total_cmp(&b.score));
    // A formula that is not finite on some unsearched row cannot be the pick.
    let found = entries.iter().enumerate().find_map(|(index, entry)| Some((index, outliers(task, entry)?)));
    let (first, outliers) = found.unwrap_or_default();
    let (entries, contenders) = (&entries[first..], contenders.saturating_sub(first).max(1));
    let kept = (!outliers.is_empty() || !task.data.isolated_rows.is_empty())
        .then(|| task.data.without(&outliers))
        .flatten();
    let data = kept.as_ref().unwrap_or(&task.data);
    // The pick and the simplest formula must still be measured when the time is up.
    let measuring =
        2.0 * pace(task, entries[0]) * (data.table.rows() * (entries[0].formula.nodes().len() + 8)) as f64;
    let end = deadline;
    let deadline = deadline
        .filter(|_| !data.is_small())
        .map(|end| end.checked_sub(Duration::from_secs_f64(measuring)).unwrap_or(end));
    let picked = refitted(task, data, entries[0], None, deadline);
    let reporter = Reporter::new(task, data, &picked);
    let threshold = reporter.huber_threshold();
    let simplest = entries.iter().map(|entry| entry.complexity).min();
    let finished = threads.map(&mut entries.iter().enumerate().collect::<Vec<_>>(), |&mut (index, entry)| {
        let nodes = match index {
            0 if threshold.is_none() => picked.clone(),
            1.. if has_passed(deadline) && Some(entry.complexity) != simplest => return None,
            _ => refitted(task, data, entry, threshold, deadline),
        };
        let (member, mut summary) = reporter.described(&nodes, entry, index == 0)?;
        if task.prior.template.holes.is_empty() {
            let (mut optimizer, errors) = (task.optimizer(), summary.constants.iter().map(|own| own.error));
            optimizer.deadline = end;
            let errors: Vec<f64> = errors.collect();
            summary.second_solution =
                summary::second_solution(task, data, &nodes, &entry.noise, &errors, &mut optimizer);
        }
        Some((member, summary))
    });
    let outliers = outliers.iter().map(|&row| task.users_row(row)).collect();
    let Some(pick) = finished[0].clone() else {
        return Results {
            members: summary::members_so_far(task, &entries[..1], entries[0]),
            outliers,
            ..Results::default()
        };
    };
    let odds = |(entry, both): (&&Entry, &Option<(Member, Summary)>)| {
        let (member, summary) = both.clone()?;
        Some(Alternative { member, summary, weight: (entries[0].score - entry.score).exp() })
    };
    let mut alternatives: Vec<Alternative> =
        entries.iter().zip(&finished).take(contenders).filter_map(odds).collect();
    let total: f64 = alternatives.iter().map(|alternative| alternative.weight).sum();
    alternatives.iter_mut().for_each(|alternative| alternative.weight /= total);

    let is_on_front = |(entry, _): &(&&Entry, _)| front.entries().contains(entry);
    let mut shown: Vec<_> =
        entries.iter().zip(finished).skip(1).filter(is_on_front).filter_map(|(_, both)| both).collect();
    shown.retain(|(member, _)| member.complexity != pick.0.complexity);
    shown.sort_by(|(a, _), (b, _)| a.complexity.cmp(&b.complexity).then(a.loss.total_cmp(&b.loss)));
    let position = shown.partition_point(|(member, _)| member.complexity < pick.0.complexity);
    shown.insert(position, pick);
    let key = |(member, summary): &(Member, Summary)| {
        (member.complexity, summary.validation_loss.unwrap_or(member.loss))
    };
    let (shown, pick) = visible(shown, position, key, true);
    let (members, summaries) = shown.into_iter().unzip();
    Results { members, summaries, pick, alternatives, outliers }
}

/// The members of a front that show a gain, with the pick always among them, and its new position.
/// `key` gives the complexity and the loss. Unless `prunes`, all stay.
pub fn visible<T>(
    members: Vec<T>,
    pick: usize,
    key: impl Fn(&T) -> (u32, f64),
    prunes: bool,
) -> (Vec<T>, usize) {
    let (picked_loss, mut last, mut shown, mut position) =
        (key(&members[pick]).1, (0, f64::INFINITY), Vec::new(), 0);
    for (index, member) in members.into_iter().enumerate() {
        let (complexity, loss) = key(&member);
        let is_gain = complexity > last.0
            && loss < last.1 - VISIBLE_GAIN * loss.abs()
            && (index > pick || loss > picked_loss);
        if index == pick {
            position = shown.len();
        }
        if index == pick || is_gain || !prunes {
            last = (complexity, loss);
            shown.push(member);
        }
    }
    (shown, position)
}

/// The rows that a pick sets aside, unless it is not finite on some other row.
fn outliers(task: &Task, pick: &Entry) -> Option<Vec<u32>> {
    let (data, nodes, mut optimizer) = (&task.data, pick.formula.nodes(), task.optimizer());
    let has_blunders = task.likelihood.is_auto() && pick.noise.blunders > 0;
    if (pick.is_exact && !task.likelihood.is_robust) || !(has_blunders || data.is_sampled()) {
        return Some(Vec::new());
    }
    let far = summary::far_rows(nodes, &pick.noise, data, &mut optimizer);
    let is_isolated = |row: &u32| data.isolated_rows.binary_search(row).is_ok();
    if far.iter().any(|(row, error)| !error.is_finite() && !is_isolated(row)) {
        return None;
    }
    let rows: Vec<u32> = far.into_iter().filter(|_| task.likelihood.is_auto()).map(|(row, _)| row).collect();
    let (isolated, others): (Vec<u32>, Vec<u32>) = rows.iter().copied().partition(is_isolated);
    if isolated.is_empty() || !data.is_small() || pick.noise.family != Family::Even {
        return Some(rows);
    }
    // The formula reaches far to get to such a row, so a small change of its constants may be all that is missing.
    let [with, without] = [&others, &rows].map(|left_out| {
        let rest = data.without(left_out)?;
        Some(
            optimizer.fit(&mut nodes.to_vec(), Objective::squares(&rest), Effort::FROM_AFAR).loss
                * rest.table.rows() as f64,
        )
    });
    let cost = data.searched_rows.len() as f64 / 2.0 * (with? / without?).ln();
    Some(if cost < ISOLATED_ROW_NATS * isolated.len() as f64 { others } else { rows })
}

/// An entry as it is best written, with its numbers at their optimum on all rows of `data`.
/// Huber's threshold follows its own errors unless one is given.
fn refitted(
    task: &Task,
    data: &Data,
    entry: &Entry,
    threshold: Option<f64>,
    deadline: Option<Instant>,
) -> Vec<Node> {
    let mut polisher = Polisher::new(task);
    let ((mut nodes, is_settled), has_constants) =
        (polisher.presented(entry), !task.prior.template.constants.is_empty());
    let optimizer: &mut Optimizer = &mut polisher.optimizer;
    (optimizer.deadline, optimizer.is_careful) = (deadline, has_constants);
    if !is_settled && !optimizer.is_late() {
        summary::with_objective(
            task,
            data,
            data,
            &nodes.clone(),
            &entry.noise,
            optimizer,
            |objective, optimizer| {
                let effort = match data.is_small() {
                    true if has_constants && objective.loss.smoothness == Smoothness::Quadratic => CURVE_FIT,
                    true if objective.loss.smoothness == Smoothness::Kinked => {
                        Effort { passes: 30, tolerance: 1e-9, ..SMALL_TABLE }
                    }
                    true => SMALL_TABLE,
                    false => LARGE_TABLE,
                };
                optimizer.width = threshold.unwrap_or(0.0);
                if threshold.is_some() {
                    optimizer.descend(&mut nodes, objective, effort)
                } else {
                    optimizer.fit(&mut nodes, objective, effort)
                };
            },
        );
    }
    if has_constants {
        starts::prefer_positive(&mut nodes, optimizer, data.quick());
    }
    nodes
}
