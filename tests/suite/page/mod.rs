//! The hub's pages and the HTML report, in a real browser.
