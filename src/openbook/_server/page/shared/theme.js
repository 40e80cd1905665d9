// Light or dark: the system's choice, until the user makes another.

import { byId } from "./dom.js";
import { icon } from "./icons.js";
import { remembered } from "./storage.js";

const stored = remembered("localStorage", "openbook.theme");

export function startTheme() {
  const [toggle, system] = [byId("theme"), matchMedia("(prefers-color-scheme: dark)")];
  let chosen = stored.get();
  const isDark = () => (chosen ? chosen === "dark" : system.matches);
  const apply = () => {
    document.documentElement.style.colorScheme = chosen ?? "";
    toggle.ariaPressed = String(isDark());
  };
  toggle.append(icon("moon"));
  toggle.addEventListener("click", () => {
    // Choosing what the system shows goes back to following the system.
    chosen = isDark() !== system.matches ? null : system.matches ? "light" : "dark";
    stored.set(chosen);
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
