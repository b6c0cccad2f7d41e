//! What the runtime must know of the program's MPI: the bytes of a message, and the form of a request.

use std::ffi::c_int;

use gridlift_abi::Binding;

use crate::guest::weak_function;

// A handle is an `int` in MPICH and a pointer in Open MPI. Both arrive in one register.
weak_function!(static TYPE_SIZE = "PMPI_Type_size": unsafe extern "C" fn(u64, *mut c_int) -> c_int);
weak_function!(static EXTENT = "PMPI_Type_get_extent": Extent);
weak_function!(static TRUE_EXTENT = "PMPI_Type_get_true_extent": Extent);
weak_function!(static TYPE_FROM_FORTRAN = "PMPI_Type_f2c": unsafe extern "C" fn(c_int) -> u64);
// Each is in the `mpi.h` of its library and of those that share its ABI. Only the addresses are used.
weak_function!(static OPEN_MPI_NULL_REQUEST = "ompi_request_null": unsafe extern "C" fn());
weak_function!(static MPICH_MARK = "MPIR_Dup_fn": unsafe extern "C" fn());

const MPICH_NULL_REQUEST: u64 = 0x2c00_0000;

type Extent = unsafe extern "C" fn(datatype: u64, lower_bound: *mut i64, extent: *mut i64) -> c_int;

/// How a library represents requests in one language.
#[derive(Clone, Copy)]
pub struct RequestForm {
    pub handle_bytes: u64,
    /// The value of `MPI_REQUEST_NULL`.
    pub null: u64,
    /// The size of an `MPI_Status`.
    pub status_bytes: u64,
}

impl RequestForm {
    /// `None` for a library of an unknown kind.
    pub fn of(binding: Binding) -> Option<Self> {
        match (OPEN_MPI_NULL_REQUEST, binding) {
            (Some(null), Binding::C) => Some(Self {
                handle_bytes: 8,
                null: null as usize as u64,
                status_bytes: 24,
            }),
            (Some(_), Binding::Fortran) => Some(Self {
                handle_bytes: 4,
                null: 0,
                status_bytes: 24,
            }),
            (None, _) => MPICH_MARK.map(|_| Self {
                handle_bytes: 4,
                null: MPICH_NULL_REQUEST,
                status_bytes: 20,
            }),
        }
    }

    /// # Safety
    /// The host has the current values of `count` requests at the address.
    pub unsafe fn handles(self, address: u64, count: u64) -> Vec<u64> {
        // SAFETY: the caller's promise.
        let handle = |position: usize| unsafe {
            match self.handle_bytes {
                4 => (address as *const u32).add(position).read().into(),
                _ => (address as *const u64).add(position).read(),
            }
        };
        (0..count as usize).map(handle).collect()
    }
}

/// `None` unless the elements follow each other without gaps from the buffer's address on.
///
/// # Safety
/// The program passes this type to MPI.
pub unsafe fn bytes(binding: Binding, count: u64, handle: u64) -> Option<u64> {
    let datatype = match (binding, TYPE_FROM_FORTRAN) {
        (Binding::C, _) => handle,
        // SAFETY: the caller's promise.
        (Binding::Fortran, Some(convert)) => unsafe { convert(handle as c_int) },
        // MPICH has the same handles in both languages, and older versions have only a macro.
        (Binding::Fortran, None) => MPICH_MARK.map(|_| handle)?,
    };
    let mut size = 0;
    // SAFETY: the caller's promise, and it writes to a local.
    (unsafe { TYPE_SIZE?(datatype, &mut size) } == 0).then_some(())?;
    for query in [EXTENT?, TRUE_EXTENT?] {
        let mut lower_bound = 0;
        let mut extent = 0;
        // SAFETY: as above.
        let status = unsafe { query(datatype, &mut lower_bound, &mut extent) };
        (status == 0 && lower_bound == 0 && extent == i64::from(size)).then_some(())?;
    }
    count.checked_mul(u64::try_from(size).ok()?)
}
