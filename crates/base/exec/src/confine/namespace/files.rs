//! Makes the mounts, in the child.

use std::{
    ffi::{CStr, CString},
    io,
};

use rustix::{
    mount::{MountFlags, MountPropagationFlags, UnmountFlags, mount, mount_bind_recursive, mount_change, unmount},
    process::{chdir, geteuid, pivot_root},
};

use super::{Bind, c_path, checked};

pub struct Mounts(Vec<Mount>);

struct Mount {
    source: CString,
    target: CString,
    is_writable: bool,
}

impl Mounts {
    pub fn new(binds: &[Bind]) -> io::Result<Self> {
        let convert = |Bind { source, target, is_writable }: &Bind| {
            Ok(Mount { source: c_path(source)?, target: c_path(target)?, is_writable: *is_writable })
        };
        binds.iter().map(convert).collect::<io::Result<_>>().map(Self)
    }

    pub fn mount(&self) -> io::Result<()> {
        mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        for Mount { source, target, is_writable } in &self.0 {
            mount_bind_recursive(source.as_c_str(), target.as_c_str())?;
            if !is_writable {
                make_read_only(target)?;
            }
        }
        Ok(())
    }
}

/// Unlike a remount, this also covers the mounts below `target`.
fn make_read_only(target: &CStr) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let size = size_of_val(&change);
    // SAFETY: the call only reads the path, and `size` bytes of `change`.
    let result = unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, target.as_ptr(), libc::AT_RECURSIVE, &change, size)
    };
    checked(result).map(drop)
}

/// Nothing outside `root` is left in the namespace.
pub fn change_root(root: &CStr) -> io::Result<()> {
    chdir(root)?;
    let mut flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    // Root needs no capability to change the kernel's settings there.
    flags.set(MountFlags::RDONLY, geteuid().is_root());
    // The first process has our command line.
    mount(c"proc", c"proc", c"proc", flags, c"hidepid=ptraceable")?;
    // The old root ends up on top of the new one, from where it is taken off.
    pivot_root(c".", c".")?;
    Ok(unmount(c".", UnmountFlags::DETACH)?)
}
