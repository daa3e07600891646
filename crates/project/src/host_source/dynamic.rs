//! Imports and exports that are expressions, by their offsets.

use std::collections::HashSet;

use oxc_ast::ast::{
    AssignmentExpression, CallExpression, Expression, ImportExpression, ImportSpecifier, Program, VariableDeclarator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

const MAKER: &str = "createRequire";

#[derive(Default)]
pub struct DynamicUse {
    loaders: Loaders,
    pub imports: Vec<(String, u32)>,
    pub requires: Vec<(String, u32)>,
    pub computed_import: Option<u32>,
    pub first_require: Option<u32>,
    pub commonjs_export: Option<u32>,
}

impl DynamicUse {
    pub fn of(program: &Program) -> Self {
        let mut found = Self::default();
        // A function can use a loader that is declared below it.
        found.loaders.visit_program(program);
        found.visit_program(program);
        found
    }

    /// A name that is computed is noted as such.
    fn name_in(&mut self, specifier: &Expression) -> Option<(String, u32)> {
        let name = match specifier {
            Expression::StringLiteral(literal) => Some(literal.value),
            Expression::TemplateLiteral(template) => template.single_quasi(),
            _ => None,
        };
        if name.is_none() {
            self.computed_import.get_or_insert(specifier.span().start);
        }
        name.map(|name| (name.to_string(), specifier.span().start))
    }
}

impl<'a> Visit<'a> for DynamicUse {
    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        let name = self.name_in(&import.source);
        self.imports.extend(name);
        walk::walk_import_expression(self, import);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        if self.loaders.is_loader(&call.callee)
            && let Some(specifier) = call.arguments.first().and_then(|argument| argument.as_expression())
        {
            self.first_require.get_or_insert(call.span.start);
            let name = self.name_in(specifier);
            self.requires.extend(name);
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

/// The other names that a module gives to `createRequire`, and to what that makes.
#[derive(Default)]
struct Loaders {
    makers: HashSet<String>,
    made: HashSet<String>,
}

impl Loaders {
    fn is_loader(&self, value: &Expression) -> bool {
        match value {
            Expression::Identifier(id) => id.name == "require" || self.made.contains(id.name.as_str()),
            Expression::CallExpression(call) => {
                call.callee_name().is_some_and(|name| name == MAKER || self.makers.contains(name))
            }
            _ => false,
        }
    }
}

impl<'a> Visit<'a> for Loaders {
    fn visit_import_specifier(&mut self, specifier: &ImportSpecifier<'a>) {
        self.makers.extend((specifier.imported.name() == MAKER).then(|| specifier.local.name.to_string()));
    }

    fn visit_variable_declarator(&mut self, variable: &VariableDeclarator<'a>) {
        if variable.init.as_ref().is_some_and(|value| self.is_loader(value)) {
            self.made.extend(variable.id.get_identifier_name().map(|name| name.to_string()));
        }
        walk::walk_variable_declarator(self, variable);
    }
}
