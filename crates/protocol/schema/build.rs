//! Finds the canonical schemas in the source of the pinned `agenthooksprotocol` crate.
//!
//! Linking that crate would take minutes, and would turn on serde_json features for the whole workspace.

use std::{env, fs, path::Path, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=Cargo.toml");
    let output = Command::new(env::var("CARGO").expect("cargo sets CARGO"))
        .args(["metadata", "--format-version=1", "--locked"])
        .output()
        .expect("cargo can be run");
    assert!(output.status.success(), "cargo metadata failed: {}", String::from_utf8_lossy(&output.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).expect("cargo prints JSON");
    let packages = metadata["packages"].as_array().expect("the metadata lists packages");
    let package = packages.iter().find(|package| package["name"] == "agenthooksprotocol").expect("the crate is pinned");
    let manifest = Path::new(package["manifest_path"].as_str().expect("a package has a manifest"));
    let out_dir = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::copy(manifest.with_file_name("src/schemas.json"), Path::new(&out_dir).join("schemas.json"))
        .expect("the crate holds its schemas");
}
