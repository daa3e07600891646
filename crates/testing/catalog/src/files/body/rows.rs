//! Reads the rows of a table into a case. A cell that is not known to be for people reaches the worker.

use super::{
    Case, LineError, cells,
    fields::{self, Field, MAX_NAME_BYTES},
    labels::Label,
    lines::Marker,
    tables::{Column, Row, Table},
};

/// A table with one step in each row.
pub(super) fn read_steps(table: &Table, case: &mut Case) -> Result<(), LineError> {
    check_widths(table)?;
    let restarts = |row: &&Row| {
        let mut actions = cells_of(table, row).filter(|(column, ..)| *column == Column::Action);
        actions.any(|(.., cell)| Marker::starting(cell).0 == Marker::Number(1))
    };
    if let Some(row) = table.rows.iter().filter(restarts).nth(1) {
        let problem = "this row numbers its steps from 1 again, so it could be a step or another test case; \
                       for one case in each row, add an `ID` or `Title` column";
        return Err(LineError::new(row.line, problem));
    }
    for row in &table.rows {
        let (mut step, mut details, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for (column, name, cell) in cells_of(table, row) {
            match column {
                Column::Action => step.extend(unnumbered(cells::lines(cell))),
                _ if is_expected(column, name, cell) => results.extend(expectations(column, name, cell)),
                Column::Field(Field::Notes) if fields::normalized(name) == "description" => {
                    details.push(labelled(name, cell));
                }
                Column::Field(Field::Detail) if fields::is_verdict(name) => {}
                Column::Number
                | Column::Field(Field::Id | Field::Notes | Field::Record | Field::Status | Field::Outcome) => {}
                _ => details.push(labelled(name, cell)),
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

/// A table with one case in each row. A row with no name of its own continues the case above it.
pub(super) fn read_cases(table: &Table) -> Result<Vec<Case>, LineError> {
    check_widths(table)?;
    let title_column = table.column(Field::Title).or_else(|| {
        let mut names = table.header.cells.iter().zip(&table.columns);
        names.position(|(name, column)| *column != Column::Action && fields::normalized(name) == "description")
    });
    let number_column = table.columns.iter().position(|column| *column == Column::Number);
    let id_column = table.column(Field::Id).or(number_column.filter(|_| title_column.is_none()));
    let name_of = |row: &Row| {
        [id_column, title_column]
            .map(|column| column.map(|column| cells::lines(row.cell(column)).join(" ")).filter(|name| !name.is_empty()))
    };
    let mut groups: Vec<(Case, Vec<&Row>)> = Vec::new();
    for row in table.rows.iter().filter(|row| cells_of(table, row).next().is_some()) {
        let [id, title] = name_of(row);
        let is_unnamed = id.is_none() && title.is_none();
        let is_later_step = cells_of(table, row).any(|(column, name, cell)| {
            column == Column::Number && fields::normalized(name).contains("step") && cell.trim_end_matches('.') != "1"
        });
        match groups.last_mut() {
            Some((case, rows)) if is_unnamed || (is_later_step && case.id == id && case.title == title) => {
                rows.push(row)
            }
            _ => groups.push((Case { line: row.line, id, title, ..Case::default() }, vec![row])),
        }
    }

    let mut cases = Vec::new();
    for (mut case, rows) in groups {
        for row in &rows {
            let mut results = Vec::new();
            for (column, name, cell) in cells_of(table, row) {
                results.extend(read_value(&mut case, column, name, cell));
            }
            for result in results {
                if rows.len() > 1 { case.expect_after_last_step(&result) } else { case.expectations.push(result) }
            }
        }
        if case.steps.is_empty() {
            return Err(LineError::new(case.line, "the test case in this row has no steps; fill them in"));
        }
        cases.push(case);
    }
    Ok(cases)
}

/// A table of fields, whose names stand in the column `names`.
pub(super) fn read_fields(table: &Table, names: usize, case: &mut Case) -> Result<(), LineError> {
    check_widths(table)?;
    let holds_steps = table.has_row(Field::Steps);
    let mut name = "";
    for row in table.all_rows() {
        // A row with no name continues the field above it.
        if !row.cell(names).is_empty() {
            name = row.cell(names);
        }
        let value = row.cell(names + 1);
        if fields::is_near_miss(name) || name.len() > MAX_NAME_BYTES {
            let problem = format!("unknown field `{name}`; use Prerequisites, Steps, Expectations or Notes");
            return Err(LineError::new(row.line, problem));
        }
        let column = match Field::named(name) {
            _ if cells::is_empty(value) => continue,
            Some(Field::Steps) => Column::Action,
            Some(Field::Action) if holds_steps => Column::Other,
            Some(field) if field != Field::Action => Column::Field(field),
            None if holds_steps && row.line != table.header.line => Column::Other,
            // Beside steps that stand elsewhere, this is text above the parts like any other.
            _ => continue,
        };
        match column {
            Column::Field(Field::Outcome)
                if holds_steps && !table.has_row(Field::Expectations) && !fields::is_verdict(value) =>
            {
                return Err(super::reader::unclear_result(row.line));
            }
            Column::Field(Field::Id) => case.id = Some(value.into()),
            Column::Field(Field::Title) if case.title.is_none() => case.title = Some(value.into()),
            Column::Action if !case.steps.is_empty() && !case.expectations.is_empty() => {
                return Err(super::reader::second_steps(row.line));
            }
            _ => {
                let results = read_value(case, column, name, value);
                case.expectations.extend(results);
            }
        }
    }
    Ok(())
}

/// Adds one field to a case, except for expectations, which it returns.
fn read_value(case: &mut Case, column: Column, name: &str, cell: &str) -> Vec<String> {
    match column {
        Column::Action => cells::entries(cell).iter().for_each(|entry| read_step(case, entry)),
        _ if is_expected(column, name, cell) => return expectations(column, name, cell),
        Column::Field(Field::Prerequisites) => case.prerequisites.extend(cells::entries(cell)),
        Column::Field(Field::Data) | Column::Other => case.prerequisites.push(labelled(name, cell)),
        Column::Number | Column::Field(_) => {}
    }
    Vec::new()
}

fn read_step(case: &mut Case, entry: &str) {
    let is_expectation = |label: &Label| label.is(Field::Expectations) && !label.text.is_empty();
    if let Some(label) = Label::starting(entry).filter(is_expectation) {
        case.expect_after_last_step(label.text);
    } else if let Some(within) = Label::within(entry, is_expectation) {
        case.steps.push(within.before.into());
        case.expect_after_last_step(within.label.text);
    } else {
        case.steps.push(entry.into());
    }
}

fn is_expected(column: Column, name: &str, cell: &str) -> bool {
    let checks = ["expect", "verif", "validation", "assert"];
    match column {
        Column::Field(Field::Expectations) => true,
        // An HTTP status, not a tester's verdict.
        Column::Field(Field::Status) => cell.len() == 3 && cell.parse::<u16>().is_ok(),
        Column::Other => checks.iter().any(|stem| fields::normalized(name).starts_with(stem)),
        _ => false,
    }
}

fn expectations(column: Column, name: &str, cell: &str) -> Vec<String> {
    if column == Column::Field(Field::Expectations) { cells::entries(cell) } else { vec![labelled(name, cell)] }
}

/// The cells that hold something, each with its column and that column's name.
fn cells_of<'t>(table: &Table<'t>, row: &Row<'t>) -> impl Iterator<Item = (Column, &'t str, &'t str)> {
    let columns = table.columns.iter().zip(&table.header.cells).zip(&row.cells);
    columns.map(|((column, name), cell)| (*column, *name, *cell)).filter(|(.., cell)| !cells::is_empty(cell))
}

fn labelled(name: &str, cell: &str) -> String {
    let (name, value) = (name.trim_matches(['*', '_', ':']), cells::lines(cell).join("\n"));
    if name.is_empty() { value } else { format!("{name}: {value}") }
}

/// The worker numbers the steps itself.
fn unnumbered(mut lines: Vec<String>) -> Vec<String> {
    if let [line] = lines.as_mut_slice()
        && let (Marker::Number(_), text) = Marker::starting(line)
        && !text.is_empty()
    {
        *line = text.into();
    }
    lines
}

fn check_widths(table: &Table) -> Result<(), LineError> {
    let width = table.header.cells.len();
    // A column's name is repeated for every row.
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
