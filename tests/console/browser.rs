//! Headless Chromium, through the few WebDriver calls that the tests need.
//!
//! They are a few lines each. fantoccini would add 23 crates to every build of the tests.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use vppflow_test_support::{PATIENCE, Process, WebClient, program};

use crate::site::key;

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
        self.follow(&format!("//main//*[self::button or self::a][. = \"{label}\"]"));
    }

    #[track_caller]
    pub fn follow(&self, xpath: &str) {
        self.fill(xpath, ENTER);
    }

    #[track_caller]
    pub fn sign_in(&self, url: &str, person: &str) {
        self.open(url);
        self.fill("//input[@id='seed']", &key(person).seed().unwrap());
        self.press("Sign in");
    }

    /// Demands that the page fits a phone, with Halt and the alerts in view at its end too.
    /// `VPPFLOW_SCREENSHOTS` names a directory for pictures of it: at a desk, and dark on a phone.
    #[track_caller]
    pub fn check_page(&self, name: &str) {
        let script = "scrollTo(0, 1e6);
            const boxes = [...document.querySelectorAll('#urgent a')].map((it) => it.getBoundingClientRect());
            scrollTo(0, 0);
            const shown = boxes.filter((it) => it.top >= 0 && it.left >= 0 && it.right <= 390 && it.height > 30);
            return [document.documentElement.scrollWidth, shown.length]";
        assert_eq!(self.run(script, &Value::Null), json!([390, 2]), "{name}");
        let Some(dir) = std::env::var_os("VPPFLOW_SCREENSHOTS") else { return };
        let tell = |command: &str, params| {
            self.call("goog/cdp/execute", &json!({"cmd": command, "params": params})).unwrap()
        };
        let resize = |width, height: Value| {
            let size =
                json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
            tell("Emulation.setDeviceMetricsOverride", size);
        };
        for (width, scheme) in [(1280, "light"), (390, "dark")] {
            tell(
                "Emulation.setEmulatedMedia",
                json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
            );
            resize(width, json!(844));
            resize(width, self.run("return document.documentElement.scrollHeight", &Value::Null));
            let png = BASE64_STANDARD
                .decode(tell("Page.captureScreenshot", json!({}))["data"].as_str().unwrap());
            std::fs::write(Path::new(&dir).join(format!("{name}-{width}.png")), png.unwrap())
                .unwrap();
        }
        resize(390, json!(844));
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
