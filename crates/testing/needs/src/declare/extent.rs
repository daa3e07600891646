//! Refuses declarations that go in a circle, or that would take too long to follow.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    check::{Checked, Fault},
    need::Need,
    needs::Needs,
    template::{Name, placeholders_in},
};

/// That one need or one scenario rests on. More would hardly fit among a scenario's bindings.
const MAX_NEEDS: usize = 100;
/// The steps, values, secrets and saved values of one need.
const MAX_ENTRIES: usize = 500;
const MAX_VALUE_DEPTH: usize = 32;
const MAX_VALUE_MEBIBYTES: usize = 1;

/// A need's name, and the name of one of its values.
type Key = (String, String);

/// What is known of the needs and values that have been checked.
pub(super) struct Extents<'n> {
    needs: &'n Needs,
    ancestors: BTreeMap<&'n str, BTreeSet<&'n str>>,
    values: BTreeMap<Key, ValueExtent>,
}

#[derive(Clone, Copy)]
struct ValueExtent {
    /// Of the longest chain of values that it rests on, itself included.
    depth: usize,
    /// Of all the templates that are read to fill it in.
    bytes: usize,
}

pub(super) fn require_few_entries(need: &Need) -> Checked {
    let of_steps: usize = need.all_steps().map(|(_, step)| 1 + step.saves().count()).sum();
    if of_steps + need.values.len() + need.secrets.len() > MAX_ENTRIES {
        return Err(Fault::new("", format!("a need has at most {MAX_ENTRIES} steps and values in all")));
    }
    Ok(())
}

pub(super) fn require_few_needs(count: usize) -> Checked {
    if count > MAX_NEEDS {
        return Err(Fault::new("needs", format!("it may rest on at most {MAX_NEEDS} needs, their parents included")));
    }
    Ok(())
}

impl<'n> Extents<'n> {
    pub fn new(needs: &'n Needs) -> Self {
        Self { needs, ancestors: BTreeMap::new(), values: BTreeMap::new() }
    }

    pub fn check_parents(&mut self, name: &'n str) -> Checked {
        let parents = &self.needs.get(name).parents;
        if let Some(unknown) = parents.iter().find(|parent| self.needs.find(parent).is_none()) {
            return Err(self.needs.unknown(unknown));
        }
        self.follow_parents(&mut vec![name])
    }

    /// `path` leads from a need to one of its ancestors.
    fn follow_parents(&mut self, path: &mut Vec<&'n str>) -> Checked {
        let needs = self.needs;
        let name = path[path.len() - 1];
        if self.ancestors.contains_key(name) {
            return Ok(());
        }
        require_few_needs(path.len() - 1)?;
        let mut ancestors = BTreeSet::new();
        // An ancestor that has an unknown need is blamed for it in its turn.
        for parent in needs.get(name).parents.iter().map(String::as_str).filter(|parent| needs.find(parent).is_some()) {
            let is_circle = path.contains(&parent);
            path.push(parent);
            if is_circle {
                return Err(Fault::new("needs", format!("the needs go in a circle: {}", path.join(" → "))));
            }
            self.follow_parents(path)?;
            path.pop();
            ancestors.insert(parent);
            ancestors.extend(&self.ancestors[parent]);
            require_few_needs(ancestors.len())?;
        }
        self.ancestors.insert(name, ancestors);
        Ok(())
    }

    pub fn check_values(&mut self, name: &str) -> Checked {
        let need = self.needs.get(name);
        for key in need.values.keys().chain(need.secrets.keys()) {
            self.follow_value(&mut vec![(name.into(), key.clone())])?;
        }
        Ok(())
    }

    /// `path` leads from a value to one that it rests on.
    fn follow_value(&mut self, path: &mut Vec<Key>) -> Result<ValueExtent, Fault> {
        let last = path[path.len() - 1].clone();
        if let Some(known) = self.values.get(&last) {
            return Ok(*known);
        }
        let template = self.needs.find(&last.0).and_then(|need| need.template(&last.1)).map_or("", String::as_str);
        let mut extent = ValueExtent { depth: 1, bytes: template.len() };
        for (name, _) in placeholders_in(template) {
            let Name::Value { need, key } = Name::parse(&name) else { continue };
            let fault = |problem: String| Fault::new(format!("${{{name}"), problem);
            let too_deep = || fault(format!("values nest at most {MAX_VALUE_DEPTH} deep"));
            let next = (if need == "self" { last.0.clone() } else { need.into() }, key.into());
            let is_circle = path.contains(&next);
            path.push(next);
            if is_circle {
                let keys: Vec<_> = path.iter().map(|(_, key)| key.as_str()).collect();
                return Err(fault(format!("its values go in a circle: {}", keys.join(" → "))));
            }
            if path.len() > MAX_VALUE_DEPTH {
                return Err(too_deep());
            }
            let inner = self.follow_value(path)?;
            path.pop();
            extent = ValueExtent { depth: extent.depth.max(inner.depth + 1), bytes: extent.bytes + inner.bytes };
            if extent.depth > MAX_VALUE_DEPTH {
                return Err(too_deep());
            }
            if extent.bytes > MAX_VALUE_MEBIBYTES << 20 {
                return Err(fault(format!("`{}` would hold over {MAX_VALUE_MEBIBYTES} MiB once filled in", last.1)));
            }
        }
        self.values.insert(last, extent);
        Ok(extent)
    }
}
