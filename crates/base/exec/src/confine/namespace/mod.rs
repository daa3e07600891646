//! Starts a command in Linux namespaces of its own.
//!
//! Most of this runs in the child between fork and exec. Other threads' locks may be held there for
//! ever, so that code makes only system calls, and allocates nothing.
#![expect(unsafe_code, reason = "there is no safe way to run code before exec")]

mod files;
mod network;
mod processes;

use std::{
    ffi::{CStr, CString},
    io,
    net::SocketAddr,
    os::unix::ffi::OsStrExt,
    path::Path,
};

use rustix::{
    fs::{Mode, OFlags},
    process::{chdir, getegid, geteuid},
    thread::{UnshareFlags, set_no_new_privs, unshare_unsafe},
};
use tokio::process::Command;

use self::files::Mounts;
pub use self::network::Handover;
use super::mounts::{Bind, Protected, View};

/// The command gets its own network with listeners at `addresses`, its own processes, and only the files of `view`.
pub fn isolate(command: &mut Command, addresses: Vec<SocketAddr>, view: &View, folder: &Path) -> io::Result<Handover> {
    let (root, binds) = view.prepare(folder)?;
    let entry = Entry::new(command, &binds)?;
    let root = c_path(&root)?;
    let (handover, channel) = Handover::new(addresses.len())?;
    let enter = move || {
        entry.unshare(UnshareFlags::NEWNET | UnshareFlags::NEWPID | UnshareFlags::NEWIPC)?;
        network::open(&addresses, &channel)?;
        processes::continue_inside()?;
        entry.mounts.mount()?;
        files::change_root(&root)?;
        // The session's keyring can hold credentials. A kernel without keyrings refuses this.
        // SAFETY: a null name asks for a new keyring.
        unsafe { libc::syscall(libc::SYS_keyctl, libc::KEYCTL_JOIN_SESSION_KEYRING, 0_usize) };
        entry.finish()
    };
    // SAFETY: `enter` makes only system calls.
    unsafe { command.pre_exec(enter) };
    Ok(handover)
}

/// The command keeps our network, and all our files but these.
pub fn protect(command: &mut Command, protected: &Protected, folder: &Path) -> io::Result<()> {
    let entry = Entry::new(command, &protected.binds(folder)?)?;
    let enter = move || {
        entry.unshare(UnshareFlags::empty())?;
        entry.mounts.mount()?;
        entry.finish()
    };
    // SAFETY: `enter` makes only system calls.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

/// What the child needs, made before the fork.
struct Entry {
    user_map: String,
    group_map: String,
    mounts: Mounts,
    working_folder: CString,
}

impl Entry {
    fn new(command: &Command, binds: &[Bind]) -> io::Result<Self> {
        let working_folder = command.as_std().get_current_dir().unwrap_or(Path::new("."));
        Ok(Self {
            // The command keeps our user and group.
            user_map: format!("{0} {0} 1", geteuid().as_raw()),
            group_map: format!("{0} {0} 1", getegid().as_raw()),
            mounts: Mounts::new(binds)?,
            working_folder: c_path(&std::path::absolute(working_folder)?)?,
        })
    }

    /// A user namespace is what lets any user make the others. It also stops the command from reading
    /// our environment, memory and files through /proc.
    fn unshare(&self, more: UnshareFlags) -> io::Result<()> {
        // SAFETY: no caller unshares the table of file descriptors.
        unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNS | more) }?;
        write(c"/proc/self/setgroups", "deny")?;
        write(c"/proc/self/uid_map", &self.user_map)?;
        write(c"/proc/self/gid_map", &self.group_map)
    }

    /// Leaves the command no way behind the mounts.
    fn finish(&self) -> io::Result<()> {
        // The folder that it was started in lies beneath them.
        chdir(self.working_folder.as_c_str())?;
        // SAFETY: these calls take only numbers.
        unsafe {
            checked(libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC))?;
            // Root would keep its capabilities across exec, and could unmount. The first unknown one ends the list.
            let mut capability: libc::c_ulong = 0;
            while libc::prctl(libc::PR_CAPBSET_READ, capability) >= 0 {
                checked(libc::prctl(libc::PR_CAPBSET_DROP, capability).into())?;
                capability += 1;
            }
        }
        Ok(set_no_new_privs(true)?)
    }
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    let file = rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::write(file, text.as_bytes())?;
    Ok(())
}

fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
