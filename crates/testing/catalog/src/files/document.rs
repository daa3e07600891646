//! One catalog file: from its bytes to its frontmatter and body.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use readyproof_files::{LineError, read_text};

use super::{
    body::{self, Body},
    error::LoadError,
    frontmatter::{self, Frontmatter, Split},
    role::Role,
};

const MAX_FILE_MEBIBYTES: u64 = 1;

pub(super) struct Document {
    pub frontmatter: Frontmatter,
    pub body: Body,
    /// Its path from the root, without `.md`.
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
        let Split { yaml, markdown } = frontmatter::split(text)?;
        self.frontmatter = frontmatter::parse(yaml)?;
        self.source.key_lines = frontmatter::key_lines(yaml, role)?;
        frontmatter::refuse_text_cut_by_comment(yaml)?;
        self.body = Body::parse(&markdown, role)?;
        if self.body.cases.len() > 1 {
            return self.check_shared_frontmatter();
        }
        if self.frontmatter.description.title.is_none() {
            self.frontmatter.description.title = self.body.title.take();
        }
        Ok(())
    }

    fn check_shared_frontmatter(&self) -> Result<(), LineError> {
        if let Some(&line) = self.source.key_lines.get("revision") {
            let problem = "one `revision` cannot stand for several test cases; remove it, or give each case a file";
            return Err(LineError::new(line, problem));
        }
        // Measured as parsed, since YAML's aliases make it larger than its text.
        let size = format!("{:?}", self.frontmatter).len();
        let cases_that_fit = body::MAX_SHARED_BYTES / size;
        match self.body.cases.get(cases_that_fit) {
            Some(first_over) => Err(body::too_much_shared(first_over.line)),
            None => Ok(()),
        }
    }
}
