//! The non-blocking calls of MPI that have started within an open transaction, and have not been seen to complete.
//!
//! MPI may touch their buffers at any moment, even from another process. Any call that could start or complete a
//! request unseen closes the transaction, so a handle here always means the same message.

use std::ops::Range;

use gridlift_abi::Binding;

/// A request, as the program names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    pub binding: Binding,
    pub value: u64,
}

struct Request {
    handle: Handle,
    /// The buffer that MPI fills, which is empty for a send.
    received: Range<u64>,
}

/// Several may have one handle, because the libraries share one among all that complete at once.
#[derive(Default)]
pub struct Requests {
    pending: Vec<Request>,
    /// The handles that the latest call which may complete requests has been given.
    awaited: Vec<Handle>,
}

impl Requests {
    pub fn are_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn add(&mut self, handle: Handle, received: Range<u64>) {
        self.pending.push(Request { handle, received });
    }

    /// The buffers that a wait for some handles may fill. `None` if one that is not `null` is unknown.
    pub fn begin_wait(&mut self, handles: Vec<Handle>, null: u64) -> Option<Vec<Range<u64>>> {
        let is_known = |handle: &Handle| {
            handle.value == null || self.pending.iter().any(|known| known.handle == *handle)
        };
        if !handles.iter().all(is_known) {
            return None;
        }
        let buffers = self
            .pending
            .iter()
            .filter(|request| handles.contains(&request.handle))
            .map(|request| request.received.clone())
            .collect();
        self.awaited = handles;
        Some(buffers)
    }

    /// Forgets the requests that the wait has completed, which are those whose handles it has changed.
    pub fn end_wait(&mut self, handles: Vec<Handle>) {
        for (before, after) in self.awaited.drain(..).zip(handles) {
            let position = self.pending.iter().position(|known| known.handle == before);
            if let Some(position) = position.filter(|_| before != after) {
                self.pending.remove(position);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NULL: u64 = 0;

    fn handles<const N: usize>(values: [u64; N]) -> Vec<Handle> {
        let binding = Binding::C;
        values.map(|value| Handle { binding, value }).into()
    }

    #[test]
    fn a_request_is_pending_until_a_wait_changes_its_handle() {
        let mut requests = Requests::default();
        for (handle, buffer) in handles([7, 7, 9]).into_iter().zip([0..0, 8..16, 32..40]) {
            requests.add(handle, buffer);
        }
        assert_eq!(requests.begin_wait(handles([7, 5]), NULL), None);

        let buffers = requests.begin_wait(handles([7, NULL, 9]), NULL);
        assert_eq!(buffers, Some(vec![0..0, 8..16, 32..40]));
        requests.end_wait(handles([NULL, NULL, 9]));

        let buffers = requests.begin_wait(handles([7, 9]), NULL);
        assert_eq!(buffers, Some(vec![8..16, 32..40]));
        assert!(requests.are_pending());
        requests.end_wait(handles([NULL, NULL]));
        assert!(!requests.are_pending());
    }
}
