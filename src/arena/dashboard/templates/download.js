// Saves text that the server has just made, so it is never that of an earlier drawing.
export default function ({ data }) {
  if (window.arenaLastDownload === data.id) return;
  window.arenaLastDownload = data.id;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([data.text], { type: "text/plain" }));
  link.download = data.name;
  link.click();
}
