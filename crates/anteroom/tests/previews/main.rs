//! Conversion and drawing, through the preview crate and real children of the binary.

mod bad_files;
mod doctor;
mod formats;
mod life;
mod pages;
mod rig;
mod sandbox;
mod sheets;
