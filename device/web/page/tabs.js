// The three tabs of controls.

import { element } from "./dom.js";

export function wireTabs() {
  const tabs = ["play", "solver", "measure"].map((name) => element(`${name}-tab`, HTMLButtonElement));
  tabs.forEach((tab, number) => {
    tab.addEventListener("click", () => {
      for (const other of tabs) {
        other.setAttribute("aria-selected", String(other === tab));
        element(other.id.replace("-tab", ""), HTMLElement).hidden = other !== tab;
      }
    });
    tab.addEventListener("keydown", ({ key }) => {
      const next = { ArrowLeft: tabs.at(number - 1), ArrowRight: tabs[(number + 1) % tabs.length] }[key];
      next?.focus();
      next?.click();
    });
  });
}
