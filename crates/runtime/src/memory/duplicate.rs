//! A forked copy of the process, which does something to its own memory and then shows that.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::net::UnixStream;
use std::ptr;

use super::{length, program};

/// What [`fork`] returns in each of the two processes.
pub enum Side {
    Parent(Duplicate),
    Child(Parent),
}

/// The child, as the parent sees it.
pub struct Duplicate {
    process: libc::pid_t,
    socket: UnixStream,
}

/// The parent, as the child sees it.
pub struct Parent(UnixStream);

/// # Safety
/// The child takes no lock that another thread may have held, other than those of `malloc`.
pub unsafe fn fork() -> io::Result<Side> {
    let (to_child, to_parent) = UnixStream::pair()?;
    // SAFETY: the caller's promise.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        0 => Ok(Side::Child(Parent(to_parent))),
        process => Ok(Side::Parent(Duplicate {
            process,
            socket: to_child,
        })),
    }
}

impl Duplicate {
    pub fn send(&mut self, range: &Range<u64>) -> io::Result<()> {
        let words = [range.start, range.end].map(u64::to_ne_bytes);
        self.socket.write_all(words.as_flattened())
    }

    /// Waits for the word with which the child starts to [show its memory](Parent::show_memory).
    pub fn wait_for_report(&mut self) -> io::Result<u64> {
        read_word(&self.socket)
    }

    /// Its bytes, with zeros where nothing is mapped.
    pub fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        self.send(&range)?;
        let mut bytes = vec![0; length(&range) as usize];
        self.socket.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for Duplicate {
    fn drop(&mut self) {
        // The child leaves when its socket ends. Another child may hold a copy, so closing would not do.
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
        // SAFETY: takes no memory.
        unsafe { libc::waitpid(self.process, ptr::null_mut(), 0) };
    }
}

impl Parent {
    /// The next range that it sends. The child ends if there is none.
    pub fn receive(&self) -> Range<u64> {
        let word = || read_word(&self.0).unwrap_or_else(|_| leave());
        word()..word()
    }

    /// Sends a word, and then answers each [`Duplicate::read`].
    pub fn show_memory(&self, report: u64) -> ! {
        let mut socket = &self.0;
        let mut answer = report.to_ne_bytes().to_vec();
        while socket.write_all(&answer).is_ok() {
            let range = self.receive();
            answer.resize(length(&range) as usize, 0);
            if program::copy_where_mapped(range.start, &mut answer).is_err() {
                break;
            }
        }
        leave()
    }
}

fn read_word(mut from: &UnixStream) -> io::Result<u64> {
    let mut word = [0; 8];
    from.read_exact(&mut word)?;
    Ok(u64::from_ne_bytes(word))
}

/// Runs none of the program's exit handlers, and flushes none of its buffers.
fn leave() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}
