// Shows markup that the templates have escaped, and hands clicks on its links back to Python.
export default function ({ data, parentElement, setTriggerValue }) {
  let root = parentElement.querySelector(".arena");
  if (!root) {
    root = parentElement.appendChild(document.createElement("div"));
    root.className = "arena";
  }
  if (root.markup !== data.html) {
    root.innerHTML = root.markup = data.html;
    const chosen = root.querySelector(".picker [aria-current]");
    if (chosen) chosen.parentElement.scrollTop = chosen.offsetTop - 120;
  }
  root.onclick = (event) => {
    const copy = event.target.closest("[data-copy]");
    if (copy) {
      const text = copy.previousElementSibling.textContent;
      navigator.clipboard.writeText(text).then(() => (copy.textContent = "Copied"));
    }
    const link = event.target.closest('a[href^="#"]');
    if (!link) return;
    event.preventDefault();
    setTriggerValue("link", link.getAttribute("href").slice(1));
    if (!link.closest(".picker")) document.querySelector(".stMain")?.scrollTo(0, 0);
  };
}
