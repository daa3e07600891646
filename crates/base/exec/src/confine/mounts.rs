//! Decides which files a command finds, as a list of mounts. `namespace` carries the list out.

use std::{
    collections::BTreeMap,
    fs::{self, File, Permissions},
    io,
    os::unix::fs::{FileTypeExt, PermissionsExt, symlink},
    path::{Path, PathBuf},
};

/// As many as Linux follows in one path.
const MAX_LINKS: usize = 40;

const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
const DEVICE_LINKS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

/// What a command must not reach. A path counts if it is there when the command starts.
#[derive(Clone, Default)]
pub struct Protected {
    /// It finds an empty file or folder in place of each.
    pub hidden: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
}

/// A file system that has only what is listed here. Whatever the command writes goes to a scratch folder.
#[derive(Default)]
pub struct View<'a> {
    /// Files and folders of this machine that it can read. One that is not there is left out.
    pub shown: Vec<PathBuf>,
    /// Folders that start empty and can be written, even inside a shown one.
    pub emptied: Vec<PathBuf>,
    /// Files that it can read but not change, with their content.
    pub copies: BTreeMap<PathBuf, &'a [u8]>,
    /// These stay out of reach, even inside a shown folder.
    pub hidden: &'a [PathBuf],
}

pub struct Bind {
    pub source: PathBuf,
    pub target: PathBuf,
    pub is_writable: bool,
}

enum Layer {
    Shown,
    Emptied,
    Copy,
    Hidden,
}

impl Protected {
    pub fn hides(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| real_paths(&self.hidden).iter().any(|hidden| real.starts_with(hidden)))
    }

    /// The mounts for a command that keeps all our other files. `folder` is the command's own.
    pub(super) fn binds(&self, folder: &Path) -> io::Result<Vec<Bind>> {
        let blanks = Blanks::make(folder)?;
        let (hidden, read_only) = (real_paths(&self.hidden), real_paths(&self.read_only));
        let mut binds = BTreeMap::new();
        // A mount point cannot be renamed. Otherwise one command could move a folder above a hidden
        // file, and the next would find the file under its new name.
        for path in hidden.iter().chain(&read_only) {
            for above in path.ancestors().skip(1).filter(|above| above.parent().is_some()) {
                binds.insert(above, Bind { source: above.into(), target: above.into(), is_writable: true });
            }
        }
        for path in &read_only {
            binds.insert(path, Bind { source: path.clone(), target: path.clone(), is_writable: false });
        }
        for path in &hidden {
            binds.insert(path, Bind { source: blanks.like(path), target: path.clone(), is_writable: false });
        }
        binds.retain(|path, _| !hidden.iter().any(|hidden| path != hidden && path.starts_with(hidden)));
        Ok(binds.into_values().collect())
    }
}

