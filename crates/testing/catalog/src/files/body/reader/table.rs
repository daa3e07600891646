//! A table is read by its rows, or kept whole as data, depending on where it stands.

use readyproof_files::LineError;

use super::state::Reader;
use crate::files::body::{
    fields::Field,
    lines::Line,
    problems, rows,
    tables::{Column, Shape, Table},
};

impl<'t> Reader<'t> {
    pub fn read_table(&mut self, line: &Line<'t>, table: &Table) -> Result<(), LineError> {
        if self.is_data_of_step(line) {
            self.keep(line, line.source);
            return Ok(());
        }
        if self.is_for_people(table) {
            return Ok(());
        }
        match table.shape {
            Shape::Cases if self.is_in_steps() && !self.passage.is_empty() => Err(problems::second_steps(line.number)),
            Shape::Cases if !self.has_steps_label || self.is_in_steps() || !self.is_as_typed() => {
                self.leave_part();
                self.contents.first_part_line.get_or_insert(line.number);
                self.contents.rows.extend(rows::read_cases(table)?);
                Ok(())
            }
            Shape::Steps if self.may_take_steps() => self.read_table_of_steps(line, table),
            Shape::Fields { name_column } if !self.passage.is_loaded() || self.is_whole_case(line, table) => {
                self.leave_part();
                if table.has_row(Field::Steps) {
                    self.open_unannounced_steps(line)?;
                    self.leave_part();
                }
                rows::read_fields(table, name_column, &mut self.contents.own)
            }
            _ => self.keep_whole(line, table),
        }
    }

    fn read_table_of_steps(&mut self, line: &Line, table: &Table) -> Result<(), LineError> {
        if !self.has_steps_label || !self.is_among_steps() {
            self.open_unannounced_steps(line)?;
        } else if !self.is_in_steps() {
            self.resume_steps()?;
        }
        self.close_passage();
        rows::read_steps(table, &mut self.contents.own)
    }

    fn keep_whole(&mut self, line: &Line, table: &Table) -> Result<(), LineError> {
        if table.has(Field::Expectations) && self.would_lose_results() {
            return Err(line.error(
                "this table has expected results that no step goes with; \
                 put it under `Steps`, with a column named `Action`, or under `Expectations`",
            ));
        }
        let is_numbered_results =
            table.columns.len() == 2 && table.has(Field::Expectations) && table.columns.contains(&Column::Number);
        let lists_results = is_numbered_results || table.has_row(Field::Expectations);
        if self.is_in_steps() && lists_results && !self.passage.is_announcing {
            self.unclear_result.get_or_insert(line.number);
        }
        self.keep(line, line.source);
        Ok(())
    }

    /// In a file that has an `## Expectations` heading, a table under a step is data, whatever its columns.
    fn is_data_of_step(&self, line: &Line) -> bool {
        self.is_in_steps()
            && self.has_expectations_heading
            && !self.has_expectations_synonym
            && self.steps.is_some_and(|steps| steps.encloses(line) || self.passage.is_announcing)
    }

    /// It stands after the steps, under a heading such as `## Notes`.
    fn is_for_people(&self, table: &Table) -> bool {
        let is_under_unloaded_heading =
            self.passage.opener.is_some_and(|opener| opener.is_heading() && !opener.field.is_loaded());
        let may_hold_tests = (table.shape == Shape::Cases && !self.is_in_notes) || table.has_row(Field::Expectations);
        self.steps.is_some() && is_under_unloaded_heading && !may_hold_tests
    }

    fn may_take_steps(&self) -> bool {
        self.is_in_steps() || !self.has_steps_label || (self.is_among_steps() && !self.passage.awaits_text())
    }

    fn is_whole_case(&self, line: &Line, table: &Table) -> bool {
        let follows_step = self.is_in_steps() && !self.passage.is_empty();
        line.indent == 0 && !follows_step && table.has_row(Field::Steps) && table.has_row(Field::Expectations)
    }

    fn would_lose_results(&self) -> bool {
        let is_only_step = self.is_in_steps() && self.passage.is_empty() && !self.has_expectations_heading;
        is_only_step || (!self.passage.is_loaded() && !self.is_in_notes)
    }
}
