//! One catalog file: from its bytes to its frontmatter and body.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use readyproof_files::read_text;

use super::{
    LineError, LoadError,
    body::{self, Body},
    frontmatter::{self, Frontmatter},
};

const MAX_FILE_MEBIBYTES: u64 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Catalog,
    Section,
    Test,
}

pub(super) struct Document {
    pub frontmatter: Frontmatter,
    pub body: Body,
    pub default_id: String,
    pub source: Source,
}

/// Turns a problem found later, across files, back into a file and a line.
#[derive(Clone)]
pub(super) struct Source {
    path: PathBuf,
    key_lines: HashMap<String, usize>,
}

impl Source {
    pub fn set_line(&mut self, key: &str, line: usize) {
        self.key_lines.insert(key.into(), line);
    }

    pub fn error(&self, key: &str, problem: &str) -> LoadError {
        let top_level_key = key.split(['.', '[']).next().unwrap_or(key);
        let line = self.key_lines.get(top_level_key).copied().unwrap_or(1);
        LoadError::new(&self.path, line, format_args!("{key}: {problem}"))
    }
}

impl Document {
    pub fn absent(path: &Path, default_id: &str) -> Self {
        Self {
            frontmatter: Frontmatter::default(),
            body: Body::default(),
            default_id: default_id.into(),
            source: Source { path: path.into(), key_lines: HashMap::new() },
        }
    }

    /// `name` is the file's path from the catalog's root.
    pub fn read(path: &Path, name: &str, default_id: &str, role: Role) -> Result<Self, LoadError> {
        let mut document = Self::absent(path, default_id);
        read_text(path, MAX_FILE_MEBIBYTES)
            .and_then(|text| document.fill(&text, role))
            .map_err(|error| LoadError::new(path, error.line, error.problem))?;
        document.frontmatter.description.file = Some(name.into());
        Ok(document)
    }

    fn fill(&mut self, text: &str, role: Role) -> Result<(), LineError> {
        let (yaml, markdown) = frontmatter::split(text)?;
        (self.frontmatter, self.source.key_lines) = frontmatter::parse(yaml, role)?;
        self.body = Body::parse(&markdown, role)?;
        if self.body.cases.len() > 1 {
            return self.check_shared_frontmatter();
        }
        let title = &mut self.frontmatter.description.title;
        *title = title.take().or(self.body.title.take());
        Ok(())
    }

    fn check_shared_frontmatter(&self) -> Result<(), LineError> {
        if let Some(&line) = self.source.key_lines.get("revision") {
            let problem = "one `revision` cannot stand for several test cases; remove it, or give each case a file";
            return Err(LineError::new(line, problem));
        }
        // Measured as parsed, since YAML's aliases make it larger than its text.
        let size = format!("{:?}", self.frontmatter).len();
        match self.body.cases.get(body::MAX_SHARED_BYTES / size) {
            Some(case) => Err(body::too_much_shared(case.line)),
            None => Ok(()),
        }
    }
}
