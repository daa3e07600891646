//! What a file is for, which decides the keys and the headings that it may have.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The `_index.md` at the root.
    Catalog,
    /// The `_index.md` of any other folder.
    Section,
    Test,
}
