//! One catalog file: from its bytes to its frontmatter and body.

use std::{
    collections::HashMap,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use super::{
    LineError, LoadError,
    body::Body,
    frontmatter::{self, Frontmatter},
};

const MAX_FILE_BYTES: u64 = 1024 * 1024;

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
pub(super) struct Source {
    path: PathBuf,
    key_lines: HashMap<String, usize>,
}

impl Source {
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
        read_text(path)
            .and_then(|text| document.fill(&text, role))
            .map_err(|error| LoadError::new(path, error.line, error.problem))?;
        document.frontmatter.description.file = Some(name.into());
        Ok(document)
    }

    fn fill(&mut self, text: &str, role: Role) -> Result<(), LineError> {
        let (yaml, markdown) = frontmatter::split(text)?;
        (self.frontmatter, self.source.key_lines) = frontmatter::parse(yaml, role)?;
        self.body = Body::parse(&markdown, role)?;
        let title = &mut self.frontmatter.description.title;
        *title = title.take().or(self.body.title.take());
        Ok(())
    }
}

fn read_text(path: &Path) -> Result<String, LineError> {
    // Opening a named pipe would wait for ever.
    if !path.is_file() {
        return Err(LineError::new(1, "this is not a regular file, or it is a broken link"));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| LineError::new(1, format!("cannot read this file: {error}")))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(LineError::new(1, "a catalog file holds at most 1 MiB"));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if is_malformed {
        let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0);
        return Err(LineError::new(line + 1, "this is not UTF-8 text; save the file as UTF-8"));
    }
    Ok(text)
}
