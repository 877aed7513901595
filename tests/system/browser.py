"""Headless Chromium, used as a person would use it."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait


class Browser:
    def __init__(self, downloads):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        driver = shutil.which("chromedriver")
        if not (program and driver):
            pytest.skip("the dashboard's tests need chromium and chromedriver")
        options = webdriver.ChromeOptions()
        options.binary_location = program
        options.add_argument("--headless=new")
        options.add_argument("--disable-dev-shm-usage")
        options.add_argument("--no-proxy-server")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # Chromium will not start as root otherwise.
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.downloads = downloads
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(driver))

    def until(self, condition, what="a condition"):
        wait = WebDriverWait(self.driver, 60, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition(), f"gave up waiting for {what}")

    def resize(self, width, height=900):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, server, route=""):
        self.driver.get("about:blank")
        self.driver.get(f"{server.url}/#/{route}")
        self.find("main:not([aria-busy]) > :not(noscript), dialog[open]")

    def go(self, route):
        """Like open, but within the dashboard that is loaded, which is quicker."""
        self.driver.execute_script("document.querySelector('main').replaceChildren()")
        self.call("lib/route.js", f"module.go({json.dumps(f'#/{route}')})")
        self.find("main:not([aria-busy]) > *")

    def find(self, selector):
        return self.until(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return self.driver.execute_script(script, selector)

    def see(self, text, selector="main"):
        self.until(lambda: any(text in each for each in self.texts(selector)), f"{text!r} in {selector}")

    def click(self, text, selector="a, button, summary"):
        """Clicks the first such element whose text starts so."""

        def try_click():
            for element in self.driver.find_elements(By.CSS_SELECTOR, selector):
                if element.get_property("textContent").startswith(text):
                    self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
                    element.click()
                    return True
            return False

        self.until(try_click, f"{text!r} in {selector}")

    def call(self, module, expression):
        """Evaluates an expression in which `module` is that module of the dashboard."""
        return self.driver.execute_script(
            f"return import('/dashboard/{module}').then((module) => {expression})"
        )

    def errors(self):
        """Script errors and breaches of the content security policy since the last call."""
        entries = self.driver.get_log("browser")
        return [
            each["message"] for each in entries if each["level"] == "SEVERE" and each["source"] != "network"
        ]
