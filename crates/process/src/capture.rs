//! Reading a child's output in bounded memory.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// What a child wrote. Past the cap, it is the start and the end, which say what failed and how.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Captured {
    pub bytes: Vec<u8>,
    /// How many bytes are missing from the middle.
    pub dropped: u64,
}

impl Captured {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Kept {
    fn push(&mut self, bytes: &[u8], cap: usize) {
        let (head, tail) = bytes.split_at(bytes.len().min(cap / 2 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(cap.div_ceil(2));
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }
}

/// A thread that empties a pipe.
pub(crate) struct Capture {
    kept: Arc<Mutex<Kept>>,
    /// Disconnects at the end of the pipe.
    ended: Receiver<()>,
}

impl Capture {
    pub(crate) fn start(mut pipe: impl Read + Send + 'static, cap: usize) -> io::Result<Capture> {
        let kept = Arc::<Mutex<Kept>>::default();
        let (reading, ended) = mpsc::sync_channel(0);
        let shared = Arc::downgrade(&kept);
        crate::child::in_background(move || {
            let _reading = reading;
            let mut chunk = [0; 16 * 1024];
            loop {
                match (pipe.read(&mut chunk), shared.upgrade()) {
                    (Ok(count @ 1..), Some(kept)) => kept.lock().unwrap().push(&chunk[..count], cap),
                    (Err(error), _) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => return,
                }
            }
        })?;
        Ok(Capture { kept, ended })
    }

    /// What has come since the last call.
    pub(crate) fn take(&self) -> Captured {
        let Kept { head: mut bytes, tail, dropped } = std::mem::take(&mut *self.kept.lock().unwrap());
        bytes.extend(tail);
        Captured { bytes, dropped }
    }

    /// Waits for the end of the pipe, but not past `deadline`: a daemon that left the child's group may hold it.
    pub(crate) fn finish(self, deadline: Instant) -> Captured {
        let _ = self.ended.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        self.take()
    }
}
