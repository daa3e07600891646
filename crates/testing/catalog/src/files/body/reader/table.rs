//! A table is read by its rows, or kept whole as data, depending on where it stands.

use super::{Reader, second_steps};
use crate::files::{
    LineError,
    body::{
        fields::Field,
        lines::Line,
        rows,
        tables::{Column, Shape, Table},
    },
};

impl<'t> Reader<'t> {
    pub(super) fn read_table(&mut self, line: &Line<'t>, table: &Table) -> Result<(), LineError> {
        let is_among_steps = self.is_among_steps();
        let is_in_steps = self.passage.field() == Some(Field::Steps);
        let is_remark = self.steps.is_some()
            && self.passage.opener.is_some_and(|opener| opener.heading_level.is_some() && !opener.field.is_loaded());
        let is_data_of_step = is_in_steps
            && self.has_expectations_heading
            && !self.has_expectations_synonym
            && self.steps.is_some_and(|steps| steps.encloses(line) || self.passage.is_announcing);
        match table.shape {
            _ if is_data_of_step => self.keep(line, line.source),
            _ if is_remark
                && (self.is_in_notes || table.shape != Shape::Cases)
                && !table.has_row(Field::Expectations) => {}
            Shape::Cases if is_in_steps && !self.passage.is_empty() => return Err(second_steps(line.number)),
            Shape::Cases if !self.has_steps_label || is_in_steps || !self.is_as_typed() => {
                self.open_notes();
                self.contents.first_part_line.get_or_insert(line.number);
                self.contents.rows.extend(rows::read_cases(table)?);
            }
            Shape::Steps
                if is_in_steps
                    || !self.has_steps_label
                    || (is_among_steps && !self.passage.is_empty() && !self.passage.is_announcing) =>
            {
                if !self.has_steps_label || !is_among_steps {
                    self.open_unannounced_steps(line)?;
                } else if !is_in_steps {
                    self.resume_steps()?;
                }
                self.close_passage();
                rows::read_steps(table, &mut self.contents.own)?;
            }
            Shape::Fields(names) if !self.passage.is_loaded() || self.is_whole_case(line, table) => {
                self.open_notes();
                if table.has_row(Field::Steps) {
                    self.open_unannounced_steps(line)?;
                    self.open_notes();
                }
                rows::read_fields(table, names, &mut self.contents.own)?;
            }
            _ if table.has(Field::Expectations) && self.would_lose_results(is_in_steps) => {
                return Err(line.error(
                    "this table has expected results that no step goes with; \
                     put it under `Steps`, with a column named `Action`, or under `Expectations`",
                ));
            }
            _ => {
                let lists_results = table.has_row(Field::Expectations)
                    || (table.has(Field::Expectations)
                        && table.columns.len() == 2
                        && table.columns.contains(&Column::Number));
                if is_in_steps && lists_results && !self.passage.is_announcing {
                    self.unclear_result.get_or_insert(line.number);
                }
                self.keep(line, line.source);
            }
        }
        Ok(())
    }

    fn is_whole_case(&self, line: &Line, table: &Table) -> bool {
        let is_under_step = self.passage.field() == Some(Field::Steps) && !self.passage.is_empty();
        line.indent == 0 && !is_under_step && table.has_row(Field::Steps) && table.has_row(Field::Expectations)
    }

    fn would_lose_results(&self, is_in_steps: bool) -> bool {
        let is_only_step = is_in_steps && self.passage.is_empty() && !self.has_expectations_heading;
        is_only_step || (!self.passage.is_loaded() && !self.is_in_notes)
    }
}
