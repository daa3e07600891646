//! One source file's exports and imports.

use std::{collections::BTreeSet, path::Path};

use oxc_allocator::Allocator;
use oxc_ast::ast::{Declaration, Expression, Statement, VariableDeclarationKind};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use oxc_syntax::module_record::ExportExportName;
use readyproof_files::LineError;

use super::dynamic::DynamicUse;

const COMMONJS: &str =
    "the host must be an ES module, whose exports can be read without running it; use `export function`";

/// The commonest way to exhaust the parser's stack is counted first, so that its refusal has a line.
const MAX_OPEN_BRACKETS: usize = 2000;

#[derive(Default)]
pub struct Module {
    pub exports: BTreeSet<String>,
    /// Exports that are plainly not functions.
    pub constants: BTreeSet<String>,
    pub imports: Vec<Import>,
}

pub struct Import {
    pub specifier: String,
    pub line: usize,
    /// A package may give `require` another file than it gives `import`.
    pub is_require: bool,
}

impl Import {
    /// Otherwise it is the name of a package, or an alias.
    pub fn is_by_path(&self) -> bool {
        self.specifier.starts_with(['.', '/']) || self.specifier.starts_with("file:")
    }
}

impl Module {
    /// Only the host's own exports have to be knowable. A helper may be CommonJS, or data.
    pub fn parse(path: &Path, text: &str, is_host: bool) -> Result<Self, LineError> {
        let source_type = match SourceType::from_path(path) {
            Ok(source_type) if is_host && !source_type.is_module() && !source_type.is_unambiguous() => {
                return Err(LineError::new(1, COMMONJS));
            }
            Ok(source_type) => source_type,
            Err(_) if is_host => {
                return Err(LineError::new(1, "the host must be a `.mjs`, `.js`, `.mts` or `.ts` file"));
            }
            Err(_) => return Ok(Self::default()),
        };
        let line_at = |offset: u32| text.bytes().take(offset as usize).filter(|&byte| byte == b'\n').count() + 1;
        if let Some(offset) = too_deep_at(text) {
            return Err(LineError::new(line_at(offset as u32), format!("over {MAX_OPEN_BRACKETS} brackets are open")));
        }
        let allocator = Allocator::default();
        let options =
            ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..ParseOptions::default() };
        let parsed = Parser::new(&allocator, text, source_type).with_options(options).parse();
        if let Some(error) = parsed.errors.first() {
            let offset = error.labels.iter().flatten().next().map_or(0, |label| label.offset());
            return Err(LineError::new(line_at(offset as u32), error.message.clone()));
        }

        let record = &parsed.module_record;
        let dynamic = DynamicUse::of(&parsed.program);
        if let Some(offset) = dynamic.computed_import {
            return Err(LineError::new(
                line_at(offset),
                "an approval cannot cover a module whose name is computed; name it in a string",
            ));
        }
        if is_host {
            if let Some(star) = record.star_export_entries.iter().find(|entry| !entry.is_type) {
                return Err(LineError::new(
                    line_at(star.span.start),
                    "`export *` hides which functions the host has; export each by name",
                ));
            }
            // An ES module can make itself a `require`.
            let commonjs = dynamic.commonjs_export.or(dynamic.first_require.filter(|_| !record.has_module_syntax));
            if let Some(offset) = commonjs {
                return Err(LineError::new(line_at(offset), COMMONJS));
            }
        }

        let entries =
            record.local_export_entries.iter().chain(&record.indirect_export_entries).filter(|entry| !entry.is_type);
        let exports = entries.map(|entry| match &entry.export_name {
            ExportExportName::Name(exported) => exported.name.to_string(),
            _ => "default".into(),
        });
        let requested = record.requested_modules.iter().filter_map(|(specifier, uses)| {
            uses.iter().find(|request| !request.is_type).map(|request| (specifier.to_string(), request.span.start))
        });
        let to_import = |is_require| move |(specifier, offset)| Import { specifier, line: line_at(offset), is_require };
        let imports = requested.chain(dynamic.imports).map(to_import(false));
        Ok(Self {
            exports: exports.collect(),
            constants: parsed.program.body.iter().flat_map(exported_constants).collect(),
            imports: imports.chain(dynamic.requires.into_iter().map(to_import(true))).collect(),
        })
    }
}

fn too_deep_at(text: &str) -> Option<usize> {
    let mut open = 0_usize;
    text.bytes().position(|byte| {
        match byte {
            b'(' | b'[' | b'{' => open += 1,
            b')' | b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
        open > MAX_OPEN_BRACKETS
    })
}

fn exported_constants(statement: &Statement) -> Vec<String> {
    let Statement::ExportNamedDeclaration(export) = statement else { return Vec::new() };
    let Some(Declaration::VariableDeclaration(variables)) = &export.declaration else { return Vec::new() };
    let is_data = |value: &Expression| {
        value.is_literal()
            || matches!(
                value,
                Expression::ObjectExpression(_) | Expression::ArrayExpression(_) | Expression::TemplateLiteral(_)
            )
    };
    (variables.declarations.iter())
        .filter(|variable| {
            variable.kind == VariableDeclarationKind::Const && variable.init.as_ref().is_some_and(is_data)
        })
        .filter_map(|variable| Some(variable.id.get_identifier_name()?.to_string()))
        .collect()
}
