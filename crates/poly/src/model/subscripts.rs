//! Recovers the dimensions of an array from its offsets, so that `a[i * n + j]` becomes `a[i][j]`.
//!
//! Any choice of strides is sound, because the guard checks that different subscripts mean different cells. A poor
//! choice only makes that check fail.

use std::collections::{BTreeMap, BTreeSet};

use gridlift_ir::{Cause, Monomial, Op, Polynomial, Value};
use gridlift_isl::{Comparison, Set};

use super::Model;
use super::arrays::Member;
use super::notation::{LARGEST_COEFFICIENT, Notation};
use crate::{Outcome, decline};

/// A constant stride of this many smaller steps is a dimension of its own.
pub(super) const SHORTEST_ROW: i64 = 16;
/// An argument with a shorter stride is more likely to number the tiles of one dimension.
const FEWEST_ROWS_IN_PLANE: i64 = 8;
const BY_ROWS_AND_WHOLE: &str = "it uses one array both by rows and as a whole";

pub(crate) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 {
        a.saturating_abs()
    } else {
        gcd(b, a.wrapping_rem(b))
    }
}

/// The term of highest degree.
fn leading(polynomial: &Polynomial) -> (Monomial, i64) {
    let term = polynomial
        .terms()
        .max_by_key(|(monomial, _)| (monomial.len(), *monomial));
    term.map_or((Vec::new(), 0), |(monomial, coefficient)| {
        (monomial.clone(), coefficient)
    })
}

/// The quotient by a stride, and what is left.
fn divide(
    notation: &Notation,
    polynomial: &Polynomial,
    stride: &Polynomial,
) -> (Polynomial, Polynomial) {
    let (sizes, step) = leading(stride);
    let mut quotient = polynomial.divided_by_monomial(&sizes, step).0;
    if sizes.is_empty() {
        // A diagonal steps by a row and a cell, either way. A constant is some rows and then part of one.
        let is_near =
            |monomial: &Monomial, c: i64| monomial.is_empty() || c.saturating_abs() > step / 2;
        // Beside a size, as in `a[i][n - 2]`, it may as well count back from there.
        let counts_back = polynomial.terms().any(|(monomial, c)| {
            c > 0 && !is_near(monomial, c) && monomial.iter().all(|&atom| notation.is_fixed(atom))
        });
        let constant_bias = if counts_back { step / 2 } else { 0 };
        let rounded = |(monomial, c): (&Monomial, i64)| {
            let bias = if monomial.is_empty() {
                constant_bias
            } else {
                step / 4
            };
            let is_near = is_near(monomial, c);
            Polynomial::term(
                monomial.clone(),
                if is_near {
                    c.saturating_add(bias).div_euclid(step)
                } else {
                    0
                },
            )
        };
        quotient = polynomial.terms().map(rounded).sum();
    }
    (
        quotient.clone(),
        polynomial.clone() - quotient * stride.clone(),
    )
}

impl Model {
    /// The array's strides, and each member's subscripts. `plane` is a stride that is longer than any loop's.
    pub(super) fn delinearise(
        &mut self,
        members: &[Member],
        plane: Option<i64>,
    ) -> Outcome<(Vec<Polynomial>, Vec<Vec<Polynomial>>)> {
        let mut strides = self.variable_strides(members);
        if let Some(components) = strides
            .first()
            .and_then(|row| self.stride_of_components(members, row))
        {
            strides.insert(0, components);
        }
        strides.extend(plane.map(Polynomial::from));
        strides.extend(
            self.constant_strides(members)
                .into_iter()
                .map(Polynomial::from),
        );
        let mut subscripts = Vec::new();
        let mut rests = Vec::new();
        let mut cell = 0;
        for Member { id, offset } in members {
            let mut rest = offset.clone();
            let take = |stride: &Polynomial| {
                let quotient;
                (quotient, rest) = divide(&self.notation, &rest, stride);
                quotient
            };
            subscripts.push(strides.iter().map(take).collect::<Vec<_>>());
            let bytes = self.nodes[*id]
                .stmt
                .access()
                .map_or(1, |(_, ty)| ty.bytes());
            cell = rest.terms().map(|term| term.1).fold(gcd(cell, bytes), gcd);
            rests.push(rest);
        }
        strides.push(cell.into());
        let is_written = members
            .iter()
            .any(|member| self.nodes[member.id].stmt.written().is_some());
        for ((member, own), rest) in members.iter().zip(&mut subscripts).zip(rests) {
            own.push(rest.divided_by_monomial(&[], cell).0);
            for inner in (1..strides.len()).rev() {
                let (row, spare) = divide(&self.notation, &strides[inner - 1], &strides[inner]);
                if spare.is_zero() && !row.is_zero() {
                    self.keep_in_row(member.id, &mut own[inner - 1..=inner], &row, is_written)?;
                }
            }
        }
        if is_written {
            self.guess_rows_of_data(members, &strides, &mut subscripts);
        }
        if is_written && self.has_flat_sweep(&strides, &subscripts) {
            return decline(Cause::Irregular, BY_ROWS_AND_WHOLE);
        }
        Ok((strides, subscripts))
    }

