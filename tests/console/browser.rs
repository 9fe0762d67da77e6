//! Headless Chromium, through the few WebDriver calls that the tests need.
//!
//! They are a few lines each. fantoccini would add 23 crates to every build of the tests.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};
use vppflow_test_support::{PATIENCE, Process, WebClient, program};

/// What WebDriver calls an element's reference.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const ENTER: &str = "\u{e007}";
/// How long the driver itself waits for an element, before it is asked again.
const LOOK_MILLISECONDS: u64 = 1_000;

pub struct Browser {
    driver: WebClient,
    session: String,
    _process: Process,
}

impl Browser {
    /// As wide as a phone. `None`, with a visible skip, where there is no Chromium.
    pub fn start() -> Option<Self> {
        let (chromium, driver) = (program(&["chromium"])?, program(&["chromedriver"])?);
        let mut process = Process::start(Command::new(driver).arg("--port=0"));
        let port = std::iter::repeat_with(|| process.read_line()).find_map(|line| {
            Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
        })?;
        let driver = WebClient::to(&format!("127.0.0.1:{port}"));
        let arguments = [
            "--headless",
            // Its sandbox refuses root, and it opens only the test's own pages.
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--accept-lang=en",
        ];
        let phone = json!({"deviceMetrics": {"width": 390, "height": 844, "touch": false}});
        let wanted = json!({
            "goog:chromeOptions": {"binary": chromium, "args": arguments, "mobileEmulation": phone},
            "timeouts": {"implicit": LOOK_MILLISECONDS},
        });
        let reply =
            driver.post("/session", &json!({"capabilities": {"alwaysMatch": wanted}})).json();
        let session = reply["value"]["sessionId"].as_str().unwrap_or_else(|| panic!("{reply}"));
        Some(Self { session: format!("/session/{session}"), driver, _process: process })
    }

    fn call(&self, command: &str, body: &Value) -> Result<Value, Value> {
        let reply = self.driver.post(&format!("{}/{command}", self.session), body);
        let value = reply.json()["value"].take();
        if reply.status == 200 { Ok(value) } else { Err(value) }
    }

    #[track_caller]
    pub fn open(&self, url: &str) {
        self.call("url", &json!({"url": url})).unwrap();
    }

    /// The value of a script's `return`, which may be a promise.
    #[track_caller]
    pub fn run(&self, script: &str, argument: &Value) -> Value {
        self.call("execute/sync", &json!({"script": script, "args": [argument]})).unwrap()
    }

    /// Tries until the page has such an element and `act` works on it, through loads and updates.
    #[track_caller]
    fn with(&self, xpath: &str, act: impl Fn(&str) -> Result<Value, Value>) {
        let started = Instant::now();
        loop {
            let found = self.call("element", &json!({"using": "xpath", "value": xpath}));
            let Err(error) = found.and_then(|it| act(it[ELEMENT].as_str().unwrap())) else {
                return;
            };
            if started.elapsed() > PATIENCE {
                let page = self.run("return document.body.innerText", &Value::Null);
                panic!("{xpath}: {}\n{page}", error["message"]);
            }
        }
    }

    /// Waits until the page has that text, outside anything that is hidden.
    #[track_caller]
    pub fn sees(&self, text: &str) {
        let shown = "not(ancestor-or-self::*[@hidden])";
        self.has(&format!("//body//*[text()[contains(., \"{text}\")] and {shown}]"));
    }

    #[track_caller]
    pub fn has(&self, xpath: &str) {
        self.with(xpath, |_| Ok(Value::Null));
    }

    #[track_caller]
    pub fn fill(&self, xpath: &str, text: &str) {
        self.with(xpath, |it| self.call(&format!("element/{it}/value"), &json!({"text": text})));
    }

    /// Presses a button or follows a link, by keyboard.
    #[track_caller]
    pub fn press(&self, label: &str) {
        self.fill(&format!("//main//*[self::button or self::a][. = \"{label}\"]"), ENTER);
    }

    /// Presses a button, and the one that then asks to confirm it.
    #[track_caller]
    pub fn confirm(&self, label: &str) {
        self.press(label);
        self.fill(&format!("//dialog[@open]//button[. = \"{label}\"]"), ENTER);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.driver.call("DELETE", &self.session, "");
    }
}
