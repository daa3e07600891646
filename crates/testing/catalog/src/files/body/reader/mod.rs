//! Reads the lines of one chapter into prerequisites, steps and expectations.
//!
//! `state` holds what has been read so far. The files beside it each read one kind of line.

mod heading;
mod refusals;
mod state;
mod table;
mod text;

use readyproof_files::LineError;

pub(super) use self::state::Contents;
use self::state::Reader;
use super::{
    fields::Field,
    lines::{Kind, Line},
    survey,
};

pub(super) fn read(lines: &[Line]) -> Result<Contents, LineError> {
    let mut reader = Reader::new(lines);
    let unannounced_steps = if reader.has_steps_label { None } else { survey::unannounced_steps(lines) };
    let list_follows = lists_that_follow(lines);
    for (index, line) in lines.iter().enumerate() {
        if unannounced_steps == Some(index) {
            reader.open_unannounced_steps(line)?;
        }
        match &line.kind {
            Kind::Blank | Kind::Verbatim => reader.passage.push(line, line.source),
            Kind::Heading(level) => reader.read_heading(line, *level)?,
            Kind::Table(table) => reader.read_table(line, table)?,
            Kind::Text => reader.read_text(line, list_follows[index])?,
        }
    }
    reader.finish()
}

/// For each line, whether a list item stands between it and the next part.
fn lists_that_follow(lines: &[Line]) -> Vec<bool> {
    let mut follows = vec![false; lines.len()];
    for (index, line) in lines.iter().enumerate().skip(1).rev() {
        let is_part = line.is_heading() || line.field().is_some_and(Field::is_loaded);
        follows[index - 1] = !is_part && (line.marker.is_item() || follows[index]);
    }
    follows
}
