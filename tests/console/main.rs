//! The console, against a real server and worker: in headless Chromium, and by plain requests.

mod access;
mod backtests;
mod browser;
mod deciding;
mod forms;
mod halting;
mod pages;
mod products;
mod site;
mod whole_day;
