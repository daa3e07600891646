//! Reads the rows of a table into a case. A cell that is not known to be for people reaches the worker.

use readyproof_files::LineError;

use super::{
    case::Case,
    cells,
    fields::{self, Field, MAX_NAME_BYTES},
    labels::Label,
    marker::Marker,
    problems,
    tables::{Column, Row, Table},
};

/// A cell that holds something.
#[derive(Clone, Copy)]
struct Cell<'t> {
    column: Column,
    /// Of its column, or in a table of fields of its row.
    name: &'t str,
    text: &'t str,
}

/// A case of a table of cases, and the rows that make it up.
struct CaseRows<'r, 't> {
    case: Case,
    rows: Vec<&'r Row<'t>>,
}

/// A table with one step in each row.
pub(super) fn read_steps(table: &Table, case: &mut Case) -> Result<(), LineError> {
    check_widths(table)?;
    refuse_second_numbering(table)?;
    for row in &table.rows {
        let mut step = Vec::new();
        let mut details = Vec::new();
        let mut results = Vec::new();
        for cell in cells_of(table, row) {
            if cell.column == Column::Action {
                step.extend(unnumbered(cells::lines(cell.text)));
            } else if cell.is_expectation() {
                results.extend(cell.expectations());
            } else if cell.is_detail_of_step() {
                details.push(cell.labelled());
            }
        }
        step.extend(details);
        if !step.is_empty() {
            case.steps.push(step.join("\n"));
        }
        if case.steps.is_empty() && !results.is_empty() {
            return Err(LineError::new(row.line, "this row has a result but no step comes before it; add the action"));
        }
        for result in results {
            case.expect_after_last_step(&result);
        }
    }
    Ok(())
}

fn refuse_second_numbering(table: &Table) -> Result<(), LineError> {
    let is_first_step = |cell: Cell| cell.column == Column::Action && Marker::of(cell.text) == Marker::Number(1);
    let mut rows_from_one = table.rows.iter().filter(|row| cells_of(table, row).any(is_first_step));
    if let Some(second) = rows_from_one.nth(1) {
        let problem = "this row numbers its steps from 1 again, so it could be a step or another test case; \
                       for one case in each row, add an `ID` or `Title` column";
        return Err(LineError::new(second.line, problem));
    }
    Ok(())
}

/// A table with one case in each row.
pub(super) fn read_cases(table: &Table) -> Result<Vec<Case>, LineError> {
    check_widths(table)?;
    let mut cases = Vec::new();
    for CaseRows { mut case, rows } in group_by_case(table) {
        for row in &rows {
            let mut results = Vec::new();
            for cell in cells_of(table, row) {
                results.extend(read_cell(&mut case, cell));
            }
            for result in results {
                if rows.len() > 1 {
                    case.expect_after_last_step(&result);
                } else {
                    case.expectations.push(result);
                }
            }
        }
        if case.steps.is_empty() {
            return Err(LineError::new(case.line, "the test case in this row has no steps; fill them in"));
        }
        cases.push(case);
    }
    Ok(cases)
}

/// A row continues the case above it if it has no name, or repeats that case's name beside a later step.
fn group_by_case<'r, 't>(table: &'r Table<'t>) -> Vec<CaseRows<'r, 't>> {
    let title_column = table.column(Field::Title).or_else(|| table.description_column());
    let mut id_column = table.column(Field::Id);
    if id_column.is_none() && title_column.is_none() {
        id_column = table.columns.iter().position(|column| *column == Column::Number);
    }
    let mut groups: Vec<CaseRows> = Vec::new();
    for row in &table.rows {
        if cells_of(table, row).next().is_none() {
            continue;
        }
        let id = name_in(row, id_column);
        let title = name_in(row, title_column);
        let is_unnamed = id.is_none() && title.is_none();
        let is_later_step = cells_of(table, row).any(Cell::is_number_of_later_step);
        match groups.last_mut() {
            Some(last) if is_unnamed || (is_later_step && last.case.id == id && last.case.title == title) => {
                last.rows.push(row);
            }
            _ => groups.push(CaseRows { case: Case { line: row.line, id, title, ..Case::default() }, rows: vec![row] }),
        }
    }
    groups
}

fn name_in(row: &Row, column: Option<usize>) -> Option<String> {
    let name = cells::lines(row.cell(column?)).join(" ");
    if name.is_empty() { None } else { Some(name) }
}

