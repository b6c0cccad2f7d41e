//! isl's C interface, and ownership of what it returns.
//!
//! Every isl function accepts null for an object, and answers it with null or a negative number.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};

use crate::Error;

pub(crate) type Raw = *mut c_void;

pub(crate) const PARAMETERS: c_int = 1;
pub(crate) const INPUTS: c_int = 2;
pub(crate) const OUTPUTS: c_int = 3;
const CONTINUE_ON_ERROR: c_int = 1;
const QUOTA_ERROR: c_int = 6;
/// Larger coefficients in a schedule give loops that are slower than the original.
const LARGEST_COEFFICIENT: c_int = 4;
const LARGEST_SHIFT: c_int = 20;

macro_rules! functions {
    ($(($($parameter:ty),*) -> $result:ty: $($name:ident)+;)*) => {
        $(functions!(@group ($($parameter),*) $result; $($name)+);)*
    };
    (@group $parameters:tt $result:ty; $($name:ident)+) => { $(functions!(@one $name $parameters $result);)+ };
    (@one $name:ident ($($parameter:ty),*) $result:ty) => {
        unsafe extern "C" { pub(crate) fn $name($(_: $parameter),*) -> $result; }
    };
}

functions! {
    () -> Raw: isl_ctx_alloc;
    (Raw) -> (): isl_ctx_reset_operations isl_ctx_reset_error;
    (Raw, c_ulong) -> (): isl_ctx_set_max_operations;
    (Raw, c_int) -> c_int: isl_options_set_on_error isl_options_set_schedule_max_coefficient
        isl_options_set_schedule_max_constant_term isl_options_set_schedule_whole_component;
    (Raw) -> *const c_char: isl_ctx_last_error_msg isl_id_get_name;
    (Raw) -> c_long: isl_val_get_num_si;
    (Raw, c_long) -> c_int: isl_val_cmp_si;
    (Raw, c_long) -> Raw: isl_val_int_from_si;
    (Raw, c_uint) -> Raw: isl_space_params_alloc isl_space_add_unnamed_tuple_ui;
    (Raw, *const c_char, *mut c_void) -> Raw: isl_id_alloc;
    (Raw, c_int, *const c_char) -> Raw: isl_space_set_tuple_name;
    (Raw, c_int, c_uint, Raw) -> Raw: isl_space_set_dim_id;
    (Raw, c_int, c_int, Raw) -> Raw: isl_aff_add_coefficient_val;
    (Raw) -> c_int: isl_ctx_last_error isl_set_is_empty isl_union_set_is_empty isl_union_map_is_empty isl_union_map_is_single_valued
        isl_schedule_node_get_type isl_schedule_node_band_n_member isl_ast_expr_get_type isl_ast_expr_op_get_type
        isl_ast_expr_op_get_n_arg isl_ast_node_get_type isl_ast_node_if_has_else_node isl_ast_node_list_size
        isl_set_n_basic_set;
    (Raw, Raw) -> c_int: isl_set_is_subset isl_union_map_is_subset isl_union_set_is_subset;
    (Raw, c_int) -> c_int: isl_set_dim;
    (Raw, c_int, c_uint, c_uint) -> Raw: isl_set_project_out isl_space_drop_dims;
    (Raw, c_int) -> Raw: isl_set_dim_min isl_set_dim_max isl_schedule_node_child isl_ast_expr_op_get_arg
        isl_ast_node_list_get_at;
    (Raw) -> Raw: isl_val_zero isl_set_copy isl_set_free isl_union_set_copy isl_union_set_free isl_union_map_copy
        isl_union_map_free isl_set_params isl_set_coalesce isl_set_get_space isl_union_map_get_space isl_set_universe isl_space_params
        isl_set_from_union_set isl_union_set_from_set isl_union_map_reverse isl_union_map_range isl_union_map_domain
        isl_union_set_coalesce isl_union_map_coalesce isl_pw_aff_coalesce isl_set_compute_divs isl_set_drop_unused_params
        isl_schedule_constraints_on_domain isl_schedule_constraints_compute_schedule isl_schedule_get_root
        isl_schedule_free isl_schedule_node_free isl_schedule_node_band_get_partial_schedule_union_map
        isl_ast_build_from_context isl_ast_build_free isl_ast_expr_free isl_ast_node_free isl_ast_node_list_free
        isl_ast_expr_int_get_val isl_ast_expr_id_get_id isl_val_free isl_id_free isl_ast_node_for_get_iterator
        isl_ast_node_for_get_init isl_ast_node_for_get_cond isl_ast_node_for_get_inc isl_ast_node_for_get_body
        isl_ast_node_if_get_cond isl_ast_node_if_get_then_node isl_ast_node_if_get_else_node
        isl_ast_node_block_get_children isl_ast_node_user_get_expr
        isl_space_copy isl_space_free isl_space_wrap isl_local_space_from_space isl_aff_zero_on_domain isl_aff_copy
        isl_aff_free isl_aff_floor isl_set_empty isl_set_unwrap isl_union_set_empty isl_union_map_empty;
    (Raw, Raw) -> Raw: isl_set_union isl_set_intersect isl_set_intersect_params isl_set_align_params
        isl_union_set_union isl_union_set_apply isl_union_map_union isl_union_map_intersect isl_union_map_subtract
        isl_union_map_flat_range_product isl_union_map_align_params
        isl_union_map_apply_range isl_union_map_intersect_domain isl_union_map_intersect_range
        isl_union_map_intersect_params isl_schedule_constraints_set_validity isl_schedule_constraints_set_proximity
        isl_schedule_constraints_set_coincidence isl_ast_build_expr_from_set isl_ast_build_expr_from_pw_aff
        isl_ast_build_node_from_schedule_map
        isl_space_map_from_domain_and_range isl_aff_add isl_aff_add_constant_val isl_aff_scale_val isl_aff_scale_down_val
        isl_aff_eq_set isl_aff_ne_set isl_aff_lt_set isl_aff_le_set isl_aff_gt_set isl_aff_ge_set
        isl_set_subtract isl_set_reset_space isl_union_set_add_set isl_union_map_add_map;
}

