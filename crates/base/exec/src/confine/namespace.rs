//! Starts a command in a network namespace of its own, and gets us listeners inside it.
//!
//! Most of this runs in the child between fork and exec. Other threads' locks may be held there for
//! ever, so that code makes only system calls, and allocates nothing.
#![expect(unsafe_code, reason = "there is no safe way to run code before exec")]

use std::{
    ffi::CStr,
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    net::{SocketAddr, TcpListener},
    os::{
        fd::{AsFd, AsRawFd, OwnedFd},
        unix::net::UnixDatagram,
    },
};

use rustix::{
    fs::{Mode, OFlags},
    net::{
        self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
        SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
    },
    process::{getegid, geteuid},
    thread::{UnshareFlags, unshare_unsafe},
};
use tokio::process::Command;

const BACKLOG: i32 = 128;

/// The channel over which the child sends us its listeners.
pub struct Handover {
    channel: UnixDatagram,
    count: usize,
}

impl Handover {
    /// Call this once the command has been spawned.
    pub fn receive_listeners(self) -> io::Result<Vec<TcpListener>> {
        (0..self.count).map(|_| receive(&self.channel).map(TcpListener::from)).collect()
    }
}

pub fn isolate(command: &mut Command, addresses: Vec<SocketAddr>) -> io::Result<Handover> {
    let (ours, theirs) = UnixDatagram::pair()?;
    let handover = Handover { channel: ours, count: addresses.len() };
    // The command keeps our user and group.
    let user_map = format!("{0} {0} 1", geteuid().as_raw());
    let group_map = format!("{0} {0} 1", getegid().as_raw());
    let enter = move || {
        // A user namespace is what lets any user make a network namespace. It also stops the command
        // from reading our environment through /proc.
        // SAFETY: these flags do not unshare the table of file descriptors.
        unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNET) }?;
        write(c"/proc/self/setgroups", "deny")?;
        write(c"/proc/self/uid_map", &user_map)?;
        write(c"/proc/self/gid_map", &group_map)?;
        raise_loopback()?;
        for address in &addresses {
            send(&theirs, &listen(address)?)?;
        }
        Ok(())
    };
    // SAFETY: `enter` makes only system calls.
    unsafe { command.pre_exec(enter) };
    Ok(handover)
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    let file = rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::write(file, text.as_bytes())?;
    Ok(())
}

fn raise_loopback() -> io::Result<()> {
    let socket = net::socket_with(AddressFamily::INET, SocketType::DGRAM, SocketFlags::CLOEXEC, None)?;
    // SAFETY: `ifreq` is plain data for which zeros are valid, and the call reads only that.
    let status = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn listen(address: &SocketAddr) -> io::Result<OwnedFd> {
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let socket = net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK, None)?;
    net::bind(&socket, address)?;
    net::listen(&socket, BACKLOG)?;
    Ok(socket)
}

/// A socket stays in the namespace where it was made, whoever holds it.
fn send(channel: &UnixDatagram, socket: &OwnedFd) -> io::Result<()> {
    let sockets = [socket.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&sockets));
    net::sendmsg(channel, &[IoSlice::new(&[0])], &mut control, SendFlags::DONTWAIT)?;
    Ok(())
}

fn receive(channel: &UnixDatagram) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    net::recvmsg(
        channel,
        &mut [IoSliceMut::new(&mut [0])],
        &mut control,
        RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC,
    )?;
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(mut sockets) = message
            && let Some(socket) = sockets.next()
        {
            return Ok(socket);
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}
