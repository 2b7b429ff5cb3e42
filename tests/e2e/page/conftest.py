"""Chromium on the web page. With SCREENSHOTS=FOLDER, the test of the demo saves a picture of each view."""

import pytest
from rig import wait_for
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys


class Page:
    def __init__(self, driver):
        self.driver = driver

    def script(self, source, *args):
        return self.driver.execute_script(source, *args)

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)", selector)

    def text(self):
        return self.texts("body")[0]

    def until(self, holds, what):
        try:
            return wait_for(lambda: not self.texts(".loading") and holds(), what)
        except AssertionError as error:
            raise AssertionError(f"{what}, but the page has:\n{self.text()}") from error

    def shows(self, *texts, within="body"):
        self.until(lambda: all(text in "\n".join(self.texts(within)) for text in texts), f"{texts} are shown")

    def type(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def fill(self, **values):
        """The fields of the dialog, or else of the filters."""
        source = """
            const form = document.querySelector("dialog form") ?? document.querySelector(".filters");
            for (const [name, value] of Object.entries(arguments[0])) {
                form.elements[name].value = value;
                for (const kind of ["input", "change"])
                    form.elements[name].dispatchEvent(new Event(kind, { bubbles: true }));
            }"""
        self.script(source, {name.rstrip("_"): value for name, value in values.items()})

    def press(self, label):
        within = "//dialog" if self.texts("dialog") else ""
        path = f'({within}//button | {within}//a | {within}//label)[normalize-space() = "{label}"]'
        self.until(lambda: self.driver.find_elements("xpath", path), f"{label} can be pressed")[0].click()

    def confirm(self):
        """Presses the dialog's main button, and waits for its answer."""
        self.script("document.querySelector('#toasts').replaceChildren()")
        self.driver.find_element("css selector", "dialog .primary").click()
        self.until(lambda: not self.texts("dialog .primary:disabled"), "the dialog has an answer")

    def save(self, button, **values):
        """Goes through a dialog that asks nothing back, and returns what the page then claims."""
        self.press(button)
        self.fill(**values)
        self.confirm()
        return self.until(lambda: self.texts(".toast"), "it says what it did")[0]

    def agree(self):
        self.press("Yes, I mean that")
        self.confirm()

    def open(self, view):
        source = "onhashchange = () => arguments[1](); location.hash = arguments[0]"
        if self.script("return location.hash") == f"#/{view}":
            self.driver.refresh()
        else:
            self.driver.execute_async_script(source, f"#/{view}")
        self.shows("Sign out")

    def sign_in(self, url, token):
        self.driver.get("about:blank")
        self.driver.get(url)
        self.until(lambda: self.texts("button"), "it has loaded")
        if "Sign out" in self.texts("button"):
            self.press("Sign out")
        self.type(token, Keys.ENTER)
        self.until(lambda: self.texts(".frame") or any(self.texts(".problem")), "the token is judged")

    def look_up(self, text):
        """Pastes it, as a person would."""
        self.script("document.getElementById('search').select()")
        self.driver.execute_cdp_cmd("Input.insertText", {"text": text})
        self.type(Keys.ENTER)
        self.shows("Why was it stopped?")

    def emulate(self, width=1280, theme="light", zone="UTC"):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": zone})

    def complaints(self):
        """Of the scripts and of the Content-Security-Policy."""
        return [line for line in self.driver.get_log("browser") if line["source"] != "network"]


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    offline = ("host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "no-proxy-server")
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1280,900", *offline):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    options.ignore_local_proxy_environment_variables()
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


@pytest.fixture
def page(browser):
    """It has a tab of its own, since a tab keeps only so much history."""
    old = browser.current_window_handle
    browser.switch_to.new_window("tab")
    (made := Page(browser)).emulate()
    yield made
    complaints = made.complaints()
    browser.close()
    browser.switch_to.window(old)
    assert complaints == []