    /// A flat index that is data hardly stays in the first row. If all other accesses are to the row of some loop around
    /// it, as when a sort works through its buckets, it is taken to stay in that row too.
    fn guess_rows_of_data(
        &self,
        members: &[Member],
        strides: &[Polynomial],
        subscripts: &mut [Vec<Polynomial>],
    ) {
        let [row_bytes, cell] = strides else { return };
        let (row_length, spare) = divide(&self.notation, row_bytes, cell);
        let is_flat = |own: &[Polynomial]| {
            own[0].is_zero() && own[1].atoms().any(|atom| self.notation.is_data(atom))
        };
        let rows: BTreeSet<_> = subscripts
            .iter()
            .filter(|own| !is_flat(own))
            .map(|own| own[0].clone())
            .collect();
        let Some(row) = rows.first().filter(|_| rows.len() == 1 && spare.is_zero()) else {
            return;
        };
        for (Member { id, .. }, own) in members
            .iter()
            .zip(subscripts)
            .filter(|(_, own)| is_flat(own))
        {
            let around = self.loops_around(*id);
            let is_in_sight = |atom: Value| {
                let counts = |&outer: &usize| {
                    self.nodes[outer]
                        .stmt
                        .as_loop()
                        .is_some_and(|own| own.counter == atom)
                };
                self.notation.is_fixed(atom) || around.iter().any(counts)
            };
            if self.notation.is_affine(row) && row.atoms().all(is_in_sight) {
                own[0] = row.clone();
                own[1] = own[1].clone() - row.clone() * row_length.clone();
            }
        }
    }

    /// Whether some access stays in one row, by a count that has nothing to do with the array's shape or with the
    /// accesses that change rows. That is the number of all cells as a rule, for which the guard would always fail.
    fn has_flat_sweep(&self, strides: &[Polynomial], subscripts: &[Vec<Polynomial>]) -> bool {
        let stays_in_row = |own: &&Vec<Polynomial>| {
            own.iter()
                .rev()
                .skip(1)
                .flat_map(Polynomial::atoms)
                .all(|atom| self.notation.is_fixed(atom))
        };
        let (flat, by_rows): (Vec<_>, Vec<_>) = subscripts.iter().partition(stays_in_row);
        let sizes = |polynomials: &[Polynomial]| -> BTreeSet<Value> {
            let variables = polynomials
                .iter()
                .flat_map(Polynomial::atoms)
                .flat_map(|atom| atom.variables().to_vec());
            variables
                .filter(|&variable| self.notation.is_fixed(variable))
                .collect()
        };
        let limits = |own: &[Polynomial]| -> Vec<Polynomial> {
            own.iter()
                .flat_map(Polynomial::atoms)
                .filter_map(|atom| self.limits.get(&atom).cloned())
                .collect()
        };
        let mut related = sizes(strides);
        for own in by_rows.iter() {
            related.extend(sizes(&[&own[..], &limits(own)].concat()));
        }
        // A loop along the last row, as `a[n][j]`, shows the length of a row too.
        let is_in_far_row = |own: &&&Vec<Polynomial>| !sizes(&own[..own.len() - 1]).is_empty();
        for own in flat.iter().filter(is_in_far_row) {
            related.extend(sizes(&limits(own)));
        }
        let is_unrelated = |own: &&Vec<Polynomial>| {
            let own = sizes(&limits(own));
            !own.is_empty() && own.is_disjoint(&related)
        };
        !by_rows.is_empty() && flat.iter().any(is_unrelated)
    }

    /// What multiplies each product of varying atoms.
    fn coefficients(&self, offset: &Polynomial) -> BTreeMap<Monomial, Polynomial> {
        let mut found: BTreeMap<_, Polynomial> = BTreeMap::new();
        for (monomial, coefficient) in offset.terms() {
            let (sizes, varying): (Monomial, Monomial) = monomial
                .iter()
                .partition(|&&atom| self.notation.is_fixed(atom));
            let sum = found.entry(varying).or_default();
            *sum = sum.clone() + Polynomial::term(sizes, coefficient);
        }
        found
    }

