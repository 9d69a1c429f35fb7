// Gives the keyboard, and so a scanner, to the page in the frame: its own script also refuses shortcuts.

const frame = document.querySelector("iframe");
const focusFrame = () => frame.contentWindow.focus();

frame.addEventListener("load", focusFrame);
addEventListener("focus", () => setTimeout(focusFrame));
focusFrame();
