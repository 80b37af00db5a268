import "./document.js";
import "./editor.js";
import "./keys.js";
import "./live.js";
import "./submit.js";
