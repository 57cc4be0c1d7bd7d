// Keeps the token where only pages of this very port can read it, and opens the socket with it.
const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  localStorage.arenaToken = given;
  history.replaceState({}, "", location.pathname + location.search);
}
window.WebSocket = class extends WebSocket {
  constructor(address, protocols) {
    const url = new URL(address);
    if (url.host === location.host) url.searchParams.set("token", localStorage.arenaToken);
    super(url, protocols);
  }
};
