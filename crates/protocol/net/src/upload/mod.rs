//! The upload receiver: raw bytes in, and an unguessable reference out that only the same scope can use.

mod packs;
mod request;
mod standalone;
mod store;

pub use request::{Declared, check_route, listen};
pub use standalone::{UploadServer, UploadServerConfig};
pub use store::{Credential, UploadStore};
