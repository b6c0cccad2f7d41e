//! Sets and relations.

use crate::ffi::*;
use crate::{Condition, Error, Expr, Node, Pairs, Points, construct};

/// Declares a type that owns an isl object. Its methods hand isl copies, so they leave their operands alone.
macro_rules! object {
    ($(#[$doc:meta])* $name:ident: $copy:ident, $free:ident, $is_empty:ident, $union:ident) => {
        $(#[$doc])*
        pub struct $name(Owned);

        impl $name {
            fn own(raw: Raw) -> Self {
                Self(Owned(raw, $free))
            }

            fn copy(&self) -> Raw {
                // SAFETY: the object is live or null.
                unsafe { $copy(self.0.0) }
            }

            /// Whether it is empty for all values of the parameters.
            pub fn is_empty(&self) -> Result<bool, Error> {
                // SAFETY: the object is live or null.
                Ok(checked(unsafe { $is_empty(self.0.0) })? == 1)
            }

            operations!(
                /// What is in either.
                union(other: Self) -> Self = $union;
            );
        }

        impl Clone for $name {
            fn clone(&self) -> Self {
                Self::own(self.copy())
            }
        }
    };
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident($($other:ident: $ty:ty)?) -> $result:ident = $function:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self $(, $other: &$ty)?) -> $result {
            // SAFETY: the function takes the references that it is given, and returns a new one of the result's type.
            $result::own(unsafe { $function(self.copy() $(, $other.copy())?) })
        }
    )*};
}

object! {
    /// Integer points in one space, or values of the parameters.
    Set: isl_set_copy, isl_set_free, isl_set_is_empty, isl_set_union
}

object! {
    /// Points in any number of named spaces.
    Instances: isl_union_set_copy, isl_union_set_free, isl_union_set_is_empty,
    isl_union_set_union
}

object! {
    /// Pairs of points in any number of spaces.
    Relation: isl_union_map_copy, isl_union_map_free, isl_union_map_is_empty,
    isl_union_map_union
}

impl From<Points> for Set {
    fn from(points: Points) -> Self {
        Self::own(construct::set(&points))
    }
}

impl From<Points> for Instances {
    fn from(points: Points) -> Self {
        Self::from_iter([points])
    }
}

impl FromIterator<Points> for Instances {
    fn from_iter<T: IntoIterator<Item = Points>>(pieces: T) -> Self {
        Self::own(construct::union_set(&Vec::from_iter(pieces)))
    }
}

impl From<Pairs> for Relation {
    fn from(pairs: Pairs) -> Self {
        Self::from_iter([pairs])
    }
}

impl FromIterator<Pairs> for Relation {
    fn from_iter<T: IntoIterator<Item = Pairs>>(pieces: T) -> Self {
        Self::own(construct::union_map(&Vec::from_iter(pieces)))
    }
}

impl Set {
    operations! {
        /// What is in both.
        intersect(other: Self) -> Self = isl_set_intersect;
        /// The values of the parameters for which there is a point.
        parameters() -> Self = isl_set_params;
        /// The same points in as few pieces as isl finds.
        coalesce() -> Self = isl_set_coalesce;
        /// The same points.
        to_instances() -> Instances = isl_union_set_from_set;
    }

    /// All values of the parameters.
    pub fn everywhere() -> Self {
        Self::of_parameters(&true.into())
    }

    /// The values of the parameters that meet a condition.
    pub fn of_parameters(condition: &Condition) -> Self {
        Self::own(construct::parameter_set(condition))
    }

    /// Whether `other` holds every point.
    pub fn is_subset(&self, other: &Self) -> Result<bool, Error> {
        // SAFETY: both objects are live or null.
        Ok(checked(unsafe { isl_set_is_subset(self.0.0, other.0.0) })? == 1)
    }

