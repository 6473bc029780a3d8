//! The quiz game example, with its real processes.

mod kills;
mod organiser;
mod site;
