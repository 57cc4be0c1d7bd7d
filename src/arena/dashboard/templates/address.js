// Moves to an address as one step of the history, or in place of this one. Streamlit's own way
// takes a step for the page and another for its parameters, and Back then stops at both.
export default function ({ data }) {
  if (!window.arenaTakesOneClick) {
    window.arenaTakesOneClick = true;
    const secondClick = (event) => event.detail > 1 && event.target.closest?.(".stButton");
    addEventListener("click", (event) => secondClick(event) && event.stopPropagation(), true);
  }
  if (!data.to || window.arenaLastMove === data.id) return;
  window.arenaLastMove = data.id;
  const sorted = (query) => [...new URLSearchParams(query)].sort().join();
  const here = (place) => location.pathname === place.path && sorted(location.search) === sorted(place.query);
  if (!here(data.from)) return; // The reader has gone elsewhere meanwhile.
  const address = data.to.path + (data.to.query ? `?${data.to.query}` : "");
  history[data.replace || here(data.to) ? "replaceState" : "pushState"]({}, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}
