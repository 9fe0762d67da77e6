//! A halt always arrives. Each test holds its fault until the units have been looked at.

mod answers;
mod fast_clock;
mod faults;
mod forgeries;
mod local_stop;
mod plant;
mod restores;
