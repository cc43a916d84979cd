//! Lets a caller change any number in a group of settings by name.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Settings;
use crate::error::suggest;
use crate::{Error, Result, read_options};

/// `base` with the values that `changes` names. A nested group keeps the values that are not named.
pub fn overridden<T: Serialize + DeserializeOwned>(base: &T, changes: &Map<String, Value>) -> Result<T> {
    let mut merged = serde_json::to_value(base).expect("settings are plain data");
    for (name, change) in changes {
        // One change at a time, so that a value of the wrong type can be named.
        merge(&mut merged, name, change)?;
        read_options::<T>(&merged, |_| format!("setting '{name}'"))?;
    }
    Ok(T::deserialize(&merged).expect("each change was checked"))
}

fn merge(group: &mut Value, name: &str, change: &Value) -> Result<()> {
    let Some(slot) = group.get_mut(name) else {
        let known = group.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
        return Err(Error::Option(format!("unknown setting '{name}': {}", suggest(name, known))));
    };
    match change.as_object().filter(|_| slot.is_object()) {
        Some(changes) => changes.iter().try_for_each(|(name, change)| merge(slot, name, change))?,
        None => slot.clone_from(change),
    }
    Ok(())
}

impl Settings {
    /// Refuses numbers that a search cannot run with.
    pub fn check(&self) -> Result<()> {
        let (predictors, layers) = (&self.predictors, self.layers.clone().unwrap_or_default());
        let ranges = [
            ("subset_size", self.subset_size as f64, 1.0, 1e6),
            ("scored_share", self.scored_share, 0.0, 1.0),
            ("islands", self.islands as f64, 1.0, 1e4),
            ("population", self.population as f64, 2.0, 1e6),
            ("crossover", self.crossover, 0.0, 1.0),
            ("mutation", self.mutation, 0.0, 1.0),
            ("brood", self.brood as f64, 1.0, 1e6),
            ("patience", self.patience.map_or(1.0, f64::from), 1.0, 1e9),
            ("epoch_evaluations", self.epoch_evaluations as f64, 1.0, 1e12),
            ("predictors.population", predictors.population as f64, 1.0, 1e4),
            ("predictors.trainers", predictors.trainers as f64, 1.0, 1e4),
            ("predictors.effort", predictors.effort, 0.0, 0.99),
            ("predictors.crossover", predictors.crossover, 0.0, 1.0),
            ("predictors.mutation", predictors.mutation, 0.0, 1.0),
            ("layers.growth", layers.growth as f64, 2.0, 1e6),
            ("layers.doubt", layers.doubt, 0.0, 1e9),
            ("layers.certainty", layers.certainty, 0.0, 1e9),
        ];
        match ranges.into_iter().find(|&(_, value, low, high)| !(low..=high).contains(&value)) {
            Some((name, value, low, high)) => {
                Err(Error::Option(format!("{name} must be from {low} to {high}, not {value}")))
            }
            None => Ok(()),
        }
    }
}
