//! The console, against a real server and worker: in headless Chromium, and by plain requests.

mod access;
mod browser;
mod deciding;
mod halting;
mod pages;
mod site;