/// A table with one field in each row.
pub(super) fn read_fields(table: &Table, name_column: usize, case: &mut Case) -> Result<(), LineError> {
    check_widths(table)?;
    let holds_steps = table.has_row(Field::Steps);
    let mut name = "";
    for row in table.all_rows() {
        // A row with no name continues the field above it.
        if !row.cell(name_column).is_empty() {
            name = row.cell(name_column);
        }
        if fields::is_near_miss(name) || name.len() > MAX_NAME_BYTES {
            let problem = format!("unknown field `{name}`; use Prerequisites, Steps, Expectations or Notes");
            return Err(LineError::new(row.line, problem));
        }
        let text = row.cell(name_column + 1);
        if cells::is_empty(text) {
            continue;
        }
        let column = match Field::named(name) {
            Some(Field::Steps) => Column::Action,
            Some(Field::Action) if holds_steps => Column::Other,
            Some(field) if field != Field::Action => Column::Field(field),
            None if holds_steps && row.line != table.header.line => Column::Other,
            // If the steps stand elsewhere, an unknown row is for people, like any text above the parts.
            _ => continue,
        };
        match column {
            Column::Field(Field::Outcome)
                if holds_steps && !table.has_row(Field::Expectations) && !fields::is_verdict(text) =>
            {
                return Err(problems::unclear_result(row.line));
            }
            Column::Field(Field::Id) => case.id = Some(text.into()),
            Column::Field(Field::Title) if case.title.is_none() => case.title = Some(text.into()),
            Column::Action if !case.steps.is_empty() && !case.expectations.is_empty() => {
                return Err(problems::second_steps(row.line));
            }
            _ => {
                let results = read_cell(case, Cell { column, name, text });
                case.expectations.extend(results);
            }
        }
    }
    Ok(())
}

/// Adds one field to a case. Expectations are returned instead, since the row's steps must be added first.
fn read_cell(case: &mut Case, cell: Cell) -> Vec<String> {
    if cell.is_expectation() {
        return cell.expectations();
    }
    match cell.column {
        Column::Action => {
            for entry in cells::entries(cell.text) {
                read_step(case, &entry);
            }
        }
        Column::Field(Field::Prerequisites) => case.prerequisites.extend(cells::entries(cell.text)),
        Column::Field(Field::Data) | Column::Other => case.prerequisites.push(cell.labelled()),
        Column::Number | Column::Field(_) => {}
    }
    Vec::new()
}

fn read_step(case: &mut Case, entry: &str) {
    let is_expectation = |label: &Label| label.is(Field::Expectations) && !label.is_alone();
    if let Some(label) = Label::starting(entry).filter(is_expectation) {
        case.expect_after_last_step(label.text);
    } else if let Some(within) = Label::within(entry, is_expectation) {
        case.steps.push(within.before.into());
        case.expect_after_last_step(within.label.text);
    } else {
        case.steps.push(entry.into());
    }
}

impl Cell<'_> {
    fn is_expectation(self) -> bool {
        let stems = ["expect", "verif", "validation", "assert"];
        match self.column {
            Column::Field(Field::Expectations) => true,
            // An HTTP status, not a tester's verdict.
            Column::Field(Field::Status) => self.text.len() == 3 && self.text.parse::<u16>().is_ok(),
            Column::Other => stems.iter().any(|stem| fields::normalized(self.name).starts_with(stem)),
            _ => false,
        }
    }

    /// Whether it goes to the worker with its row's step, as test data does.
    fn is_detail_of_step(self) -> bool {
        match self.column {
            Column::Field(Field::Notes) => fields::normalized(self.name) == "description",
            // A `Pass` or `Fail` column is for ticking.
            Column::Field(Field::Detail) => !fields::is_verdict(self.name),
            Column::Number | Column::Field(Field::Id | Field::Record | Field::Status | Field::Outcome) => false,
            _ => true,
        }
    }

    fn is_number_of_later_step(self) -> bool {
        self.column == Column::Number
            && fields::normalized(self.name).contains("step")
            && self.text.trim_end_matches('.') != "1"
    }

    fn expectations(self) -> Vec<String> {
        if self.column == Column::Field(Field::Expectations) {
            cells::entries(self.text)
        } else {
            vec![self.labelled()]
        }
    }

    /// Such as `Test Data: Milk`.
    fn labelled(self) -> String {
        let name = self.name.trim_matches(['*', '_', ':']);
        let value = cells::lines(self.text).join("\n");
        if name.is_empty() { value } else { format!("{name}: {value}") }
    }
}

fn cells_of<'t>(table: &Table<'t>, row: &Row<'t>) -> impl Iterator<Item = Cell<'t>> {
    let cells = table.columns.iter().enumerate().map(|(index, &column)| Cell {
        column,
        name: table.header.cell(index),
        text: row.cell(index),
    });
    cells.filter(|cell| !cells::is_empty(cell.text))
}

/// The worker numbers the steps itself.
fn unnumbered(mut lines: Vec<String>) -> Vec<String> {
    if let [line] = lines.as_mut_slice()
        && let (Marker::Number(_), text) = Marker::split(line)
        && !text.is_empty()
    {
        *line = text.into();
    }
    lines
}

fn check_widths(table: &Table) -> Result<(), LineError> {
    let width = table.header.cells.len();
    // A column's name is copied into the entry of every row, so a long one could fill the memory.
    if width > 2 && table.header.cells.iter().any(|name| name.len() > MAX_NAME_BYTES) {
        return Err(LineError::new(table.header.line, format!("a column's name has at most {MAX_NAME_BYTES} bytes")));
    }
    match table.rows.iter().find(|row| row.cells.iter().skip(width).any(|cell| !cell.is_empty())) {
        Some(row) => {
            Err(LineError::new(row.line, "this row has more cells than the header; write a `|` in a cell as `\\|`"))
        }
        None => Ok(()),
    }
}
