//! The buffer that both writers fill.
//!
//! It is zeroed ahead and never grows within an entry. So a write is one check of bounds and a few stores of fixed
//! size, after which the end moves on by as much as counts.

pub struct Output {
    /// What lies past `len` means nothing.
    bytes: Vec<u8>,
    pub(super) len: usize,
    ran_out: bool,
}

impl Output {
    pub(super) fn with_room(bytes: usize) -> Output {
        Output { bytes: vec![0; bytes + 256], len: 0, ran_out: false }
    }

    /// Calls `write`, and again from the same place for as long as it runs out of room.
    #[inline(always)]
    pub(super) fn write_whole(&mut self, mut write: impl FnMut(&mut Output)) {
        let start = self.len;
        loop {
            write(self);
            if !self.ran_out {
                return;
            }
            self.bytes.resize(self.bytes.len() + self.bytes.len() / 2, 0);
            (self.len, self.ran_out) = (start, false);
        }
    }

    /// Has `write` fill in the start of the next `ROOM` bytes, and say how many of them count.
    #[inline(always)]
    pub(super) fn put<const ROOM: usize>(&mut self, write: impl FnOnce(&mut [u8; ROOM]) -> usize) {
        match self.bytes.get_mut(self.len..).and_then(|rest| rest.first_chunk_mut()) {
            Some(room) => self.len += write(room),
            None => self.ran_out = true,
        }
    }

    /// The first `len` of these bytes.
    #[inline(always)]
    pub(super) fn put_start_of<const SIZE: usize>(&mut self, bytes: &[u8; SIZE], len: usize) {
        self.put(|room| {
            *room = *bytes;
            len
        });
    }

    pub(super) fn put_slice(&mut self, bytes: &[u8]) {
        match self.bytes.get_mut(self.len..self.len + bytes.len()) {
            Some(room) => room.copy_from_slice(bytes),
            None => return self.ran_out = true,
        }
        self.len += bytes.len();
    }

    /// After running out of room, there may be nothing to take back.
    #[inline(always)]
    pub(super) fn take_back_one(&mut self) {
        self.len -= usize::from(!self.ran_out);
    }

    /// Fills in a byte that was left open.
    #[inline(always)]
    pub(super) fn set(&mut self, at: usize, byte: u8) {
        if let Some(open) = self.bytes.get_mut(at).filter(|_| !self.ran_out) {
            *open = byte;
        }
    }

    /// What is written from `start` on.
    pub(super) fn since(&self, start: usize) -> &[u8] {
        &self.bytes[start..self.len]
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.bytes.truncate(self.len);
        self.bytes
    }
}
