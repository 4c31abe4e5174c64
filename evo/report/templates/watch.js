// A running search writes its page again and again, so the page reloads itself.
{
  const RELOAD_AFTER = 5000; // ms
  const { written, patience } = document.getElementById("status").dataset; // s
  document.getElementById("silence").hidden = Date.now() / 1000 - written < patience;
  setInterval(() => document.getElementById("watch").checked && location.reload(), RELOAD_AFTER);
}