    /// A sweep along antidiagonals, as in `a[j][d - j]`, steps by a row less a cell. This puts the row in place of that.
    fn straightened(
        &self,
        mut steps: BTreeMap<Monomial, Polynomial>,
    ) -> BTreeMap<Monomial, Polynomial> {
        let is_antidiagonal = |varying: &Monomial, step: &Polynomial| {
            let [along] = varying[..] else { return false };
            let cell = Polynomial::from(step.coefficient(&[]).saturating_neg());
            let picks_diagonal = |atom: Value| {
                atom.variables()
                    .iter()
                    .any(|&outer| outer != along && steps.get(&vec![outer]) == Some(&cell))
            };
            step.as_constant().is_none()
                && self
                    .limits
                    .get(&along)
                    .is_some_and(|limit| limit.atoms().any(picks_diagonal))
        };
        let skewed: Vec<_> = steps
            .iter()
            .filter(|(varying, step)| is_antidiagonal(varying, step))
            .map(|(_, step)| step.clone())
            .collect();
        for step in steps.values_mut().filter(|step| skewed.contains(step)) {
            *step = step.filtered(|monomial| !monomial.is_empty());
        }
        steps
    }

    fn variable_strides(&self, members: &[Member]) -> Vec<Polynomial> {
        let all: Vec<_> = members
            .iter()
            .map(|member| self.straightened(self.coefficients(&member.offset)))
            .collect();
        let mut candidates: Vec<_> = all
            .iter()
            .flat_map(|own| own.iter().map(|entry| (own.len(), entry)))
            .collect();
        candidates
            .retain(|(_, (varying, step))| !varying.is_empty() && step.as_constant().is_none());
        // A diagonal shows fewer counters than a row and a column do, and has a longer stride.
        candidates.sort_by_key(|(counters, (_, step))| {
            (step.terms().count(), std::cmp::Reverse(*counters))
        });
        let mut strides = BTreeMap::new();
        for (_, (_, step)) in candidates {
            let (sizes, own) = leading(step);
            let multiples = all
                .iter()
                .flat_map(BTreeMap::values)
                .map(|other| other.coefficient(&sizes));
            let (finer, spare) = step.divided_by_monomial(&[], own / multiples.fold(own, gcd));
            let stride = if spare.is_zero() {
                finer
            } else {
                step.clone() * own.signum().into()
            };
            strides.entry((sizes.len(), sizes)).or_insert(stride);
        }
        strides.into_values().rev().collect()
    }

    fn constant_strides(&self, members: &[Member]) -> Vec<i64> {
        let mut candidates = Vec::new();
        for Member { offset, .. } in members {
            let all = self
                .coefficients(offset)
                .into_iter()
                .filter(|entry| !entry.0.is_empty());
            let steps: Vec<_> = all
                .filter_map(|(varying, step)| {
                    Some((varying[0], step.as_constant()?.saturating_abs()))
                })
                .collect();
            for &(_, step) in &steps {
                let has_row = steps.iter().any(|&(atom, smaller)| {
                    let limit = self.limits.get(&atom);
                    if limit.is_some_and(|limit| self.is_tile(limit)) {
                        return false;
                    }
                    let is_long = limit.is_some_and(|limit| limit.as_constant().is_none());
                    smaller < step && (is_long || step / smaller >= SHORTEST_ROW)
                });
                candidates.extend(
                    (has_row || step.unsigned_abs() > LARGEST_COEFFICIENT)
                        .then_some((steps.len(), step)),
                );
            }
        }
        // A diagonal steps by a row and a cell. The row itself shows where some access walks down a column.
        let offsets = members.iter().flat_map(|member| member.offset.terms());
        let steps: Vec<_> = offsets
            .filter(|term| term.0.len() == 1)
            .map(|term| term.1.saturating_abs())
            .collect();
        for (_, step) in &mut candidates {
            let is_row = |row: &&i64| {
                steps.contains(&(*step - **row)) && (*step - **row) < **row / SHORTEST_ROW
            };
            *step = *steps.iter().find(is_row).unwrap_or(step);
        }
        candidates.sort_by_key(|&(counters, step)| (std::cmp::Reverse(counters), step));
        let mut strides: Vec<i64> = Vec::new();
        for (_, step) in candidates {
            let is_another = |&known: &i64| step.max(known) / step.min(known) < 2;
            strides.extend((!strides.iter().any(is_another)).then_some(step));
        }
        strides.sort_by_key(|&stride| std::cmp::Reverse(stride));
        strides
    }

