//! The statements between a transaction's nests. The host runs them, but their memory may be on the device.

use gridlift_ir::{Block, Builder, Callee, Kind, Memory, Place, Stmt, Target, Value};

use super::{Gpu, give_up_unless};
use crate::division::FEW_BYTES;

impl Gpu<'_> {
    pub(super) fn through_services(&mut self, block: Block) -> Block {
        let rewrite = |mut stmt: Stmt| {
            if let Some(body) = stmt.body_mut() {
                *body = self.through_services(std::mem::take(body));
                return stmt;
            }
            Stmt {
                kind: Kind::Group(Builder::build(|b| self.statement(b, stmt.kind.clone()))),
                ..stmt
            }
        };
        block.into_iter().map(rewrite).collect()
    }

    fn statement(&mut self, b: &mut Builder, kind: Kind) {
        let services = self.services;
        let read = |b: &mut Builder, address: Value, bytes: i64| {
            let buffer = b.reserve(Memory::Private, bytes);
            let has_read = services.read(b, address, bytes.into(), buffer);
            give_up_unless(b, has_read);
            buffer
        };
        let write = |b: &mut Builder, address: Value, bytes: i64, buffer: Value| {
            let has_written = services.write(b, address, bytes.into(), buffer);
            give_up_unless(b, has_written);
        };
        match &kind {
            Kind::Load { result, place } => {
                let place = Place::new(
                    read(b, place.address, result.ty().bytes()),
                    Memory::Host,
                    result.ty(),
                );
                b.push(Kind::Load {
                    result: *result,
                    place,
                });
            }
            Kind::Store { place, value } => {
                let buffer = b.reserve(Memory::Private, 8);
                b.store(Memory::Host, buffer, *value);
                write(b, place.address, value.ty().bytes(), buffer);
            }
            Kind::Reserve { result, bytes, .. } => {
                let temporary = self.temporary(*bytes);
                b.define(*result, temporary);
            }
            Kind::Call {
                callee: Callee::Allocate(_),
                arguments,
                results,
            } => {
                let block = results[0];
                let bytes = crate::shape::grid::volume(arguments);
                b.push(kind);
                b.when(!block.equals(0), |b| services.allocated(b, block, bytes));
            }
            Kind::Call {
                callee: Callee::Free,
                arguments,
                ..
            } => services.freed(b, arguments[0]),
            Kind::Call {
                callee: callee @ (Callee::Fill | Callee::Copy),
                arguments,
                ..
            } => match arguments[2].signed() {
                Some(bytes @ 0..=FEW_BYTES) if *callee == Callee::Copy => {
                    let buffer = read(b, arguments[1], bytes);
                    write(b, arguments[0], bytes, buffer);
                }
                Some(bytes @ 0..=FEW_BYTES) => {
                    let buffer = b.reserve(Memory::Private, bytes);
                    b.call_void(Callee::Fill, &[&[buffer], &arguments[1..]].concat());
                    write(b, arguments[0], bytes, buffer);
                }
                _ => self.abandon(b, "a fill or a copy that only the host can make"),
            },
            Kind::Call {
                callee: Callee::Fatal(_),
                ..
            } => self.abandon(b, "the loop ends the program or throws"),
            Kind::Call {
                callee: Callee::Named(_),
                ..
            } => self.abandon(b, "the loop calls the host's library"),
            Kind::Exit {
                target: Target::Broken(why),
                ..
            } => self.abandon(b, why),
            _ => b.push(kind),
        }
    }

    pub(super) fn abandon(&self, b: &mut Builder, why: &str) {
        self.services.guard_failed(b, why);
        b.leave(false.into());
    }

    /// Memory on the device that lasts for the whole run.
    pub(super) fn temporary(&mut self, bytes: i64) -> Value {
        let address = self.services.temporary(&mut self.prologue, bytes.into());
        give_up_unless(&mut self.prologue, !address.equals(0));
        address
    }
}
