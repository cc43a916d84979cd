//! Checks a stored state before the search runs on it, since anyone can write a file with the right checksum.

use super::islands::{self, Workbench};
use super::rounds;
use super::tuned::Tuned;
use crate::formula::{Node, Op};
use crate::regression::prior::Template;
use crate::regression::select::{Entry, Front};
use crate::regression::task::Task;

/// Whether a tree reads only a task's columns and calls only its operators.
fn is_readable(task: &Task, nodes: &[Node], width: usize) -> bool {
    nodes.iter().all(|node| match node.op {
        Op::Input => (node.input as usize) < width,
        op => !op.is_defined() || task.prior.definitions.of(op).is_some(),
    })
}

fn is_sound_entry(task: &Task, template: &Template, entry: &Entry) -> bool {
    let nodes = entry.formula.nodes();
    is_readable(task, nodes, template.width)
        && template.holds(nodes)
        && (1..1 << 24).contains(&entry.complexity)
        && entry.noise.blunders <= task.data.table.rows().max(task.ranked_rows())
        && [entry.score, entry.cost, entry.rank, entry.noise.nats].iter().all(|nats| nats.abs() < 1e30)
}

fn is_sound_front(task: &Task, template: &Template, front: &Front) -> bool {
    front.is_whole(template.width) && front.all().all(|entry| is_sound_entry(task, template, entry))
}

/// Whether an entry is one for the user's own table, on whose rows it is finite.
fn is_users(task: &Task, entry: &Entry) -> bool {
    let (nodes, rows) = (entry.formula.nodes(), task.data.searched());
    is_sound_entry(task, &task.prior.template, entry)
        && task.prior.admits(nodes)
        && task.optimizer().values(nodes, &rows.inputs).iter().all(|value| value.is_finite())
}

impl Tuned {
    /// Goes on from a stored state, unless it cannot be one of this search. Says whether it did.
    pub fn restore(&mut self, islands: &islands::State, state: Option<&rounds::State>) -> bool {
        let (task, front) = (&*self.task, state.map_or(&islands.front, |state| &state.front));
        if !(front.is_whole(task.prior.template.width) && front.all().all(|entry| is_users(task, entry))) {
            return false;
        }
        let working = match (&self.rounds, state) {
            (None, None) => self.task.clone(),
            (Some(rounds), Some(state)) if rounds.accepts(state) && is_users(task, &state.anchor) => {
                let mut waiting = state.waiting.iter().zip(&rounds.projections);
                if !waiting.all(|(front, projection)| {
                    let template = Template::free(projection.columns.len().max(1));
                    *front == Front::default() || is_sound_front(task, &template, front)
                }) {
                    return false;
                }
                rounds.working_task(state).0
            }
            _ => return false,
        };
        let (template, samples) = (&working.prior.template, working.data.searched_rows.len());
        let is_sound = is_sound_front(&working, template, &islands.front)
            && islands.search.is_sound(samples, &self.islands.settings, |model| {
                model.is_sound(|nodes| is_readable(&working, nodes, template.width))
            });
        if is_sound {
            self.islands.restore(islands);
            self.islands.bench = Workbench::new(working, &self.islands.settings);
            self.rounds.iter_mut().zip(state).for_each(|(rounds, state)| rounds.state = state.clone());
        }
        is_sound
    }
}
