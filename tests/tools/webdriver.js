export { Builder, By, Key, until } from "selenium-webdriver";
export { default as firefox } from "selenium-webdriver/firefox.js";
