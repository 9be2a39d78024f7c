"""Headless Chromium."""

import os

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.programs import program

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
]


def chromium():
    """A context manager. Both programs are named, so Selenium downloads neither."""
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium-browser", "google-chrome")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in _FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.accept_insecure_certs = True  # the tests' own proxy signs its own
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, Service(program("chromedriver")))


def text_of(browser):
    return browser.execute_script("return document.readyState == 'complete' ? document.body.innerText : ''")


def wait_for(browser, text):
    WebDriverWait(browser, 60, 0.05).until(lambda _: text in text_of(browser), text)


def press(browser, *keys, then):
    webdriver.ActionChains(browser).send_keys(*keys).perform()
    wait_for(browser, then)


def click(browser, label, *, then):
    """The first button or link with this label."""
    browser.find_element("xpath", f"(//button|//a)[contains(., '{label}')]").click()
    wait_for(browser, then)
