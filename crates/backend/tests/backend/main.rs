//! Tests of `gridlift-backend`, through its command line. They need the tools of `./x setup`, and `./x env`.

mod inputs_oracle;
mod kernels;
mod maths;
mod operations;
mod passes;
mod ranges_oracle;
mod support;
mod walk_order;
