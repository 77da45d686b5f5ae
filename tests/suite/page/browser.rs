//! Headless Chromium, driven over WebDriver.

use nix::unistd::Uid;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Running, command, eventually, free_port, request};

/// Without most of these, Chromium calls home.
const FLAGS: [&str; 7] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// The least contrast between any text and what is behind it.
const CONTRAST: &str = "
    const pixel = new OffscreenCanvas(1, 1).getContext('2d');
    const light = (colours) => {
      for (const colour of colours) { pixel.fillStyle = colour; pixel.fillRect(0, 0, 1, 1); }
      const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (node) => (node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : []);
    const hasText = (node) => [...node.childNodes].some((child) => child.data?.trim());
    return Math.min(...[...document.body.querySelectorAll('*')].filter(hasText).map((node) => {
      const ratio = light(behind(node)) / light([getComputedStyle(node).color]);
      return Math.max(ratio, 1 / ratio);
    }));";

pub struct Browser {
    session: String,
    _driver: Running,
    _files: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let (port, files) = (free_port(), TempDir::new().unwrap());
        let driver = Running::start(command("chromedriver").arg(format!("--port={port}")).env("TMPDIR", files.path()));
        driver.wait_for("started successfully");
        let mut browser = Self { session: format!("http://127.0.0.1:{port}/session"), _driver: driver, _files: files };
        // Chromium refuses to start as root with its sandbox on.
        let flags: Vec<_> = FLAGS.into_iter().chain(Uid::effective().is_root().then_some("--no-sandbox")).collect();
        let session =
            browser.ask("", json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}}));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.resize(1280);
        browser
    }

    #[track_caller]
    fn ask(&self, path: &str, body: Value) -> Value {
        let reply = request("POST", &format!("{}{path}", self.session), &[], body.to_string().as_bytes()).unwrap();
        assert_eq!(reply.status, 200, "{path} {body}: {}", reply.body);
        reply.json()["value"].take()
    }

    pub fn open(&self, url: &str) {
        self.ask("/url", json!({"url": url}));
    }

    /// Clicks the first element that the XPath finds.
    #[track_caller]
    pub fn click(&self, xpath: &str) {
        let found = self.ask("/element", json!({"using": "xpath", "value": xpath}));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.ask(&format!("/element/{element}/click"), json!({}));
    }

    /// Clicks the link or button that says `text`, and waits for where it leads.
    #[track_caller]
    pub fn follow(&self, text: &str) {
        let here = || self.script("return document.readyState == 'complete' ? location.href : null");
        let before = here();
        self.click(&format!("(//a|//button)[contains(., '{text}')]"));
        eventually("the next page", || Some(here()).filter(|now| !now.is_null() && *now != before));
    }

    #[track_caller]
    pub fn script(&self, script: &str) -> Value {
        self.ask("/execute/sync", json!({"script": script, "args": []}))
    }

    /// `expression` for each visible `node` that matches `selector`.
    #[track_caller]
    pub fn each<T: serde::de::DeserializeOwned>(&self, selector: &str, expression: &str) -> Vec<T> {
        let nodes = format!("[...document.querySelectorAll({selector:?})].filter((node) => node.checkVisibility())");
        serde_json::from_value(self.script(&format!("return {nodes}.map((node) => {expression})"))).unwrap()
    }

    /// The words of each visible element that matches `selector`.
    #[track_caller]
    pub fn texts(&self, selector: &str) -> Vec<String> {
        self.each(selector, r"node.innerText.replace(/\s+/g, ' ').trim()")
    }

    fn emulate(&self, what: &str, parameters: Value) {
        self.ask("/goog/cdp/execute", json!({"cmd": format!("Emulation.{what}"), "params": parameters}));
    }

    fn resize(&self, width: u32) {
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.emulate("setDeviceMetricsOverride", screen);
    }

    /// The page fits any screen, has WCAG's contrast in light and dark, and runs and loads nothing.
    #[track_caller]
    pub fn assert_readable_and_inert(&self) {
        for width in [360, 800, 1280] {
            self.resize(width);
            let excess = "const page = document.documentElement; return page.scrollWidth - page.clientWidth";
            assert_eq!(self.script(excess), 0, "it scrolls sideways at {width} px");
        }
        let backgrounds = ["dark", "light"].map(|scheme| {
            self.emulate("setEmulatedMedia", json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}));
            let contrast = self.script(CONTRAST).as_f64().unwrap();
            assert!(contrast >= 4.5, "a contrast of {contrast} in {scheme}");
            self.script("return getComputedStyle(document.body).backgroundColor")
        });
        assert_ne!(backgrounds[0], backgrounds[1]);
        assert_eq!(self.script("return document.querySelectorAll('script, [src], [onerror]').length"), 0);
        assert_eq!(self.script("return performance.getEntriesByType('resource').length"), 0);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        request("DELETE", &self.session, &[], b"");
    }
}
