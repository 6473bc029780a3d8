//! Faults that take a file system of their own.

mod full_disk;
mod power_cuts;

use super::*;