#[cfg(test)]
functions! {
    (Raw, *const c_char) -> Raw: isl_union_map_read_from_str;
}

thread_local! {
    pub(crate) static INJECTS_ERRORS: Cell<bool> = const { Cell::new(false) };
    /// The work that isl does not count has a budget of its own, as large as that of operations.
    static CHARGES_LEFT: Cell<u64> = const { Cell::new(0) };
    /// Never freed, so that no object can outlive it.
    static CONTEXT: Raw = {
        // SAFETY: the options are set on the context that was just made.
        unsafe {
            let context = isl_ctx_alloc();
            isl_options_set_on_error(context, CONTINUE_ON_ERROR);
            isl_options_set_schedule_max_coefficient(context, LARGEST_COEFFICIENT);
            isl_options_set_schedule_max_constant_term(context, LARGEST_SHIFT);
            isl_options_set_schedule_whole_component(context, 1);
            context
        }
    };
}

pub(crate) fn context() -> Raw {
    CONTEXT.with(|context| *context)
}

pub(crate) fn start_budget(operations: u64) {
    CHARGES_LEFT.set(operations);
    // SAFETY: the context lives as long as the thread.
    unsafe {
        isl_ctx_reset_error(context());
        isl_ctx_reset_operations(context());
        isl_ctx_set_max_operations(context(), operations);
    }
}

pub(crate) fn charge(cost: u64) {
    CHARGES_LEFT.set(CHARGES_LEFT.get().saturating_sub(cost));
    if CHARGES_LEFT.get() == 0 {
        // SAFETY: the context lives as long as the thread, and this only sets a field of it. A limit of 0 would mean none.
        unsafe { isl_ctx_set_max_operations(context(), 1) };
    }
}

/// If errors are wanted, what isl makes of the removal of a dimension from a space that has none.
pub(crate) fn injected_failure() -> Option<Raw> {
    // SAFETY: the context is live, and the second call takes what the first returns.
    let misuse =
        || unsafe { isl_space_drop_dims(isl_space_params_alloc(context(), 0), PARAMETERS, 0, 1) };
    INJECTS_ERRORS.get().then(misuse)
}

/// A count, a truth value or an enumerator, unless isl failed.
pub(crate) fn checked(answer: c_int) -> Result<usize, Error> {
    usize::try_from(answer).map_err(|_| last_error())
}

pub(crate) fn last_error() -> Error {
    // SAFETY: the context lives as long as the thread, and its message is a C string or null.
    unsafe {
        // isl may blame something else when the budget ends under it. Nothing can be allocated then.
        isl_val_free(isl_val_zero(context()));
        let message = isl_ctx_last_error_msg(context());
        match isl_ctx_last_error(context()) {
            QUOTA_ERROR => Error::Budget,
            _ if message.is_null() => Error::Failed("no reason given".into()),
            _ => Error::Failed(CStr::from_ptr(message).to_string_lossy().into_owned()),
        }
    }
}

/// An object, or null, with the function that frees it.
pub(crate) struct Owned(pub Raw, pub unsafe extern "C" fn(Raw) -> Raw);

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this holds one reference to the object, and the function is the one for its type.
        unsafe { self.1(self.0) };
    }
}