    /// Its convex pieces, each a set of its own, cannot be more than this.
    pub fn pieces(&self) -> Result<usize, Error> {
        // SAFETY: the object is live or null.
        checked(unsafe { isl_set_n_basic_set(self.0.0) })
    }

    /// The values that one coordinate takes.
    pub fn coordinate(&self, index: usize) -> Self {
        // SAFETY: each call takes the reference that the one before returned. isl checks the ranges.
        Self::own(unsafe {
            let later = (isl_set_dim(self.0.0, OUTPUTS) as u32).wrapping_sub(index as u32 + 1);
            let leading = isl_set_project_out(self.copy(), OUTPUTS, index as u32 + 1, later);
            isl_set_coalesce(isl_set_project_out(leading, OUTPUTS, 0, index as u32))
        })
    }

    /// A test of the parameters that, within `context`, says whether there is a point.
    pub fn has_points(&self, context: &Self) -> Result<Expr, Error> {
        let (build, set) = context.build_for(&self.parameters());
        // SAFETY: the build is borrowed, and the set's reference is passed on.
        Expr::take(unsafe {
            isl_ast_build_expr_from_set(build.0, isl_set_coalesce(isl_set_compute_divs(set.copy())))
        })
    }

    /// The least and greatest first coordinate, within `context`. They mean nothing where there is no point.
    pub fn bounds(&self, context: &Self) -> Result<(Expr, Expr), Error> {
        let (build, set) = context.build_for(self);
        // SAFETY: the build is borrowed, and each other call takes the reference that the one before returned.
        let [least, greatest] = [isl_set_dim_min, isl_set_dim_max].map(|end| unsafe {
            Expr::take(isl_ast_build_expr_from_pw_aff(
                build.0,
                isl_pw_aff_coalesce(end(set.copy(), 0)),
            ))
        });
        Ok((least?, greatest?))
    }

    /// A code generator in this context, and `set` with its parameters in the generator's order.
    fn build_for(&self, set: &Self) -> (Owned, Self) {
        // SAFETY: every call takes the references that it is given, but for `get_space`, which borrows.
        unsafe {
            let set = Self::own(isl_set_drop_unused_params(set.copy()));
            let all = isl_set_universe(isl_space_params(isl_set_get_space(set.0.0)));
            let context = Self::own(isl_set_intersect_params(self.copy(), all));
            let aligned = Self::own(isl_set_align_params(
                set.copy(),
                isl_set_get_space(context.0.0),
            ));
            debug_assert!(
                isl_set_dim(aligned.0.0, PARAMETERS) == isl_set_dim(context.0.0, PARAMETERS)
            );
            (
                Owned(
                    isl_ast_build_from_context(context.copy()),
                    isl_ast_build_free,
                ),
                aligned,
            )
        }
    }
}

impl Instances {
    operations! {
        /// The image under a relation.
        apply(relation: Relation) -> Self = isl_union_set_apply;
        /// The same points in as few pieces as isl finds.
        coalesce() -> Self = isl_union_set_coalesce;
        /// The points, which must lie in exactly one space.
        to_set() -> Set = isl_set_from_union_set;
    }

    /// No point.
    pub fn none() -> Self {
        Self::from_iter([])
    }

    /// Whether `other` holds every point.
    pub fn is_subset(&self, other: &Self) -> Result<bool, Error> {
        // SAFETY: both objects are live or null.
        Ok(checked(unsafe { isl_union_set_is_subset(self.0.0, other.0.0) })? == 1)
    }

