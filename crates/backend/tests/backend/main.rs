//! Tests of `gridlift-backend`, through its command line. They need the tools of `./x setup`, and `./x env`.

mod kernels;
mod operations;
mod support;