    /// No loop steps through the planes of `a[k][j][i] = a[k - 1][j][i]` if `k` is an argument. Without that dimension,
    /// a row would seem to depend on the one that is a plane's rows before it.
    pub(super) fn stride_of_fixed_plane(&self, members: &[Member]) -> Option<i64> {
        let first = &members.first()?.offset;
        let is_fixed =
            |monomial: &Monomial| monomial.iter().all(|&atom| self.notation.is_fixed(atom));
        let mut longest_step = 1;
        for (monomial, step) in members.iter().flat_map(|member| member.offset.terms()) {
            match monomial.len() {
                _ if is_fixed(monomial) => {}
                1 => longest_step = longest_step.max(step.saturating_abs()),
                _ => return None,
            }
        }
        let (index, stride) = first
            .terms()
            .filter(|(monomial, _)| monomial.len() == 1 && is_fixed(monomial))
            .max_by_key(|&(_, stride)| stride)
            .filter(|&(_, stride)| stride / longest_step >= FEWEST_ROWS_IN_PLANE)?;
        let mut changes_plane = false;
        for Member { offset, .. } in members {
            let apart = offset
                .coefficient(&[])
                .checked_sub(first.coefficient(&[]))?;
            let beyond_plane = apart.rem_euclid(stride);
            if offset.coefficient(index) != stride
                || beyond_plane.min(stride - beyond_plane) > stride / 4
            {
                return None;
            }
            changes_plane |= apart.saturating_abs() > stride / 2;
        }
        changes_plane.then_some(stride)
    }

    /// No loop steps through the components of `flux(i, k, 1:4)` once that has been unrolled. If their distance has a size
    /// that bounds no loop, a row would seem to meet a later row of the component before.
    fn stride_of_components(&self, members: &[Member], row: &Polynomial) -> Option<Polynomial> {
        let is_write = |member: &&Member| self.nodes[member.id].stmt.written().is_some();
        let written: BTreeSet<&Polynomial> = members
            .iter()
            .filter(is_write)
            .map(|member| &member.offset)
            .collect();
        let first = *written.first()?;
        let moves_alike =
            |member: &Member| self.notation.split(&member.offset).0 == self.notation.split(first).0;
        if !members.iter().all(moves_alike) {
            return None;
        }
        let bounds_no_loop = |size: Value| {
            let mut known = self.limits.values().flat_map(Polynomial::atoms);
            known.all(|atom| atom != size)
        };
        let rows_apart = written.iter().map(|&other| {
            let rows = divide(&self.notation, &(other.clone() - first.clone()), row).0;
            rows.clone() * leading(&rows).1.signum().into()
        });
        let rows = rows_apart
            .filter(|rows| rows.atoms().any(bounds_no_loop))
            .min_by_key(|rows| leading(rows).1)?;
        Some(rows * row.clone())
    }

    /// Whether a count is cut short by a minimum, as that of a loop within a tile is. Tiles do not make rows.
    fn is_tile(&self, limit: &Polynomial) -> bool {
        limit
            .atoms()
            .any(|atom| !self.notation.is_fixed(atom) && atom.operands_of::<2>(Op::SMin).is_some())
    }

    /// Rewrites `a[i + 1][-1]` as `a[i][n - 1]`, and the reverse for a column that is always past the row's end.
    fn keep_in_row(
        &mut self,
        id: usize,
        pair: &mut [Polynomial],
        row: &Polynomial,
        is_written: bool,
    ) -> Outcome<()> {
        let scope = self.nodes[id].scope.clone();
        let column = pair[1].clone();
        if !self.notation.is_affine(&column) {
            return Ok(());
        }
        let mut is_never = |polynomial: &Polynomial, to_zero: Comparison| {
            let holds = self.notation.constraint(polynomial, to_zero, 0);
            Set::from(scope.with([holds]).iterations()).is_empty()
        };
        let mut rows = 0;
        if column.terms().any(|term| term.1 < 0) && is_never(&column, Comparison::AtLeast)? {
            rows = -1;
        } else if row.as_constant().is_some()
            && !column.is_zero()
            && is_never(&(column.clone() - row.clone()), Comparison::Less)?
        {
            rows = 1;
        }
        pair[0] = pair[0].clone() + rows.into();
        pair[1] = column - row.clone() * rows.into();
        let spans_rows = |limit: &Polynomial| match (row.as_constant(), limit.as_constant()) {
            (Some(row), Some(limit)) => limit > 2 * row,
            _ => row.as_constant().is_none() && leading(limit).0.len() > leading(row).0.len(),
        };
        if is_written
            && pair[1]
                .atoms()
                .any(|atom| self.limits.get(&atom).is_some_and(spans_rows))
        {
            return decline(Cause::Irregular, BY_ROWS_AND_WHOLE);
        }
        Ok(())
    }
}
