//! One source file's exports and imports.

use std::{collections::BTreeSet, path::Path, thread};

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    AssignmentExpression, CallExpression, Declaration, Expression, ImportExpression, Statement, VariableDeclarationKind,
};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};
use oxc_syntax::module_record::ExportExportName;
use readyproof_catalog::text::LineError;

const COMMONJS: &str =
    "the host must be an ES module, whose exports can be read without running it; use `export function`";

/// The parser recurses without a limit of its own, so it gets a bounded depth and a stack to match.
const MAX_OPEN_BRACKETS: usize = 2000;
const STACK_BYTES: usize = 128 << 20;

#[derive(Default)]
pub struct Module {
    pub exports: BTreeSet<String>,
    /// Exports that are plainly not functions.
    pub constants: BTreeSet<String>,
    /// Each with its line.
    pub imports: Vec<(String, usize)>,
}

impl Module {
    /// Only the host's own exports have to be knowable. A helper may be CommonJS, or data.
    pub fn parse(path: &Path, text: &str, is_host: bool) -> Result<Self, LineError> {
        thread::scope(|scope| {
            let parse = || Self::parse_here(path, text, is_host);
            let parsing = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, parse);
            let parsing = parsing.map_err(|error| LineError::new(1, error.to_string()))?;
            parsing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn parse_here(path: &Path, text: &str, is_host: bool) -> Result<Self, LineError> {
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
        let mut dynamic = DynamicUse::default();
        dynamic.visit_program(&parsed.program);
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
        Ok(Self {
            exports: exports.collect(),
            constants: parsed.program.body.iter().flat_map(exported_constants).collect(),
            imports: requested.chain(dynamic.imports).map(|(specifier, offset)| (specifier, line_at(offset))).collect(),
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

/// Imports and exports that are expressions, by their offsets.
#[derive(Default)]
struct DynamicUse {
    imports: Vec<(String, u32)>,
    computed_import: Option<u32>,
    first_require: Option<u32>,
    commonjs_export: Option<u32>,
}

impl DynamicUse {
    fn import(&mut self, specifier: &Expression) {
        let name = match specifier {
            Expression::StringLiteral(literal) => Some(literal.value),
            Expression::TemplateLiteral(template) => template.single_quasi(),
            _ => None,
        };
        match name {
            Some(name) => self.imports.push((name.to_string(), specifier.span().start)),
            None => self.computed_import = self.computed_import.or(Some(specifier.span().start)),
        }
    }
}

impl<'a> Visit<'a> for DynamicUse {
    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.import(&import.source);
        walk::walk_import_expression(self, import);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let makes_require =
            matches!(&call.callee, Expression::CallExpression(maker) if maker.callee.is_specific_id("createRequire"));
        if (makes_require || call.callee.is_specific_id("require"))
            && let Some(specifier) = call.arguments.first().and_then(|argument| argument.as_expression())
        {
            self.first_require.get_or_insert(call.span.start);
            self.import(specifier);
        }
        walk::walk_call_expression(self, call);
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        if let Some(member) = assignment.left.as_member_expression()
            && (member.is_specific_member_access("module", "exports")
                || member.object().is_specific_member_access("module", "exports")
                || member.object().is_specific_id("exports"))
        {
            self.commonjs_export.get_or_insert(assignment.span.start);
        }
        walk::walk_assignment_expression(self, assignment);
    }
}
