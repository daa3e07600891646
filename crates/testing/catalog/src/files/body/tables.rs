//! Tells from a table's header what the table holds.
//!
//! Rows are split here because Markdown drops the cells beyond the header's without a word.

use super::{
    cells,
    fields::{self, Field},
    marker::Marker,
    names,
};

/// A wider table is data. This also keeps a long header over many short rows from costing their product.
const MAX_COLUMNS: usize = 64;

pub(super) struct Table<'t> {
    pub header: Row<'t>,
    pub rows: Vec<Row<'t>>,
    pub columns: Vec<Column>,
    pub shape: Shape,
}

pub(super) struct Row<'t> {
    pub line: usize,
    pub cells: Vec<&'t str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Column {
    Number,
    Action,
    Field(Field),
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// Each row is a step and its result.
    Steps,
    /// Each row is a test case.
    Cases,
    /// Each row is a field's name, and its value in the next column.
    Fields {
        name_column: usize,
    },
    Data,
}

impl<'t> Row<'t> {
    pub fn cell(&self, column: usize) -> &'t str {
        self.cells.get(column).copied().unwrap_or_default()
    }
}

impl<'t> Table<'t> {
    /// `line` is the number of the first of `lines`.
    pub fn starting(lines: &[&'t str], line: usize) -> Option<Self> {
        let [header, rule, body @ ..] = lines else { return None };
        let is_rule =
            rule.contains('|') && rule.contains('-') && rule.trim().chars().all(|mark| "|-: \t".contains(mark));
        if !is_rule || !header.contains('|') {
            return None;
        }
        let has_border = header.trim_start().starts_with('|');
        let mut rows = Vec::new();
        for (line, row) in (line + 2..).zip(body) {
            let is_heading_or_label = has_border && row.starts_with(['#', '*']);
            if !row.contains('|') || is_heading_or_label {
                break;
            }
            rows.push(Row { line, cells: cells::split_row(row) });
        }
        let mut table = Self {
            header: Row { line, cells: cells::split_row(header) },
            rows,
            columns: Vec::new(),
            shape: Shape::Data,
        };
        if table.header.cells.len() <= MAX_COLUMNS {
            table.name_columns();
            table.shape = table.find_shape();
        }
        Some(table)
    }

    /// With the header and the rule under it.
    pub fn line_count(&self) -> usize {
        self.rows.len() + 2
    }

    pub fn has(&self, field: Field) -> bool {
        self.column(field).is_some()
    }

    pub fn column(&self, field: Field) -> Option<usize> {
        self.columns.iter().position(|column| *column == Column::Field(field))
    }

    /// The header too may be a field and its value.
    pub fn all_rows(&self) -> impl Iterator<Item = &Row<'t>> {
        std::iter::once(&self.header).chain(&self.rows)
    }

    pub fn has_row(&self, field: Field) -> bool {
        let Shape::Fields { name_column } = self.shape else { return false };
        self.all_rows().any(|row| Field::named(row.cell(name_column)) == Some(field))
    }

    /// The column that describes a case. Beside a column of step numbers, a `Description` is the action instead.
    pub fn description_column(&self) -> Option<usize> {
        let mut headers = self.header.cells.iter().zip(&self.columns);
        headers.position(|(name, column)| *column != Column::Action && fields::normalized(name) == "description")
    }

    pub fn values(&self, column: usize) -> impl Iterator<Item = &'t str> {
        self.rows.iter().map(move |row| row.cell(column)).filter(|cell| !cells::is_empty(cell))
    }

    fn name_columns(&mut self) {
        self.columns = (0..self.header.cells.len()).map(|index| self.name_column(index)).collect();
        if !self.columns.contains(&Column::Action)
            && self.columns.contains(&Column::Number)
            && let Some(index) = self.header.cells.iter().position(|name| fields::normalized(name) == "description")
        {
            self.columns[index] = Column::Action;
        }
        // Beside actions, and with no other column for it, a `Result` that is no verdict says what should happen.
        let is_result = |name: &&str| {
            matches!(fields::normalized(name).as_str(), "result" | "outcome" | "verification" | "verify" | "validation")
        };
        if !self.has(Field::Expectations)
            && self.columns.contains(&Column::Action)
            && let Some(index) = self.header.cells.iter().position(is_result)
            && !self.values(index).all(fields::is_verdict)
        {
            self.columns[index] = Column::Field(Field::Expectations);
        }
    }

    fn name_column(&self, index: usize) -> Column {
        let name = self.header.cell(index);
        // `#` is normalised to nothing, and `S. No` to ` no`.
        let counters = ["", "no", "nr", "num", "number", " no", "sl no", "sr no", "step no", "step number", "step id"];
        let is_counted = || self.values(index).all(is_count);
        match Field::named(name) {
            None if counters.contains(&fields::normalized(name).as_str()) && is_counted() => Column::Number,
            Some(Field::Steps) if is_counted() => Column::Number,
            Some(Field::Steps | Field::Action) => Column::Action,
            Some(field) => Column::Field(field),
            None => Column::Other,
        }
    }

    fn find_shape(&self) -> Shape {
        if self.columns.contains(&Column::Action) && self.has(Field::Expectations) {
            return if self.names_cases() { Shape::Cases } else { Shape::Steps };
        }
        // A table of fields has names and values, and may number its rows in a column before those.
        let name_column = match self.columns.len() {
            2 => 0,
            3 if self.values(0).all(is_count) => 1,
            _ => return Shape::Data,
        };
        let names_part = |row: &Row| is_name_of_part_or_id(row.cell(name_column));
        if self.rows.iter().any(names_part) || (names_part(&self.header) && self.starts_with_value()) {
            Shape::Fields { name_column }
        } else {
            Shape::Data
        }
    }

    /// As in `| Preconditions | Signed in |`, unlike `| ID | Title |`.
    fn starts_with_value(&self) -> bool {
        self.columns.last() == Some(&Column::Other) && self.rows.iter().all(|row| Field::named(row.cell(0)).is_some())
    }

    fn names_cases(&self) -> bool {
        let headers = || self.header.cells.iter().zip(&self.columns);
        let lists_steps =
            headers().any(|(name, column)| *column == Column::Action && name.to_lowercase().contains("steps"));
        let names_test = headers().any(|(name, column)| {
            let is_name = matches!(column, Column::Field(Field::Id | Field::Title));
            is_name && ["test", "case", "tc", "scenario"].iter().any(|word| name.to_lowercase().contains(word))
        });
        let has_codes = self.column(Field::Id).is_some_and(|index| self.values(index).any(names::is_case_like));
        let is_described = self.description_column().is_some();
        let is_named = self.has(Field::Prerequisites) || self.has(Field::Id) || self.has(Field::Title) || is_described;
        names_test || has_codes || (lists_steps && is_named)
    }
}

fn is_name_of_part_or_id(name: &str) -> bool {
    let is_part_or_id = matches!(
        Field::named(name),
        Some(Field::Prerequisites | Field::Data | Field::Steps | Field::Expectations | Field::Id)
    );
    is_part_or_id && !fields::is_everyday(name)
}

/// `2`, `2.`, `2.1`, `2a` or `Step 2`.
fn is_count(cell: &str) -> bool {
    let cell = cell.trim_matches(['*', '_', '#']);
    let is_numeral = cell.len() <= 6 && cell.starts_with(|first: char| first.is_ascii_digit()) && !cell.contains(' ');
    let is_step = matches!(Marker::of(cell), Marker::Step(_)) && cell.len() <= "Step 100:".len();
    is_numeral || is_step
}
