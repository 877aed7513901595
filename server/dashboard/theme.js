/* Chooses light or dark. It is a plain script, unlike the modules, so that it runs before the first paint. */
{
  const system = matchMedia("(prefers-color-scheme: dark)");

  const apply = () => {
    document.documentElement.dataset.theme =
      localStorage.getItem("kassay-theme") ?? (system.matches ? "dark" : "light");
    dispatchEvent(new Event("themechange"));
  };

  const toggle = () => {
    const wantsDark = document.documentElement.dataset.theme === "light";
    // Switching back to the system's theme means following the system again.
    if (wantsDark === system.matches) localStorage.removeItem("kassay-theme");
    else localStorage.setItem("kassay-theme", wantsDark ? "dark" : "light");
    apply();
  };

  apply();
  system.addEventListener("change", apply);
  addEventListener("DOMContentLoaded", () => document.getElementById("theme")?.addEventListener("click", toggle));
}