impl View<'_> {
    /// Where we find what a command with this `folder` wrote at `path`.
    pub fn scratch_path(folder: &Path, path: &Path) -> PathBuf {
        under(&folder.join("scratch"), path)
    }

    /// Fills the scratch folder. Gives the folder that is to be the root, and the mounts that make it up.
    pub(super) fn prepare(&self, folder: &Path) -> io::Result<(PathBuf, Vec<Bind>)> {
        let root = folder.join("root");
        fs::create_dir(&root)?;
        let blanks = Blanks::make(folder)?;
        let in_scratch = |path: &Path| Self::scratch_path(folder, path);
        for path in ["/proc", "/tmp", "/dev/shm"] {
            fs::create_dir_all(in_scratch(Path::new(path)))?;
        }

        let mut links: Vec<(PathBuf, PathBuf)> = DEVICE_LINKS.map(|(link, to)| (link.into(), to.into())).into();
        let mut binds = vec![Bind { source: in_scratch(Path::new("/")), target: root.clone(), is_writable: true }];
        for (path, layer) in self.layers(&mut links)? {
            let own = in_scratch(&path);
            fs::create_dir_all(own.parent().unwrap_or(&own))?;
            let (source, is_writable) = match layer {
                Layer::Shown if path.is_dir() => (fs::create_dir_all(&own).map(|()| path.clone())?, false),
                Layer::Shown => (File::create(&own).map(|_| path.clone())?, false),
                Layer::Emptied => (fs::create_dir_all(&own).map(|()| own)?, true),
                Layer::Copy => (write_copy(&own, self.copies[&path]).map(|()| own)?, false),
                Layer::Hidden => (blanks.like(&path), false),
            };
            binds.push(Bind { source, target: under(&root, &path), is_writable });
        }
        // Links come last, so that nothing above is written through one.
        for (link, _) in &links {
            fs::create_dir_all(in_scratch(link.parent().unwrap_or(link)))?;
        }
        for (link, to) in &links {
            if in_scratch(link).symlink_metadata().is_err() {
                symlink(to, in_scratch(link))?;
            }
        }
        Ok((root, binds))
    }

    /// A folder sorts before what is in it, which is the order to mount them in. The links on the way to
    /// what is shown are added to `links`.
    fn layers(&self, links: &mut Vec<(PathBuf, PathBuf)>) -> io::Result<BTreeMap<PathBuf, Layer>> {
        let hidden = real_paths(self.hidden);
        let mut layers = BTreeMap::new();
        for path in self.shown.iter().map(PathBuf::as_path).chain(DEVICES.map(Path::new)) {
            let Ok(real) = path.canonicalize() else { continue };
            if !is_socket(&real) && !hidden.iter().any(|hidden| real.starts_with(hidden)) {
                links.extend(links_on_the_way(path));
                layers.insert(real, Layer::Shown);
            }
        }
        for path in &self.emptied {
            let Ok(real) = path.canonicalize() else { continue };
            links.extend(links_on_the_way(path));
            layers.insert(real, Layer::Emptied);
        }
        // A mount over the root would not be seen.
        layers.remove(Path::new("/"));
        // A read-only mount does not stop a connection to a socket in it.
        for path in hidden.into_iter().chain(bound_sockets()?) {
            let nearest = path.ancestors().skip(1).find_map(|above| layers.get(above));
            if matches!(nearest, Some(Layer::Shown)) {
                layers.insert(path, Layer::Hidden);
            }
        }
        layers.extend(self.copies.keys().map(|path| (path.clone(), Layer::Copy)));
        Ok(layers)
    }
}

/// What is mounted over a hidden file or folder.
struct Blanks {
    file: PathBuf,
    folder: PathBuf,
}

impl Blanks {
    fn make(parent: &Path) -> io::Result<Self> {
        let blanks = Self { file: parent.join("empty-file"), folder: parent.join("empty-folder") };
        File::create(&blanks.file)?;
        fs::create_dir(&blanks.folder)?;
        Ok(blanks)
    }

    fn like(&self, path: &Path) -> PathBuf {
        if path.is_dir() { self.folder.clone() } else { self.file.clone() }
    }
}

/// Only of the files and folders that are there.
fn real_paths(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().filter_map(|path| path.canonicalize().ok()).filter(|path| path.is_file() || path.is_dir()).collect()
}

fn under(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

/// It may be a script that is run by its name.
fn write_copy(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::write(path, bytes)?;
    fs::set_permissions(path, Permissions::from_mode(0o555))
}

/// Each link that is followed to reach `path`, by its real place, with its text.
fn links_on_the_way(path: &Path) -> Vec<(PathBuf, PathBuf)> {
    let mut links = Vec::new();
    let mut paths = vec![path.to_owned()];
    while let Some(path) = paths.pop().filter(|_| links.len() < MAX_LINKS) {
        for part in path.ancestors() {
            if let (Ok(text), Some(parent), Some(name)) = (part.read_link(), part.parent(), part.file_name())
                && let Ok(parent) = parent.canonicalize()
            {
                paths.push(parent.join(&text));
                links.push((parent.join(name), text));
            }
        }
    }
    links
}

/// The real paths of the Unix sockets that are in use.
fn bound_sockets() -> io::Result<Vec<PathBuf>> {
    let table = fs::read("/proc/net/unix")?;
    let table = String::from_utf8_lossy(&table);
    let paths = table.lines().filter_map(|line| Path::new(&line[line.find(" /")? + 1..]).canonicalize().ok());
    Ok(paths.filter(|path| is_socket(path)).collect())
}

fn is_socket(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.file_type().is_socket())
}
