//! Divides a queue's rows into independent shares, and the wedges between them.

use super::tiles::{Piece, Step};
use super::{Form, Queue, Skew};

/// The pieces of one phase are independent of each other.
#[derive(Clone, Copy)]
pub enum Phase {
    Shares,
    /// Each lies after the share of its number.
    Wedges,
}

impl Phase {
    pub const IN_ORDER: [Self; 2] = [Self::Shares, Self::Wedges];
}

impl Queue {
    pub fn pieces(&self, phase: Phase) -> i64 {
        let lacks_one = matches!((phase, self.form), (Phase::Wedges, Form::Line));
        self.crew.shares() - i64::from(lacks_one)
    }

    /// Hands over the steps of one piece, in order.
    pub fn steps(&self, phase: Phase, number: i64, mut take: impl FnMut(Step)) {
        let start = self.cut(number);
        let end = self.cut(number + 1);
        let piece = Piece::new(self, |skew| match phase {
            Phase::Shares => start + skew.lead..end - skew.lag,
            Phase::Wedges => end - skew.lag..end + skew.lead,
        });
        for tile in piece.tiles(self.crew.caches_of_team(), 1) {
            piece.steps(&tile, 0..self.sweeps.len(), &mut take);
        }
    }

    /// The row at which a share starts.
    fn cut(&self, share: i64) -> i64 {
        let shares = self.crew.shares();
        match self.form {
            Form::Ring { period } => period * share / shares,
            _ if share == 0 => i64::MIN / 2,
            _ if share == shares => i64::MAX / 2,
            _ => {
                let heaviest = self.heaviest();
                let rows = heaviest.map_or(0, |sweep| sweep.extent.rows);
                let skew = heaviest.map_or(Skew::default(), |sweep| sweep.skew);
                // The outer shares lose rows to one wedge only, so they start with fewer.
                let spared = skew.wedge() / 4;
                (rows + 2 * spared) * share / shares - spared + skew.offset()
            }
        }
    }
}
