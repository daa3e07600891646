//! Files: reading them within a limit, the text and YAML that people write, `${NAME}` templates,
//! writing them whole, a project's state folder, and bytes stored by their digest.

mod content;
mod read;
mod state;
mod template;
mod text;
mod write;
mod yaml;

pub use content::{ContentStore, Incoming};
pub use read::{read_at_most, read_file_or_pipe};
pub use state::StateFolder;
pub use template::{Placeholder, expand, server_of, variables_in};
pub use text::{LineError, read_text};
pub use write::{Readers, create_private_folder, open_private, remove_many, write_many, write_whole};
pub use yaml::{parse_yaml, parse_yaml_snippet};
