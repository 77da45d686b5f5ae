//! The hub's pages and `--format html`, in headless Chromium.

mod browser;
mod list;
mod report;
