// Keys, and sending forms in place. Every page works without this file.
"use strict";

const FIELDS = "input, textarea, select";
let prefix = "";
let sending = false;

function press(control) {
  if (!control.matches(FIELDS)) return control.click();
  control.closest("details")?.setAttribute("open", "");
  control.focus();
}

function moveRow(by) {
  const rows = [...document.querySelectorAll("[data-row]")];
  rows[Math.max(0, rows.indexOf(document.activeElement) + by)]?.focus();
}

// `data-sends` names the button that Enter presses. With none, Enter only leaves the field.
function keyInField(event, field) {
  if (event.key === "Escape") return field.blur();
  const isEnter = event.key === "Enter" && (field.matches("input") || event.ctrlKey || event.metaKey);
  if (!isEnter || field.dataset.sends === undefined) return;
  event.preventDefault();
  if (field.dataset.sends) document.getElementById(field.dataset.sends).click();
  else field.blur();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (document.querySelector("#keys:popover-open") && event.key !== "?") return;
  if (event.target.matches(FIELDS)) return keyInField(event, event.target);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const keys = prefix + event.key;
  prefix = keys === "g" ? "g " : "";
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === keys);
  if (control) {
    event.preventDefault();
    if (!event.repeat && !sending) press(control); // a key held down must not answer the next case too
  } else if (keys === "j" || keys === "k") {
    moveRow(keys === "j" ? 1 : -1);
  }
});

function complain(text) {
  document.querySelector(".notice")?.remove();
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
  notice.setAttribute("role", "alert");
  document.body.append(notice);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post" || "wholePage" in form.dataset) return;
  event.preventDefault();
  if (sending) return;
  sending = true;
  try {
    const body = new URLSearchParams(new FormData(form, event.submitter));
    const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } });
    const answer = await response.json();
    if (response.ok) return location.assign(answer.location);
    complain(answer.detail);
  } catch {
    complain("The server gave no answer, so this may not be saved. Try again.");
  }
  sending = false;
});

// Back may bring a page as it was left: with the next search typed in, over the rows of this one.
addEventListener("pageshow", (event) => {
  sending = false;
  if (event.persisted) document.querySelector("form[role=search]")?.reset();
});