    /// The outermost band of permutable loops that isl's scheduler finds, and how many loops it has.
    pub fn outer_band(&self, dependences: &Relation) -> Result<Option<(Relation, usize)>, Error> {
        const BAND: usize = 0;
        let dependences = dependences.within(self);
        // SAFETY: the setters and `child` take their references, and the getters borrow theirs.
        unsafe {
            let mut constraints = isl_schedule_constraints_on_domain(self.copy());
            constraints = isl_schedule_constraints_set_validity(constraints, dependences.copy());
            constraints = isl_schedule_constraints_set_proximity(constraints, dependences.copy());
            constraints = isl_schedule_constraints_set_coincidence(constraints, dependences.copy());
            let schedule = Owned(
                isl_schedule_constraints_compute_schedule(constraints),
                isl_schedule_free,
            );
            let top = Owned(
                isl_schedule_node_child(isl_schedule_get_root(schedule.0), 0),
                isl_schedule_node_free,
            );
            if checked(isl_schedule_node_get_type(top.0))? != BAND {
                return Ok(None);
            }
            let members = checked(isl_schedule_node_band_n_member(top.0))?;
            Ok(Some((
                Relation::own(isl_schedule_node_band_get_partial_schedule_union_map(top.0)),
                members,
            )))
        }
    }
}

impl Relation {
    operations! {
        /// The pairs in both.
        intersect(other: Self) -> Self = isl_union_map_intersect;
        /// The pairs that `other` lacks.
        subtract(other: Self) -> Self = isl_union_map_subtract;
        /// This relation, followed by `next`.
        then(next: Self) -> Self = isl_union_map_apply_range;
        /// From each point to the coordinates that this relation gives it, followed by those that `other` does.
        beside(other: Self) -> Self = isl_union_map_flat_range_product;
        /// Each pair the other way round.
        reverse() -> Self = isl_union_map_reverse;
        /// The same pairs in as few pieces as isl finds.
        coalesce() -> Self = isl_union_map_coalesce;
        /// The pairs that start at one of the points.
        starting_at(points: Instances) -> Self = isl_union_map_intersect_domain;
        /// The pairs that end at one of the points.
        ending_at(points: Instances) -> Self = isl_union_map_intersect_range;
        /// The pairs for some values of the parameters.
        given(parameters: Set) -> Self = isl_union_map_intersect_params;
        /// Where pairs start.
        domain() -> Instances = isl_union_map_domain;
        /// Where pairs end.
        range() -> Instances = isl_union_map_range;
    }

    /// No pair.
    pub fn none() -> Self {
        Self::from_iter([])
    }

    /// Reads isl's own notation, with which the tests compare what is built.
    #[cfg(test)]
    pub(crate) fn parse(text: &std::ffi::CStr) -> Self {
        // SAFETY: the text outlives the call.
        Self::own(unsafe { isl_union_map_read_from_str(context(), text.as_ptr()) })
    }

    /// The pairs that start and end among the points.
    pub fn within(&self, points: &Instances) -> Self {
        self.starting_at(points).ending_at(points)
    }

    /// Whether `other` holds every pair.
    pub fn is_subset(&self, other: &Self) -> Result<bool, Error> {
        // SAFETY: both objects are live or null.
        Ok(checked(unsafe { isl_union_map_is_subset(self.0.0, other.0.0) })? == 1)
    }

    /// Whether no two pairs start at the same point.
    pub fn is_single_valued(&self) -> Result<bool, Error> {
        // SAFETY: the object is live or null.
        Ok(checked(unsafe { isl_union_map_is_single_valued(self.0.0) })? == 1)
    }

    /// Loops that, within `context`, visit the domain in the lexicographic order of the range.
    pub fn generate(&self, context: &Set) -> Result<Node, Error> {
        // Left to align the parameters itself, the generator confuses those within a division.
        // SAFETY: every call takes the references that it is given, but for `get_space`. The build is then borrowed.
        unsafe {
            let order = Self::own(isl_union_map_align_params(
                self.copy(),
                isl_set_get_space(context.0.0),
            ));
            let context = isl_set_align_params(context.copy(), isl_union_map_get_space(order.0.0));
            let build = Owned(isl_ast_build_from_context(context), isl_ast_build_free);
            Node::take(isl_ast_build_node_from_schedule_map(build.0, order.copy()))
        }
    }
}
